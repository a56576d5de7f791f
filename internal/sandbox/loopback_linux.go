package sandbox

import "golang.org/x/sys/unix"

// raiseLoopback brings up the sandbox's only interface. It gets a second
// address, since glibc resolves no IPv4 name on a machine that has only 127.0.0.1.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	up, _ := unix.NewIfreq("lo")
	up.SetUint16(unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, up); err != nil {
		return err
	}
	alias, _ := unix.NewIfreq("lo:1")
	_ = alias.SetInet4Addr([]byte{198, 18, 0, 1})
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias); err != nil {
		return err
	}
	_ = alias.SetInet4Addr([]byte{255, 255, 255, 255})
	return unix.IoctlIfreq(socket, unix.SIOCSIFNETMASK, alias)
}

// openLowPorts lets any process use any port of the sandbox's own network.
func openLowPorts(root int) error {
	return writeKernelFile(root, "./proc/sys/net/ipv4/ip_unprivileged_port_start", "0")
}
