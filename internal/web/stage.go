package web

import (
	"net/http"
	"sync"

	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/stage"
	"linde.example/linde/internal/task"
)

func (s *Server) routeStage() {
	var one sync.Mutex // two tabs would find the stage in use by each other
	route(s, "GET /api/stage", func(*http.Request) (stage.Report, error) {
		one.Lock()
		defer one.Unlock()
		loaded, err := session.LoadAt(s.options.Dirs, s.options.Dir, policy.Flags{NoRepoPolicy: true})
		if err != nil {
			return stage.Report{}, err
		}
		defer loaded.Close()
		return task.ReviewStage(loaded, true)
	})
}
