// Package web serves the page of `linde ui`. Start at Listen.
//
// The files in static are served as they are, hold no data and need no token.
// Everything else is JSON beneath /api/. A view is one Go file that adds its
// routes in Listen, and one module in static/views that app.js lists.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/egress"
	"linde.example/linde/internal/gate"
	"linde.example/linde/internal/history"
	"linde.example/linde/internal/operator"
)

const (
	headerTimeout  = 10 * time.Second
	maxHeaderBytes = 64 << 10
)

// Options say whose page it is.
type Options struct {
	Dirs operator.Dirs
	Dir  string // the absolute folder whose policy is shown
	Port uint16 // 0 for any free one

	Gate func(context.Context) (*gate.Report, error) // does what `linde gate` would in Dir
}

// A Server is the page, on a loopback port that no sandbox reaches.
type Server struct {
	options  Options
	token    string
	listener net.Listener
	release  func()
	routes   *http.ServeMux

	approvals *approval.Store
	index     *history.Index
	indexing  *chore
	integrity *integrity
}

// Listen opens the port. The caller must call Serve, which closes it.
func Listen(options Options) (*Server, error) {
	s := &Server{
		options: options, token: rand.Text(), routes: http.NewServeMux(),
		approvals: approval.Open(options.Dirs), index: history.NewIndex(options.Dirs.State),
		integrity: newIntegrity(options.Dirs.State),
	}
	s.indexing = newChore(s.index.Refresh, indexRest)
	if err := s.listen(); err != nil {
		return nil, action.WithHint(fmt.Errorf("cannot serve the page: %w", err), "choose another --port, or leave it out to get a free one")
	}
	s.routes.HandleFunc("GET /", serveStatic)
	s.routes.HandleFunc("GET /api/live", s.serveLive)
	s.routeRequests()
	s.routeTasks()
	s.routePolicy()
	s.routeStage()
	s.routeIntegrity()
	s.routeGate()
	return s, nil
}

// listen opens the port twice: to learn its number, and again once it is
// reserved, which drops any connection that came in between.
func (s *Server) listen() error {
	first, err := net.Listen("tcp4", s.host())
	if err != nil {
		return err
	}
	s.options.Port = netip.MustParseAddrPort(first.Addr().String()).Port()
	s.release, err = egress.Reserve(s.options.Port)
	if first.Close(); err != nil {
		return err
	}
	if s.listener, err = net.Listen("tcp4", s.host()); err != nil {
		s.release()
	}
	return err
}

func (s *Server) host() string { return fmt.Sprint("127.0.0.1:", s.options.Port) }

// URL opens the page. The token is in the fragment, which a browser sends to nobody.
func (s *Server) URL() string { return "http://" + s.host() + "/#token=" + s.token }

// Serve answers until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	defer s.release()
	defer s.index.Close()
	var chores sync.WaitGroup
	defer chores.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	chores.Go(func() { s.indexing.run(ctx) })
	chores.Go(func() { s.integrity.checking.run(ctx) })

	server := &http.Server{
		Handler: http.HandlerFunc(s.guard), ReadHeaderTimeout: headerTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: log.New(io.Discard, "", 0), // it would put a client's text on the terminal
	}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
