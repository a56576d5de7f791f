//go:build hosts && linux

package hosttest

import (
	"testing"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/hostrig"
)

func TestGeminiAsksOnlyWhenInteractive(t *testing.T) {
	hostrig.Each(t, func(t *testing.T, r *hostrig.Rig) {
		api, create := installAlegra(r), r.Host.Shell("alegra contacts create")
		r.Configure(nil)
		guard(r, "--write")

		r.Model.Script(create)
		r.Terminal(r.Isolated(r.Host.Headless("--yolo")...)).Wait()
		testkit.Contains(t, r.Model.Results()[0], "needs approval")

		r.Model.Script(create)
		terminal := r.Terminal(r.Isolated("gemini", "-m", "gemini-2.5-pro", "--yolo", "-i", "go"))
		terminal.Expect("Allow once")
		testkit.Contains(t, terminal.Output(), "needs approval")
		api.expect(r)
		testkit.Eventually(t, "the answer is taken", func() bool {
			terminal.Type("\r")
			return r.Model.Saw("API did")
		})
		api.expect(r, "contacts create")
	}, hostrig.Gemini)
}
