//go:build !linux

package serve

import (
	"errors"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/task"
)

// Run refuses: the tools rest on the sandbox.
func Run(Options) (int, error) {
	return task.StatusCannotStart, action.WithHint(errors.New("mcp serve needs Linux, as its tools run in the sandbox"),
		"`linde mcp proxy` and `linde guard` work here")
}
