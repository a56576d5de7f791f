package egress

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

// newTestBridge returns a bridge whose sandbox is the test network itself.
func newTestBridge(t *testing.T, decide func(action.Action) error) *Bridge {
	g := New(Config{Decide: func(_ context.Context, a action.Action) (func(Outcome), error) { return func(Outcome) {}, decide(a) }})
	t.Cleanup(g.Close)
	return NewBridge(g, hostSocket, nil)
}

func allowAll(action.Action) error { return nil }

// call plays the kernel's part in a connect to name, and returns what the caller would see.
func call(b *Bridge, fd int, name string) error {
	address, _ := b.names.address(name)
	to := netip.AddrPortFrom(netip.AddrFrom4(address), 7)
	answer := make(chan syscall.Errno, 1)
	go b.Connect(Call{
		To:       to,
		Socket:   func() (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) },
		Explain:  func(error) {},
		Continue: func() { answer <- 0 },
		Fail:     func(errno syscall.Errno) { answer <- errno },
	})
	if errno := <-answer; errno != 0 {
		return errno
	}
	if domain, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_DOMAIN); domain == unix.AF_INET6 {
		to = netip.AddrPortFrom(netip.AddrFrom16(to.Addr().As16()), to.Port())
	}
	return unix.Connect(fd, sockaddr(to))
}

// settle waits for a connection in progress, and returns its error.
func settle(fd int) error {
	for n := 0; n <= 0; {
		n, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, -1)
	}
	if errno, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ERROR); errno != 0 {
		return syscall.Errno(errno)
	}
	return nil
}

func open(b *Bridge, domain, flags int, name string) (*net.TCPConn, error) {
	fd, err := b.namespace(domain, unix.SOCK_STREAM|flags)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "client")
	defer file.Close()
	if err = call(b, fd, name); errors.Is(err, unix.EINPROGRESS) {
		err = settle(fd)
	}
	if err != nil {
		return nil, err
	}
	conn, err := net.FileConn(file)
	tcp, _ := conn.(*net.TCPConn)
	return tcp, err
}

// lateEcho answers only after the client has half-closed.
func lateEcho(conn *net.TCPConn) {
	all, _ := io.ReadAll(conn)
	_, _ = conn.Write(all)
}

func exchange(t *testing.T, conn *net.TCPConn, size int) {
	defer conn.Close()
	sent := make([]byte, size)
	_, _ = rand.Read(sent[1:])
	_, err := conn.Write(sent)
	err = errors.Join(err, conn.CloseWrite())
	if got, readErr := io.ReadAll(conn); err != nil || readErr != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d of %d bytes back: %v, %v", len(got), size, err, readErr)
	}
}

func TestEveryKindOfSocketIsJoined(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		n.TCP("echo.example:7", lateEcho)
		n.Address("closed.example")
		b := newTestBridge(t, allowAll)
		for _, domain := range []int{unix.AF_INET, unix.AF_INET6} {
			for _, flags := range []int{0, unix.SOCK_NONBLOCK} {
				conn, err := open(b, domain, flags, "echo.example")
				testkit.Must(t, err)
				exchange(t, conn, 5<<20)
				if _, err := open(b, domain, flags, "closed.example"); err == nil || flags == 0 && !errors.Is(err, unix.ECONNREFUSED) {
					t.Errorf("connecting to a closed port: %v", err)
				}
			}
		}
	})
}

func TestANonBlockingCallerIsNotHeldByAQuestion(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		n.TCP("echo.example:7", lateEcho)
		answers := make(chan error)
		b := newTestBridge(t, func(action.Action) error { return <-answers })
		for _, answer := range []error{nil, errors.New("no")} {
			fd, err := b.namespace(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK)
			testkit.Must(t, err)
			defer unix.Close(fd)
			if first, again := call(b, fd, "echo.example"), call(b, fd, "echo.example"); !errors.Is(first, unix.EINPROGRESS) || !errors.Is(again, unix.EALREADY) {
				t.Fatalf("got %v, then %v", first, again)
			}
			answers <- answer
			if err := settle(fd); (err == nil) != (answer == nil) {
				t.Errorf("answered %v, got %v", answer, err)
			}
		}
	})
}

func TestManyConnectionsLeakNothing(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		const count = 1000
		var arrived atomic.Int64
		n.TCP("echo.example:7", func(conn *net.TCPConn) {
			arrived.Add(1)
			lateEcho(conn)
		})
		n.TCP("flood.example:7", func(conn *net.TCPConn) { _, _ = io.Copy(conn, rand.Reader) })
		b := newTestBridge(t, allowAll)
		testkit.Must(t, b.startParking())
		descriptors := func() int {
			all, _ := os.ReadDir("/proc/self/fd")
			pipes.Lock()
			defer pipes.Unlock()
			return len(all) - 2*len(pipes.free)
		}
		before, goroutines := descriptors()+1, // a socket is kept ready
			runtime.NumGoroutine()

		// Readers that never read take every pipe, and must hold up nobody.
		var stuck, conns []*net.TCPConn
		for range 2 * maxPipes {
			conn, err := open(b, unix.AF_INET, 0, "flood.example")
			testkit.Must(t, err)
			stuck = append(stuck, conn)
		}
		for range count {
			conn, err := open(b, unix.AF_INET, unix.SOCK_NONBLOCK, "echo.example")
			testkit.Must(t, err)
			conns = append(conns, conn)
		}
		testkit.Eventually(t, "all are open at once", func() bool { return arrived.Load() == count })
		var all sync.WaitGroup
		for i, conn := range conns {
			all.Go(func() { exchange(t, conn, 1+i*100) })
		}
		all.Wait()
		for _, conn := range stuck {
			conn.Close()
		}
		testkit.Eventually(t, "all is given back", func() bool {
			return descriptors() <= before && runtime.NumGoroutine() <= goroutines && b.gateway.open.Load() == 0
		})
	})
}
