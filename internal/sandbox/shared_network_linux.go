package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// ownSockets remembers the ports that a Landlock sandbox listens on, which are all that it may connect to by itself.
type ownSockets struct {
	sync.Mutex
	inodes map[string]bool // of TCP listeners
	ports  map[uint16]bool
}

// Listens reports whether a Landlock sandbox, and nothing else, listens on a TCP port of the host's.
func (s *Sandbox) Listens(port uint16) bool { return s.host.sockets.alone(port) }

func (o *ownSockets) alone(port uint16) (found bool) {
	o.Lock()
	defer o.Unlock()
	if !o.ports[port] {
		return false
	}
	const address, state, inode, listening = 1, 3, 9, "0A"
	for _, table := range []string{"/proc/self/net/tcp", "/proc/self/net/tcp6"} {
		file, err := os.Open(table)
		if err != nil {
			continue // no IPv6
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		// After the heading, the listeners come first.
		for lines.Scan(); lines.Scan(); {
			fields := strings.Fields(lines.Text())
			if len(fields) <= inode || fields[state] != listening {
				break
			}
			if strings.HasSuffix(fields[address], fmt.Sprintf(":%04X", port)) {
				if found = o.inodes[fields[inode]]; !found {
					return false
				}
			}
		}
	}
	return found
}

// listen carries out a listen. A TCP socket is tied to the loopback first, whatever address it has.
func (h *sharedHost) listen(c *Call) error {
	fd, err := c.Descriptor(c.Argument(0))
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != "lo" && domainOf(fd) != unix.AF_UNIX {
		if err := unix.BindToDevice(fd, "lo"); err != nil {
			return err
		}
	}
	o := &h.sockets
	o.Lock()
	defer o.Unlock()
	var st unix.Stat_t
	if err := errors.Join(unix.Listen(fd, c.Argument(1)), unix.Fstat(fd, &st)); err != nil {
		return err
	}
	if o.inodes == nil {
		o.inodes, o.ports = map[string]bool{}, map[uint16]bool{}
	}
	o.inodes[strconv.FormatUint(st.Ino, 10)] = true
	name, _ := unix.Getsockname(fd)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		o.ports[uint16(name.Port)] = true
	case *unix.SockaddrInet6:
		o.ports[uint16(name.Port)] = true
	}
	return nil
}

func domainOf(fd int) int {
	domain, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	return domain
}

// connect carries out a connect as a network namespace would: it reaches only the sandbox's own listeners.
func (h *sharedHost) connect(c *Call) error {
	fd, err := c.Descriptor(c.Argument(0))
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	to, toIP := c.destination()
	domain := domainOf(fd)
	switch {
	case domain == unix.AF_UNIX && !toIP:
		return h.connectUnix(c, fd)
	case domain != unix.AF_INET && domain != unix.AF_INET6 || !toIP:
		return unix.ENETUNREACH
	}
	if ip := to.Addr().Unmap(); !ip.IsLoopback() && !ip.IsUnspecified() || !h.sockets.alone(to.Port()) {
		// Port 0 refuses a new connection, and still lets the caller wait for one in progress.
		to = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), 0)
	}
	if domain == unix.AF_INET6 {
		return connectTo(fd, &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())})
	} else if !to.Addr().Is4() {
		return unix.EAFNOSUPPORT
	}
	return connectTo(fd, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
}

func connectTo(fd int, to unix.Sockaddr) error {
	for {
		if err := unix.Connect(fd, to); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
