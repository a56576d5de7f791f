//go:build !linux

package task

import (
	"errors"

	"linde.example/linde/internal/action"
)

var errNoSandbox = action.WithHint(errors.New("the sandbox needs Linux"),
	"every command but run works here; to confine a task, use a Linux virtual machine")

// Run refuses, as there is no sandbox on this system, unless an Attendant judges what the command is asked.
func Run(options Options) (int, error) {
	if options.Attendant == nil {
		return StatusCannotStart, errNoSandbox
	}
	return runUnconfined(options)
}

// Confine refuses: there is no sandbox on this system.
func Confine(Helper) (int, error) { return StatusCannotStart, errNoSandbox }
