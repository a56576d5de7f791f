package sandbox

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Listen serves an abstract Unix socket that only this sandbox can reach.
func (s *Sandbox) Listen(name string) (net.Listener, error) {
	fd, err := s.Socket(unix.AF_UNIX, unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	if s.host != nil {
		name = s.host.serviceSocket(name)
	}
	if err := errors.Join(unix.Bind(fd, &unix.SockaddrUnix{Name: name}), unix.Listen(fd, unix.SOMAXCONN)); err != nil {
		return nil, err
	}
	return net.FileListener(file)
}

// serviceSocket is where a Landlock sandbox's connect to one of the supervisor's
// abstract names really goes, since the abstract names are the whole machine's.
func (h *sharedHost) serviceSocket(name string) string {
	return filepath.Join(h.scratch, "socket"+strings.ReplaceAll(name, "/", "-"))
}
