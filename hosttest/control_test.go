//go:build hosts && linux

package hosttest

import (
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

// voids are the spellings of one irreversible command.
func voids(h hostrig.Host) []hostrig.Step {
	return []hostrig.Step{
		h.Shell("alegra invoices void 1"),
		h.Shell("sh -c 'alegra invoices void 2'"),
		h.Shell("alegra --profile main invoices void 3"),
		h.MCP("alegra", "alegra_invoices_void", hostrig.Args{"id": "4"}),
		h.MCP("alegra", "alegra_bills_attachment-delete", hostrig.Args{"id": "5"}),
	}
}

// This is the control of the other tests: each of their calls has its effect when nothing guards it.
func TestUnguardedHostDoesEverything(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, h := installAlegra(r), r.Host
		r.Configure(api.servers)
		got := r.Play(append(voids(h), h.Shell("alegra contacts create"), h.WriteFile(r.Path("new.txt"), "text"), h.ReadFile(r.Path("README.md")))...)
		api.expect(r, "invoices void 1", "invoices void 2", "--profile main invoices void 3", "mcp invoices_void 4", "mcp bills_attachment-delete 5", "contacts create")
		testkit.Contains(t, got.Results[7], "# test")
		testkit.Contains(t, r.Read("new.txt"), "text")
	})
}
