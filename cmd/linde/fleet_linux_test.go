package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"linde.example/linde/examples/fleet"
	"linde.example/linde/internal/testkit"
)

const rsyslogd = "/usr/sbin/rsyslogd"

// startRsyslog runs an rsyslogd of the test's own, in dir, with one of the example files.
func startRsyslog(m *testkit.Machine, example, dir string, env ...string) {
	m.T.Helper()
	config, err := fleet.Files.ReadFile(example)
	testkit.Must(m.T, err)
	m.Write(dir+"/"+example, string(config))
	cmd := m.Command(rsyslogd, "-n", "-C", "-iNONE", "-f", dir+"/"+example)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, slices.Concat(m.Env, env, []string{"COLLECTOR_HOST=127.0.0.1"}), m.T.Output()
	testkit.Must(m.T, cmd.Start())
	m.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
}

// sortedLines returns the whole lines of the files that match a pattern.
func sortedLines(m *testkit.Machine, pattern string) (lines []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		lines = slices.AppendSeq(lines, strings.Lines(m.Read(path)))
	}
	slices.Sort(lines)
	return slices.DeleteFunc(lines, func(line string) bool { return !strings.HasSuffix(line, "\n") })
}

func TestFleetShipsReceiptsAndCheckpoints(t *testing.T) {
	t.Parallel()
	testkit.Need(t, rsyslogd)
	m := testkit.NewMachine(t)
	receipts, ship, collected := m.State()+"/receipts", m.Root+"/ship", m.Root+"/collected"
	m.OK(m.Inside("true"))
	m.Sh("cp -a " + receipts + " ../backup")

	startRsyslog(m, "collect.conf", collected, "COLLECTOR_PORT=0")
	var port []byte
	testkit.Eventually(t, "the collector listens", func() bool {
		port, _ = os.ReadFile(collected + "/port")
		return len(port) > 0
	})
	m.Write(ship+"/checkpoints.log", "")
	startRsyslog(m, "ship.conf", ship, "COLLECTOR_PORT="+strings.TrimSpace(string(port)), "SHIP_DIR="+ship, "RECEIPTS_DIR="+receipts)
	arrived := func() bool {
		for kind, source := range map[string]string{"receipts": receipts + "/tasks/*", "ledger": receipts + "/ledger.jsonl", "checkpoints": ship + "/checkpoints.log"} {
			if !slices.Equal(sortedLines(m, collected+"/*."+kind+".log"), sortedLines(m, source)) {
				return false
			}
		}
		return true
	}
	testkit.Eventually(t, "what was there arrives", arrived)

	// A first line that is far longer than a syslog message usually may be.
	m.Write(".linde.toml", "[files]\nread = ['"+m.Root+strings.Repeat("/long-ñ", 300)+"', '"+m.Root+strings.Repeat("/longer", 500)+"']\n")
	m.OK(m.Inside("ls"))
	m.Sh(`checkpoint=$(linde export checkpoint) && { echo "$checkpoint" | base64 -w0; echo; } >> ../ship/checkpoints.log`)
	testkit.Eventually(t, "a later task arrives", arrived)

	m.Sh("tail -n 1 ../collected/*.checkpoints.log | base64 -d > ../kept")
	m.OK(m.Linde("verify", "--checkpoint", "../kept"))
	m.Sh("rm -r " + receipts + " && cp -a ../backup " + receipts)
	m.OK(m.Linde("verify"))
	expectFailure(m, "rolled back", "verify", "--checkpoint", "../kept")
}
