package egress

import (
	"errors"
	"net"
	"strconv"
	"syscall"
)

// A reservation is an abstract socket. Like the port, it belongs to the network
// namespace and ends with its process, so it binds every operator's tasks.
func reservation(port uint16) *net.UnixAddr {
	return &net.UnixAddr{Net: "unixgram", Name: "@linde/reserved-port/" + strconv.Itoa(int(port))}
}

// Reserve keeps every Gateway on this machine from a loopback port, whatever
// its policy grants, until release is called. Listen on the port afterwards.
func Reserve(port uint16) (release func(), err error) {
	socket, err := net.ListenUnixgram("unixgram", reservation(port))
	if err != nil {
		return nil, err
	}
	return func() { socket.Close() }, nil
}

// isReserved says yes when it cannot tell.
func isReserved(port uint16) bool {
	socket, err := net.DialUnix("unixgram", nil, reservation(port))
	if err == nil {
		socket.Close()
	}
	return !errors.Is(err, syscall.ECONNREFUSED)
}
