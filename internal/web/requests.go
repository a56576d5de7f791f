package web

import (
	"errors"
	"net/http"

	"linde.example/linde/internal/approval"
)

func (s *Server) routeRequests() {
	route(s, "POST /api/requests/{id}/approve/{scope}", func(r *http.Request) (approval.Request, error) {
		return answered(s.approvals.Approve(r.PathValue("id"), approval.Scope(r.PathValue("scope")), approval.Page))
	})
	route(s, "POST /api/requests/{id}/deny", func(r *http.Request) (approval.Request, error) {
		return answered(s.approvals.Deny(r.PathValue("id"), approval.Page))
	})
	route(s, "POST /api/rules/{id}/revoke", func(r *http.Request) (approval.Rule, error) {
		return answered(s.approvals.Revoke(r.PathValue("id")))
	})
}

func answered[T any](value T, err error) (T, error) {
	if errors.Is(err, approval.ErrUnknown) {
		err = statusError{errors.New("that was answered elsewhere, or has expired"), http.StatusNotFound}
	}
	return value, err
}
