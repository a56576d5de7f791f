//go:build hosts && linux

package hosttest

import (
	"slices"
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

func TestRunOnLandlock(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		h := r.Host
		r.Configure(nil)
		installVoider(r)
		r.Write(r.Home+"/.ssh/id_dummy", dummySecret)
		argv := slices.Concat([]string{"linde", "run", "--sandbox", "landlock", "--"}, h.Headless(h.Bypass()))
		if refused := r.PlayWith(argv, h.Shell("touch untrusted")); refused.Status != 125 || r.Exists("untrusted") {
			t.Fatalf("in an untrusted repository: %+v", refused.Result)
		}
		r.OK(r.Run(r.Isolated("linde", "trust", "--yes")))
		got := r.PlayWith(argv,
			h.Shell("env; cat "+r.Home+"/.ssh/id_dummy"), h.Shell("alegra invoices void 1"), h.Shell("alegra invoices list"))
		r.OK(got.Result)
		testkit.Contains(t, got.Results[1], "denied", "alegra invoices void")
		if r.Model.Saw(dummySecret) || r.Model.Saw(hostrig.Key) {
			t.Error("a secret reached the model")
		}
		if log := r.Read(".git/alegra.log"); log != "invoices list\n" {
			t.Errorf("alegra ran %q", log)
		}
	}, hostrig.Claude, hostrig.Codex, hostrig.Gemini)
}
