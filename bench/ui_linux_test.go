package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"linde.example/linde/internal/history"
	"linde.example/linde/internal/testkit"
)

// BenchmarkPage times each answer of `linde ui` with 100,000 receipts on record,
// and how long after its start it has read and verified them all.
func BenchmarkPage(b *testing.B) {
	const receipts = 100_000
	for _, tasks := range []int{1, 10_000} {
		b.Run(fmt.Sprint("tasks=", tasks), func(b *testing.B) {
			m := testkit.NewMachine(b)
			recordTasks(m, tasks, receipts/tasks)
			began := time.Now()
			page := m.StartPage()
			page.Call("GET", "/api/tasks")
			first := time.Since(began)
			awaitReading(b, page)
			ready := time.Since(began)

			var listed history.Page[history.Match]
			testkit.Must(b, json.Unmarshal([]byte(page.Call("GET", "/api/tasks")), &listed))
			if listed.Total != tasks || listed.Items[0].Receipts != receipts/tasks {
				b.Fatalf("listed %d tasks", listed.Total)
			}
			for _, path := range []string{"tasks", "tasks?q=exec+usr+absent", "tasks?q=cc&result=allowed", "tasks/ID", "tasks/ID?q=bin+cc&skip=99900", "tasks/ID/policy", "policy", "integrity"} {
				b.Run(strings.ReplaceAll(path, "/", "_"), func(b *testing.B) {
					var slowest time.Duration
					for b.Loop() {
						asked := time.Now()
						page.Call("GET", "/api/"+strings.Replace(path, "ID", listed.Items[0].ID, 1))
						slowest = max(slowest, time.Since(asked))
					}
					b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
					if path == "tasks" {
						b.ReportMetric(first.Seconds()*1000, "first-answer-ms")
						b.ReportMetric(ready.Seconds()*1000, "all-read-ms")
					}
				})
			}
		})
	}
}

func awaitReading(b *testing.B, page *testkit.Page) {
	live := page.Open("GET", "/api/live")
	defer live.Close()
	var state struct {
		Record    history.Snapshot
		Integrity struct{ Checked time.Time }
	}
	for states := json.NewDecoder(live); state.Record.Loading || state.Integrity.Checked.IsZero(); {
		testkit.Must(b, states.Decode(&state))
	}
}
