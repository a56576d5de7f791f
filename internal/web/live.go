package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/history"
)

const livePeriod = 200 * time.Millisecond

// A state is what the page is told without asking.
type state struct {
	Pending   []approval.Request `json:"pending"`
	Rules     []approval.Rule    `json:"rules"`
	Problem   *problem           `json:"problem"` // with either of those
	Record    *history.Snapshot  `json:"record"`
	Integrity verdict            `json:"integrity"`
	Home      string             `json:"home"`
}

func (s *Server) state() state {
	s.indexing.want()
	pending, pendingErr := s.approvals.Pending()
	rules, rulesErr := s.approvals.Rules()
	return state{
		Pending: pending, Rules: rules, Problem: problemOf(cmp.Or(pendingErr, rulesErr)),
		Record: s.index.Snapshot(), Integrity: s.integrity.verdict(), Home: s.options.Dirs.Home,
	}
}

// serveLive sends the state as a line of JSON whenever it changes. For as long
// as it lasts a page is open, so actions that need approval wait for one.
func (s *Server) serveLive(w http.ResponseWriter, r *http.Request) {
	detach, attachErr := s.approvals.Attach()
	if attachErr == nil {
		defer detach()
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	ticker := time.NewTicker(livePeriod)
	defer ticker.Stop()
	var sent []byte
	for {
		now := s.state()
		now.Problem = cmp.Or(problemOf(attachErr), now.Problem)
		line, err := json.Marshal(now)
		if err != nil {
			return
		}
		if !bytes.Equal(line, sent) {
			sent = line
			if _, err := w.Write(append(line, '\n')); err != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
		select {
		case <-ticker.C:
		case <-r.Context().Done():
			return
		}
	}
}
