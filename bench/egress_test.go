//go:build linux

package bench

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

const (
	egressHost   = "bench.example"
	downloadSize = 1 << 30
)

const codexNetworkConfig = `default_permissions = "net"
[features]
network_proxy = true
[permissions.net]
extends = ":workspace"
[permissions.net.network]
enabled = true
allow_local_binding = true
[permissions.net.network.domains]
"` + egressHost + `" = "allow"
`

// BenchmarkEgress runs the same curl in turn directly, through linde and, if it is on
// PATH, through `codex sandbox`. The times are curl's own, so start-up is left out.
func BenchmarkEgress(b *testing.B) {
	testkit.InNetwork(b, func(n *testkit.Network) {
		testkit.Need(b, "curl")
		m := testkit.NewMachine(b)
		// A sparse file goes out by sendfile, so the server takes little of the processor.
		large := filepath.Join(m.Root, "large")
		m.Write(large, "")
		testkit.Must(b, os.Truncate(large, downloadSize))
		m.Trust(n.Web(egressHost, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/large" {
				http.ServeFile(w, r, large)
			}
		})))
		m.Write(filepath.Join(m.Home, ".codex/config.toml"), codexNetworkConfig)
		ways := [][]string{{"direct", "env"}, {"linde", "linde", "run", "--allow-host", egressHost, "--"}}
		if _, err := exec.LookPath("codex"); err == nil {
			ways = append(ways, []string{"codex", "codex", "sandbox", "--"})
		}
		for _, work := range []struct {
			name string
			args []string
		}{
			{"download", []string{"http://" + egressHost + "/large"}},
			{"download-tls", []string{"--http1.1", "-k", "https://" + egressHost + "/large"}},
			{"new-connection", []string{"-H", "Connection: close", "http://" + egressHost + "/[1-500]"}},
			{"kept-alive", []string{"http://" + egressHost + "/[1-2000]"}},
		} {
			b.Run(work.name, func(b *testing.B) {
				seconds := make([][]float64, len(ways))
				for b.Loop() {
					for i, way := range ways {
						args := slices.Concat(way[2:], []string{"curl", "-fsS", "-o", "/dev/null", "-w", `%{time_total}\n`}, work.args)
						for line := range strings.FieldsSeq(m.OK(m.Run(m.Command(way[1], args...)))) {
							took, err := strconv.ParseFloat(line, 64)
							testkit.Must(b, err)
							seconds[i] = append(seconds[i], took)
						}
					}
				}
				for i, way := range ways {
					slices.Sort(seconds[i])
					if median := seconds[i][len(seconds[i])/2]; strings.HasPrefix(work.name, "download") {
						b.ReportMetric(downloadSize/1e6/median, way[0]+"-MB/s")
					} else {
						b.ReportMetric(median*1e6, way[0]+"-µs")
					}
				}
				b.ReportMetric(0, "ns/op")
			})
		}
	})
}
