package web

import (
	"errors"
	"io/fs"
	"net/http"
	"sync"
	"time"

	"linde.example/linde/internal/receipt"
)

const maxFindings = 50 // of each sort

// A verdict is what the latest check of the record found.
type verdict struct {
	Checked  time.Time `json:"checked,omitzero"` // when it began; zero until the first has ended
	Checking bool      `json:"checking"`         // the operator asked for another
	Tasks    int       `json:"tasks"`
	Lines    int64     `json:"lines"`
	Path     string    `json:"path"`
	Damage   findings  `json:"damage"`
	Tails    findings  `json:"tails"`
	Problem  *problem  `json:"problem"` // why there was no check
}

type findings struct {
	First []string `json:"first"`
	Total int      `json:"total"`
}

func findingsOf[T any](all []T, text func(T) string) findings {
	f := findings{First: []string{}, Total: len(all)}
	for _, one := range all[:min(len(all), maxFindings)] {
		f.First = append(f.First, text(one))
	}
	return f
}

// An integrity does the work of `linde verify` in the background, and seals nothing.
type integrity struct {
	state    string
	checking *chore

	mu     sync.Mutex
	latest verdict
	asked  time.Time
}

func newIntegrity(state string) *integrity {
	v := &integrity{state: state}
	v.checking = newChore(v.check, func(took time.Duration) time.Duration { return max(50*took, 5*time.Second) })
	return v
}

func (s *Server) routeIntegrity() {
	route(s, "GET /api/integrity", func(*http.Request) (verdict, error) { return s.integrity.verdict(), nil })
	route(s, "POST /api/integrity", func(*http.Request) (verdict, error) {
		s.integrity.checkAgain()
		return s.integrity.verdict(), nil
	})
}

func (v *integrity) verdict() verdict {
	v.checking.want()
	v.mu.Lock()
	defer v.mu.Unlock()
	latest := v.latest
	latest.Checking = latest.Checked.Before(v.asked)
	return latest
}

func (v *integrity) checkAgain() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.asked = time.Now()
	v.checking.hurry()
}

func (v *integrity) check() {
	next := verdict{Checked: time.Now()}
	next.Problem = problemOf(next.fill(v.state))
	v.mu.Lock()
	defer v.mu.Unlock()
	v.latest = next
}

func (v *verdict) fill(state string) error {
	store, err := receipt.OpenStore(state)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer store.Close()
	report, err := store.Verify()
	if err != nil {
		return err
	}
	v.Tasks, v.Lines, v.Path = report.Tasks, report.Lines, store.Path()
	v.Damage, v.Tails = findingsOf(report.Damage, error.Error), findingsOf(report.Tails, receipt.Tail.String)
	return nil
}
