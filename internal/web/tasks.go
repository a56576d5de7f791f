package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/history"
)

const (
	pageSize       = 100
	maxSearchBytes = 1024
)

// indexRest keeps the index fresh, at a small share of one processor.
func indexRest(took time.Duration) time.Duration {
	return min(max(10*took, 300*time.Millisecond), 2*time.Second)
}

type timeline struct {
	Task *history.Task `json:"task"`
	history.Page[history.Row]
}

func (s *Server) routeTasks() {
	route(s, "GET /api/tasks", func(r *http.Request) (page history.Page[history.Match], err error) {
		search, span, err := parseSearch(r)
		if err != nil {
			return page, err
		}
		s.indexing.want()
		return s.index.Snapshot().Tasks(search, span), nil
	})
	route(s, "GET /api/tasks/{id}", func(r *http.Request) (timeline, error) {
		search, span, searchErr := parseSearch(r)
		task, taskErr := s.task(r)
		if err := cmp.Or(searchErr, taskErr); err != nil {
			return timeline{}, err
		}
		return timeline{task, task.Timeline(search, span)}, nil
	})
}

func (s *Server) task(r *http.Request) (*history.Task, error) {
	s.indexing.want()
	if task := s.index.Snapshot().Task(r.PathValue("id")); task != nil {
		return task, nil
	}
	return nil, statusError{errors.New("no such task is on record"), http.StatusNotFound}
}

func parseSearch(r *http.Request) (search history.Search, span history.Span, err error) {
	query := r.URL.Query()
	if search.Text = query.Get("q"); len(search.Text) > maxSearchBytes {
		err = fmt.Errorf("a search may be at most %d bytes long", maxSearchBytes)
	}
	if name := query.Get("result"); name != "" {
		search.Result = new(action.Result)
		err = cmp.Or(err, search.Result.UnmarshalText([]byte(name)))
	}
	if name := query.Get("effect"); name != "" {
		search.Effect = new(action.Effect)
		err = cmp.Or(err, search.Effect.UnmarshalText([]byte(name)))
	}
	skip, skipErr := strconv.ParseUint(cmp.Or(query.Get("skip"), "0"), 10, 31)
	if err = cmp.Or(err, skipErr); err != nil {
		return search, span, statusError{err, http.StatusBadRequest}
	}
	return search, history.Span{Skip: int(skip), Take: pageSize}, nil
}
