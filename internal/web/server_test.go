package web

import (
	"net/http"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/testkit"
)

func TestOnlyThePageCanApprove(t *testing.T) {
	s := newSite(t)
	r := s.ask("ab", connection("api.example.com"))
	path := "/api/requests/" + r.ID + "/approve/once"
	set := func(name, value string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set(name, value) }
	}
	for name, edit := range map[string]func(*http.Request){
		"no token":       func(r *http.Request) { r.Header.Del("Authorization") },
		"empty token":    set("Authorization", "Bearer "),
		"short token":    set("Authorization", "Bearer "+s.token[1:]),
		"token in query": func(r *http.Request) { r.Header.Del("Authorization"); r.URL.RawQuery = "token=" + s.token },
		"another site":   set("Origin", "https://example.com"),
		"another port":   set("Origin", "http://127.0.0.1:1"),
		"opaque origin":  set("Origin", "null"),
		"another name":   func(r *http.Request) { r.Host = strings.Replace(s.host(), "127.0.0.1", "127.0.0.1.example.com", 1) },
		"no port":        func(r *http.Request) { r.Host = "127.0.0.1" },
		"a GET":          func(r *http.Request) { r.Method = http.MethodGet },
		"a preflight":    func(r *http.Request) { r.Method = http.MethodOptions },
		"a wider scope":  func(r *http.Request) { r.URL.Path += "-and-for-all" },
	} {
		if got := s.call(http.MethodPost, path, edit); got.status < 400 || s.waiting() != 1 {
			t.Fatalf("%s: %v, and %d waiting", name, got, s.waiting())
		}
	}
	s.call(http.MethodPost, path, set("Origin", "http://"+s.host()))
	if answer := s.answer(r); answer.Scope != approval.Once || !strings.HasPrefix(answer.Approver, "page:") {
		t.Errorf("answered %+v", answer)
	}
	if got := s.call(http.MethodPost, path, nil); got.status != http.StatusNotFound {
		t.Errorf("a second answer: %v", got)
	}
}

func TestNothingIsToldWithoutTheToken(t *testing.T) {
	s := newSite(t)
	for path, want := range map[string]int{
		"/": 200, "/app.js": 200, "/views": 404, "/api/live": 401, "/api/tasks": 401, "/api/tasks/ab": 401, "/api/policy": 401,
		"/api/tasks/ab/policy": 401, "/api/integrity": 401, "/api/other": 401, "/%61pi/tasks": 401, "//api/tasks": 401, "/x/../api/tasks": 401,
	} {
		got := s.call(http.MethodGet, path, func(r *http.Request) { r.Header.Del("Authorization") })
		if got.status != want || strings.Contains(got.body, s.token) || got.header.Get("Set-Cookie") != "" {
			t.Errorf("%s: %v", path, got)
		}
		testkit.Contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
		testkit.Contains(t, got.header.Get("Referrer-Policy"), "no-referrer")
	}
	if s.approvals.Attended() {
		t.Error("a stranger counts as an approver")
	}
}

func TestBadSearches(t *testing.T) {
	s := newSite(t)
	s.begin("shop", "make").end(action.Allowed)
	for query, want := range map[string]int{
		"result=fine": 400, "effect=x": 400, "skip=-1": 400, "skip=99999999999": 400, "q=" + strings.Repeat("x", maxSearchBytes+1): 400,
		"skip=500": 200, "q=%00%ff(": 200,
	} {
		if got := s.call(http.MethodGet, "/api/tasks?"+query, nil); got.status != want {
			t.Errorf("%s: %v", query, got)
		}
	}
}
