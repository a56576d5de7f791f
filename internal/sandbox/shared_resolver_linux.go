package sandbox

import (
	"encoding/binary"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	resolverPort = 53
	maxDatagram  = 1500
)

// giveResolver answers a request for a UDP socket with a Unix one, on which
// each message is taken for a DNS query, wherever it is addressed.
func (s *Sandbox) giveResolver(c *Call) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		c.finish(err)
		return
	}
	defer unix.Close(ends[1])
	name, _ := readlink("/proc/self/fd/" + strconv.Itoa(ends[1]))
	s.host.resolvers.Store(name, true)
	c.give(ends[1])
	go func() {
		defer s.host.resolvers.Delete(name)
		ours := os.NewFile(uintptr(ends[0]), "resolver")
		defer ours.Close()
		for query := make([]byte, maxDatagram); s.spec.OnQuery != nil; {
			n, err := ours.Read(query)
			if err != nil {
				return
			}
			if reply := s.spec.OnQuery(query[:n]); reply != nil {
				_, _ = ours.Write(reply)
			}
		}
	}()
}

// passForUDP answers a call on a socket from giveResolver as a resolver expects.
// It reports false if the call is on any other.
func (h *sharedHost) passForUDP(c *Call) bool {
	name, _ := readlink(c.proc("fd/" + strconv.Itoa(c.Argument(0))))
	if _, ours := h.resolvers.Load(name); !ours {
		return false
	}
	sender := c.args[4] // of recvfrom
	switch c.number {
	case unix.SYS_BIND:
		c.Return()
		return true
	case unix.SYS_CONNECT:
		if to, _ := c.destination(); to.Port() != resolverPort {
			c.Fail(unix.ENETUNREACH)
		} else {
			c.Return()
		}
		return true
	case unix.SYS_RECVMSG:
		var header [12]byte // msg_name and msg_namelen
		if sender = 0; c.read(c.args[1], header[:]) && binary.NativeEndian.Uint32(header[8:]) >= unix.SizeofSockaddrInet4 {
			sender = binary.NativeEndian.Uint64(header[:])
		}
	}
	// musl checks who sent a reply. The kernel names nobody, so what is put there stays.
	address := [unix.SizeofSockaddrInet4]byte{unix.AF_INET, 0, 0, resolverPort, 127, 0, 0, 1}
	if sender != 0 && c.Waiting() {
		_, _ = unix.ProcessVMWritev(c.PID, []unix.Iovec{{Base: &address[0], Len: uint64(len(address))}}, []unix.RemoteIovec{{Base: uintptr(sender), Len: len(address)}}, 0)
	}
	c.Continue()
	return true
}
