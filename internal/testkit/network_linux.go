package testkit

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sys/unix"
)

const networkVariable = "LINDE_TEST_NETWORK"

// OwnAddress is the address of the machine in a test Network.
const OwnAddress = "198.51.100.1"

// networkSetUp runs in the new namespaces. The documentation ranges are routed
// to the loopback without being assigned to it, so that they look like other machines.
const networkSetUp = `
PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
ip address add ` + OwnAddress + `/32 dev lo
ip route add local 203.0.113.0/24 dev lo src ` + OwnAddress + `
ip -6 route add local 2001:db8::/64 dev lo
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start
echo 1 >/proc/sys/net/ipv6/ip_nonlocal_bind
cd "$` + networkVariable + `"
echo 'nameserver 127.0.0.1' >resolv.conf
echo '127.0.0.1 localhost' >hosts
cp /etc/passwd passwd
id -un >/dev/null 2>&1 || echo "tester:x:$(id -u):$(id -g)::/:/bin/sh" >>passwd
for file in resolv.conf hosts passwd; do mount -n --bind $file /etc/$file; done
cd "$OLDPWD"
exec setpriv --ambient-caps=-all --inh-caps=-all "$@"
`

// A Network is a small Internet with no way out: a resolver, and the servers that a test starts.
type Network struct {
	t testing.TB

	mu      sync.Mutex
	hosts   map[string][]netip.Addr
	queries []string
}

// InNetwork runs body in a new process, with a network and an /etc/resolv.conf of
// its own. It must be all that a top-level test or benchmark does.
func InNetwork(t testing.TB, body func(*Network)) {
	t.Helper()
	if os.Getenv(networkVariable) != "" {
		n := &Network{t: t, hosts: map[string][]netip.Addr{}}
		n.startResolver()
		body(n)
		return
	}
	Need(t, "setpriv", "mount")
	self, err := os.Executable()
	Must(t, err)
	only := "^" + t.Name() + "$"
	_, subtests, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	args := []string{"-test.run=" + only + "/" + subtests, "-test.v", "-test.parallel=" + flag.Lookup("test.parallel").Value.String()}
	_, benchmark := t.(*testing.B)
	if benchmark {
		_, parts, _ := strings.Cut(flag.Lookup("test.bench").Value.String(), "/")
		args = []string{"-test.run=^$", "-test.bench=" + only + "/" + parts, "-test.benchtime=" + flag.Lookup("test.benchtime").Value.String()}
	}
	cmd := exec.Command("sh", append([]string{"-ec", networkSetUp, "sh", self}, args...)...)
	cmd.Env = append(os.Environ(), networkVariable+"="+TempDir(t), binVariable+"="+binDir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}},
			AmbientCaps: []uintptr{unix.CAP_NET_ADMIN, unix.CAP_SYS_ADMIN},
		}
	}
	switch out, err := cmd.CombinedOutput(); {
	case err != nil:
		t.Fatalf("in the test network: %v\n%s", err, out)
	case benchmark:
		for line := range strings.Lines(string(out)) {
			if strings.HasPrefix(line, "Benchmark") {
				fmt.Print(line)
			}
		}
		t.SkipNow() // the figures are those just printed
	case bytes.Contains(out, []byte("--- SKIP")):
		t.Skipf("%s", out)
	}
}

// Point makes a name resolve to addresses.
func (n *Network) Point(name string, addresses ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hosts[name] = nil
	for _, address := range addresses {
		n.hosts[name] = append(n.hosts[name], netip.MustParseAddr(address))
	}
}

// Address returns a name's first address, giving it a public one if it has none.
func (n *Network) Address(name string) string {
	if _, err := netip.ParseAddr(name); err == nil {
		return name
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.hosts[name]) == 0 {
		n.hosts[name] = []netip.Addr{netip.AddrFrom4([4]byte{203, 0, 113, byte(len(n.hosts) + 1)})}
	}
	return n.hosts[name][0].String()
}

// LookedUp reports whether the resolver was ever asked for a name that contains text.
func (n *Network) LookedUp(text string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.queries, func(name string) bool { return strings.Contains(name, text) })
}

func (n *Network) startResolver() {
	socket, err := net.ListenPacket("udp", "127.0.0.1:53")
	Must(n.t, err)
	n.t.Cleanup(func() { socket.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			size, from, err := socket.ReadFrom(packet)
			if err != nil {
				return
			}
			var m dnsmessage.Message
			if m.Unpack(packet[:size]) == nil && len(m.Questions) == 1 {
				n.answer(&m)
				reply, _ := m.Pack()
				_, _ = socket.WriteTo(reply, from)
			}
		}
	}()
}

func (n *Network) answer(m *dnsmessage.Message) {
	q := m.Questions[0]
	name := strings.ToLower(strings.TrimSuffix(q.Name.String(), "."))
	n.mu.Lock()
	defer n.mu.Unlock()
	n.queries = append(n.queries, name)
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	if len(n.hosts[name]) == 0 {
		m.RCode = dnsmessage.RCodeNameError
	}
	header := dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}
	for _, addr := range n.hosts[name] {
		if addr.Is4() && q.Type == dnsmessage.TypeA {
			m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AResource{A: addr.As4()}})
		} else if addr.Is6() && q.Type == dnsmessage.TypeAAAA {
			m.Answers = append(m.Answers, dnsmessage.Resource{Header: header, Body: &dnsmessage.AAAAResource{AAAA: addr.As16()}})
		}
	}
}

// Listen listens at "name:port" until the test ends.
func (n *Network) Listen(hostPort string) net.Listener {
	n.t.Helper()
	name, port, err := net.SplitHostPort(hostPort)
	Must(n.t, err)
	listener, err := net.Listen("tcp", net.JoinHostPort(n.Address(name), port))
	Must(n.t, err)
	n.t.Cleanup(func() { listener.Close() })
	return listener
}

// TCP serves each connection to "name:port" with handle, and then closes it.
func (n *Network) TCP(hostPort string, handle func(*net.TCPConn)) {
	listener := n.Listen(hostPort)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn.(*net.TCPConn))
			}()
		}
	}()
}

// Web serves HTTP and HTTPS at name. It returns the certificate, which is its own authority, as PEM.
func (n *Network) Web(name string, handler http.Handler) string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Must(n.t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	Must(n.t, err)
	plain, secure := n.Listen(net.JoinHostPort(name, "80")), n.Listen(net.JoinHostPort(name, "443"))
	quiet := log.New(io.Discard, "", 0)
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	go func() { _ = (&http.Server{Handler: handler, ErrorLog: quiet}).Serve(plain) }()
	go func() {
		_ = (&http.Server{Handler: handler, ErrorLog: quiet, TLSConfig: config}).ServeTLS(secure, "", "")
	}()
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// Trust makes the operator of m trust certificates, as a company's CA would be set up.
func (m *Machine) Trust(certificates ...string) {
	file := filepath.Join(m.Root, "authorities.pem")
	m.Write(file, strings.Join(certificates, ""))
	for _, variable := range []string{"SSL_CERT_FILE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS"} {
		m.Env = append(m.Env, variable+"="+file)
	}
}
