//go:build !linux

package task

import (
	"errors"

	"linde.example/linde/internal/action"
)

var errNoSandbox = action.WithHint(errors.New("the sandbox needs Linux"),
	"every command but run works here; to confine a task, use a Linux virtual machine")

// Run refuses: there is no sandbox on this system.
func Run(Options) (int, error) { return StatusCannotStart, errNoSandbox }

// Confine refuses: there is no sandbox on this system.
func Confine(Helper) (int, error) { return StatusCannotStart, errNoSandbox }
