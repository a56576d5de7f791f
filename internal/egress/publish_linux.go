package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"
)

// acceptPause is the wait after accept fails, as when descriptors run out.
const acceptPause = 50 * time.Millisecond

// Publish makes a port of the sandbox reachable on the host's loopback, and
// nowhere else, until the gateway is closed. Nothing need listen inside yet.
func (b *Bridge) Publish(hostPort, port uint16) error {
	if b.shared && hostPort == port {
		return nil // its listeners are on the host's loopback already
	}
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(loopback4(), hostPort)))
	if err != nil {
		return err
	}
	context.AfterFunc(b.gateway.ctx, func() { listener.Close() })
	go func() {
		for {
			visitor, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(acceptPause)
			default:
				go b.admit(visitor, port)
			}
		}
	}()
	return nil
}

func (b *Bridge) admit(visitor net.Conn, port uint16) {
	defer visitor.Close()
	sent := b.gateway.linger()
	defer sent()
	server, err := b.namespace.dial(netip.AddrPortFrom(loopback4(), port))
	if err != nil {
		// A server that was told "localhost" may have bound only ::1.
		server, err = b.namespace.dial(netip.AddrPortFrom(netip.IPv6Loopback(), port))
	}
	if err != nil {
		abort(visitor)
		return
	}
	defer server.Close()
	defer context.AfterFunc(b.gateway.ctx, func() { server.Close(); visitor.Close() })()
	free := func(int) error { return nil }
	relay(visitor, server,
		func() error { return pump(server, visitor, free, toEnd) },
		func() error { defer sent(); return pump(visitor, server, free, toEnd) })
}

// Listens reports whether something in the sandbox listens on a TCP port.
func (b *Bridge) Listens(port uint16) bool { return b.listens(port) }

// ListeningPort returns the port of a socket that is about to listen, if it is TCP
// and the program chose the port. One that the kernel chose is private plumbing.
func ListeningPort(fd int) (uint16, bool) {
	addr, err := localAddress(fd)
	if err != nil || addr.Port() == 0 || addr.Port() >= FirstEphemeralPort || !isUnconnectedTCP(fd) {
		return 0, false
	}
	return addr.Port(), true
}

// FirstEphemeralPort starts ip_local_port_range in every new network namespace.
const FirstEphemeralPort = 32768
