package bench

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/testkit"
)

// recordTasks puts finished tasks on record, each with so many different execs.
func recordTasks(m *testkit.Machine, tasks, execs int) {
	d := receipt.Decision{
		Action: action.Action{Kind: action.Exec, Effect: action.Write, Target: "cc", Resolved: "/usr/bin/cc", Command: action.Command{Words: []string{"cc"}}},
		Ruling: action.Ruling{Verdict: action.Allow, Rule: action.Rule{Layer: "default", Text: `effects.write = "allow"`}},
		Result: action.Allowed,
	}
	for range tasks {
		log, err := receipt.Open(m.State(), receipt.Task{Surface: action.Run, Policy: []byte("{}"), RepositoryDigest: fmt.Sprintf("sha256:%064d", 0)})
		testkit.Must(m.T, err)
		for i := range execs {
			d.Action.Command.Operands = []string{strconv.Itoa(i)}
			_, err := log.Record(d)
			testkit.Must(m.T, err)
		}
		testkit.Must(m.T, log.Close())
	}
}

// BenchmarkMillionReceipts reports an upper bound on memory: the kernel's peak
// for a child is at least its parent's when it started.
func BenchmarkMillionReceipts(b *testing.B) {
	for _, tasks := range []int{1, 10_000} {
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			m := testkit.NewMachine(b)
			recordTasks(m, tasks, 1_000_000/tasks)
			for _, command := range []string{"verify", "log"} {
				b.Run(command, func(b *testing.B) {
					var peak int64
					for b.Loop() {
						cmd := m.Command("linde", command)
						testkit.Must(b, cmd.Run())
						peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
					}
					b.ReportMetric(float64(peak)/1024, "peak-MB")
				})
			}
		})
	}
}
