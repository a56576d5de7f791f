package web

import (
	"crypto/subtle"
	"embed"
	"errors"
	"net"
	"net/http"
	"path"
	"strings"
)

//go:embed static
var static embed.FS

// With no Trusted Types policy, the browser refuses to make markup from a string.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard is the only way to a route. The token is a header and never a cookie,
// because a browser sends a cookie to every port of its host.
func (s *Server) guard(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")

	_, route := s.routes.Handler(r)
	public := route == "GET /" && !strings.HasPrefix(r.URL.Path, "/api/")
	origin := r.Header.Get("Origin")
	switch {
	case !s.isOwnHost(r.Host):
		fail(w, http.StatusForbidden, errors.New("this page answers only at "+s.host()))
	case origin != "" && origin != "http://"+r.Host:
		fail(w, http.StatusForbidden, errors.New("this page answers no other site"))
	case !public && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1:
		fail(w, http.StatusUnauthorized, errors.New("open the address that `linde ui` printed"))
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// isOwnHost refuses any name that someone else could point at the loopback.
func (s *Server) isOwnHost(host string) bool {
	name, port, err := net.SplitHostPort(host)
	if err != nil {
		name, port = host, "80"
	}
	return (name == "127.0.0.1" || strings.EqualFold(name, "localhost")) && "127.0.0.1:"+port == s.host()
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	content, err := static.ReadFile("static" + name)
	if err != nil {
		fail(w, http.StatusNotFound, errors.New("no such page"))
		return
	}
	// Not the machine's table of types, which may be wrong about modules.
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
	_, _ = w.Write(content)
}
