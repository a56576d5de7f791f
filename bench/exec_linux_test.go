package bench

import (
	"testing"
	"time"

	"linde.example/linde/internal/testkit"
)

// BenchmarkExecs starts 1,000 short programs with and without linde, in turn,
// and reports the ratio. Start-up and receipts are included.
func BenchmarkExecs(b *testing.B) {
	for _, c := range []struct{ name, command string }{
		{"same", "/bin/true"},
		{"distinct", "/bin/true $i"},
		{"files", "cat README.md >/dev/null"},
	} {
		b.Run(c.name, func(b *testing.B) {
			m := testkit.NewMachine(b)
			script := "i=0; while [ $i -lt 1000 ]; do " + c.command + "; i=$((i+1)); done"
			m.OK(m.Inside("true"))
			var bare, confined time.Duration
			for b.Loop() {
				start := time.Now()
				m.Sh(script)
				middle := time.Now()
				m.OK(m.Inside(script))
				bare, confined = bare+middle.Sub(start), confined+time.Since(middle)
			}
			b.ReportMetric(float64(confined)/float64(bare), "x-bare")
			b.ReportMetric(float64((confined-bare).Microseconds())/float64(1000*b.N), "µs-added/exec")
		})
	}
}
