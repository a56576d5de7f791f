package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Listen opens an abstract Unix socket that only this sandbox can reach. It returns
// a file, since importing net would make PID 1 wait for many more packages to initialize.
func (s *Sandbox) Listen(name string) (*os.File, error) {
	fd, err := s.Socket(unix.AF_UNIX, unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	if s.host != nil {
		name = s.host.serviceSocket(name)
	}
	if err := errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: name}), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
		closeAll(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// serviceSocket is where a Landlock sandbox's connect to one of the supervisor's
// abstract names really goes, since the abstract names are the whole machine's.
func (h *sharedHost) serviceSocket(name string) string {
	return filepath.Join(h.scratch, "socket"+strings.ReplaceAll(name, "/", "-"))
}
