package receipt

import (
	"fmt"
	"strconv"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

func BenchmarkExecReceipt(b *testing.B) {
	l := newRecord(b).open("")
	defer l.Close()
	d := command(action.Allowed, "")
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		d.Action.Command.Argv[3] = strconv.Itoa(i)
		if _, err := l.Record(d); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkTask opens a log, writes two lines and seals it.
func BenchmarkTask(b *testing.B) {
	for _, earlier := range []int{0, 10_000} {
		b.Run(fmt.Sprint("earlier=", earlier), func(b *testing.B) {
			r := newRecord(b)
			for range earlier {
				r.task("", 2)
			}
			for b.Loop() {
				r.task("", 2)
			}
		})
	}
}

// BenchmarkSessionCall joins a shared log and writes one line, as a hook does.
func BenchmarkSessionCall(b *testing.B) {
	for _, earlier := range []int{0, 100_000} {
		b.Run(fmt.Sprint("earlier=", earlier), func(b *testing.B) {
			r := newRecord(b)
			r.task("session", earlier)
			for b.Loop() {
				r.task("session", 1)
			}
		})
	}
}

func BenchmarkRead100000(b *testing.B) {
	r := newRecord(b)
	id, s := r.task("", 100_000), r.store()
	for b.Loop() {
		testkit.Must(b, s.Read(id, func(*Receipt) error { return nil }))
	}
}
