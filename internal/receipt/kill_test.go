package receipt

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"linde.example/linde/internal/testkit"
)

// The writers here do nothing but begin, append and seal, so unlike a whole
// `linde run`, each is sure to be killed in the middle of one of those.
func TestWritersKilledAtRandom(t *testing.T) {
	const variable = "RECEIPT_TEST_STATE"
	if state := os.Getenv(variable); state != "" {
		os.Stdout.WriteString("\n")
		for r, parent := (record{t, state}), os.Getppid(); os.Getppid() == parent; {
			r.task("", 2)
			r.task("session", 2)
			testkit.Must(t, r.store().SealIdle())
		}
	}
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		r := newRecord(t)
		var writers sync.WaitGroup
		for range 10 {
			cmd := exec.Command(os.Args[0], "-test.run=^TestWritersKilledAtRandom$")
			cmd.Env = []string{variable + "=" + r.state}
			out, err := cmd.StdoutPipe()
			testkit.Must(t, err)
			testkit.Must(t, cmd.Start())
			delay := time.Duration(random.Int64N(int64(20 * time.Millisecond)))
			writers.Go(func() {
				_, _ = out.Read(make([]byte, 1))
				time.Sleep(delay)
				_ = cmd.Process.Kill()
				if _ = cmd.Wait(); cmd.ProcessState.Exited() {
					t.Errorf("a writer failed before it was killed: %v", cmd.ProcessState)
				}
			})
		}
		writers.Wait()
		r.task("", 1)
		testkit.Must(t, r.store().SealIdle())
		report := r.verify()
		for _, tail := range report.Tails {
			if !tail.Torn || tail.Lines > 0 {
				t.Errorf("not sealed: %v", tail)
			}
		}
		if marks, _ := os.ReadDir(r.path("running")); len(report.Damage)+len(marks) > 0 {
			t.Errorf("damage %q, marks %v", report.Damage, marks)
		}
	}
}
