package web

import (
	"encoding/json"
	"net/http"

	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/workspace"
)

func (s *Server) routePolicy() {
	route(s, "GET /api/policy", s.currentPolicy)
	route(s, "GET /api/tasks/{id}/policy", s.taskPolicy)
}

// currentPolicy is the one that a task would get if it started now.
func (s *Server) currentPolicy(*http.Request) (policy.Report, error) {
	loaded, err := session.LoadAt(s.options.Dirs, s.options.Dir, policy.Flags{})
	if err != nil {
		return policy.Report{}, err
	}
	defer loaded.Close()
	report := loaded.Policy.Report()
	if !workspace.Fit(s.options.Dir, s.options.Dirs) {
		report.Workspace = ""
	}
	return report, nil
}

func (s *Server) taskPolicy(r *http.Request) (report policy.Report, err error) {
	task, err := s.task(r)
	if err != nil {
		return report, err
	}
	store, err := receipt.OpenStore(s.options.Dirs.State)
	if err != nil {
		return report, err
	}
	defer store.Close()
	document, err := store.Policy(task.Policy)
	if err == nil {
		err = json.Unmarshal(document, &report)
	}
	return report, err
}
