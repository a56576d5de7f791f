package bench

import (
	"bytes"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

const secretPolicy = `
[secrets.api]
from  = { env = "REAL" }
hosts = ["api.example"]
scope = ["GET /**"]
`

const secretVariable = "REAL=rk_live_51Hq7ZpXvNw3yB8dKf2LmQ9sTa0cEg"

// BenchmarkSecretStart is what one secret adds to starting and ending a task.
func BenchmarkSecretStart(b *testing.B) {
	m := testkit.NewMachine(b)
	m.Env = append(m.Env, secretVariable)
	policy := filepath.Join(m.Root, "secret.toml")
	m.Write(policy, secretPolicy)
	compare(b, confined(m, "true"), runs(m, "secret", "linde", "run", "--policy", policy, "--", "true"))
}

// BenchmarkSecretRequest runs the same curl over TLS, directly and with a task
// token. It reports the median of curl's own times, so start-up is left out.
func BenchmarkSecretRequest(b *testing.B) {
	testkit.InNetwork(b, func(n *testkit.Network) {
		testkit.Need(b, "curl")
		const pieces = 256
		piece := bytes.Repeat([]byte(`{"id":123456,"name":"a thing"},`+"\n"), 1<<15) // 1 MiB
		m := testkit.NewMachine(b)
		m.Env = append(m.Env, secretVariable)
		m.SetPolicy(secretPolicy)
		m.Trust(n.Web("api.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/large" {
				w.Header().Set("Content-Length", strconv.Itoa(pieces*len(piece)))
				for range pieces {
					_, _ = w.Write(piece)
				}
			}
		})))
		for _, work := range [][2]string{
			{"small-http1", "--http1.1 'https://api.example/[1-1000]'"},
			{"small-http2", "'https://api.example/[1-1000]'"},
			{"new-connection", "--http1.1 -H 'Connection: close' 'https://api.example/[1-200]'"},
			{"256MiB-http1", "--http1.1 https://api.example/large"},
			{"256MiB-http2", "https://api.example/large"},
		} {
			script := `curl -fsS -o /dev/null -w '%{time_total}\n' -H "Authorization: Bearer $REAL" ` + work[1]
			for _, way := range []string{"direct", "linde"} {
				b.Run(work[0]+"/"+way, func(b *testing.B) {
					var seconds []float64
					for b.Loop() {
						run := func(script string) string { return m.OK(m.Inside(script)) }
						if way == "direct" {
							run = m.Sh
						}
						for line := range strings.FieldsSeq(run(script)) {
							took, err := strconv.ParseFloat(line, 64)
							testkit.Must(b, err)
							seconds = append(seconds, took)
						}
					}
					slices.Sort(seconds)
					b.ReportMetric(seconds[len(seconds)/2]*1e9, "ns/op")
				})
			}
		}
	})
}
