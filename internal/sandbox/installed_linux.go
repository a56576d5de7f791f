package sandbox

import (
	"path/filepath"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/operator"
)

// maxRemembered bounds how many programs' paths are kept.
const maxRemembered = 4096

// ReadOnly reports whether path lies where nothing inside can change it.
func (s *Sandbox) ReadOnly(path string) bool {
	var innermost Mount
	for _, m := range s.spec.Mounts {
		if len(m.Target) >= len(innermost.Target) && len(m.Target) <= len(path) && operator.Within(m.Target, path) {
			innermost = m
		}
	}
	return (innermost.Kind == Link || innermost.Kind == Bind && !innermost.Writable) && path == filepath.Clean(path)
}

// resolveProgram follows the links in a program's path. That is a third of the
// cost of an exec, so the answer is kept where nothing inside can change it.
// Only the goroutine that receives calls may use it.
func (s *Sandbox) resolveProgram(c *Call, dir int, path string) (string, error) {
	if resolved, ok := s.programs[path]; ok {
		return resolved, nil
	}
	resolved, err := c.resolve(dir, path)
	if err == nil && dir == unix.AT_FDCWD && len(s.programs) < maxRemembered && s.ReadOnly(path) && s.ReadOnly(resolved) {
		if s.programs == nil {
			s.programs = map[string]string{}
		}
		s.programs[path] = resolved
	}
	return resolved, err
}
