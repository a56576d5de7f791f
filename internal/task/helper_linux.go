package task

import (
	"cmp"
	"strings"

	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/view"
)

// helperProcesses is room enough for any helper, and stops a runaway one.
const helperProcesses = 1024

// Confine runs a Helper to its end, and returns its exit status.
func Confine(h Helper) (int, error) {
	dir := cmp.Or(h.Dir, "/tmp")
	options := view.Options{Dirs: h.Dirs, Read: h.Read, Program: cmp.Or(h.Program, h.Argv[0])}
	options.UID, options.GID = sandbox.User(dir)
	v, err := view.New(options)
	if err != nil {
		return StatusCannotStart, err
	}
	for _, variable := range h.Env {
		name, value, _ := strings.Cut(variable, "=")
		v.Set(name, value)
	}
	box, err := sandbox.Start(sandbox.Spec{
		Argv: h.Argv, Env: v.Env, Dir: dir, Mounts: append(v.Mounts, h.Mounts...), Stdio: h.Stdio,
		Limits: sandbox.Limits{Time: h.Time, Processes: helperProcesses, ProcessesOptional: true},
	})
	if err != nil {
		return StatusCannotStart, err
	}
	defer box.Close()
	return statusOf(box.Wait())
}
