// Package serve is `linde mcp serve`: typed tools for an agent that has no shell
// of its own. Every tool takes its action to the session's one mediator, opens
// files through package workspace, and runs programs as sandboxed jobs. Start at Run.
package serve

import "linde.example/linde/internal/session"

// Options say what to serve.
type Options struct {
	session.Options
	Tools   []string // catalogued or learned CLIs
	Version string
}
