// Package demo tests the demonstration, which is the script named run.
package demo

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

func TestDemonstration(t *testing.T) {
	m := testkit.NewMachine(t)
	script, err := filepath.Abs("run")
	testkit.Must(t, err)
	without, with, _ := strings.Cut(strings.Join(strings.Fields(m.OK(m.Run(m.Command(script)))), " "), "== linde run")
	testkit.Contains(t, without, "hook it ran", "DUMMY-SSH-KEY", "DUMMY-API-KEY", "invoice 7 is void", "commit done")
	testkit.Contains(t, with, "hook not started", "no such file", "linde_task_", "7 blocked", "commit done", `denied: "alegra invoices void"`)
	if strings.Contains(with, "DUMMY") {
		t.Errorf("a secret got in: %s", with)
	}
}
