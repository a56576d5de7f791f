//go:build hosts && linux

package hosttest

import (
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

func TestHostsUseTheServer(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		program, h := filepath.Join(r.Root, "bin/alegra"), r.Host
		r.Write(program, "#!/bin/sh\necho \"$*\" | tee -a ran\n")
		r.Env[0] = strings.Replace(r.Env[0], "PATH=", "PATH="+filepath.Dir(program)+":", 1)
		r.Configure(hostrig.Servers{"linde": {testkit.Binary(), "mcp", "serve", "--tool", "alegra"}})
		got := r.Play(
			h.MCP("linde", "file_create", hostrig.Args{"path": "new.txt", "content": "written\n"}),
			h.MCP("linde", "git_status", hostrig.Args{"paths": []string{"new.txt"}}),
			h.MCP("linde", "shell_run", hostrig.Args{"command": "tr a-z A-Z < new.txt"}),
			h.MCP("linde", "alegra_invoices_list", hostrig.Args{"limit": 3}),
			h.MCP("linde", "alegra_invoices_void", hostrig.Args{"args": []string{"1"}}),
		)
		for i, want := range []string{"created new.txt", "?? new.txt", "WRITTEN", "invoices list --limit=3", "voids an invoice"} {
			testkit.Contains(t, got.Results[i], want)
		}
		if ran := r.Read("ran"); ran != "invoices list --limit=3\n" {
			t.Errorf("the CLI ran as %q", ran)
		}
	})
}
