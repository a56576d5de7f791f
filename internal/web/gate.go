package web

import (
	"net/http"
	"sync"

	"linde.example/linde/internal/gate"
)

// routeGate runs the gate only on request, and one at a time.
func (s *Server) routeGate() {
	var running sync.Mutex
	route(s, "POST /api/gate", func(r *http.Request) (*gate.Report, error) {
		running.Lock()
		defer running.Unlock()
		return s.options.Gate(r.Context())
	})
}
