package egress

import "encoding/binary"

// From RFC 8446 and RFC 6066.
const (
	recordHandshake      = 22
	recordHeaderSize     = 5
	handshakeClientHello = 1
	handshakeHeaderSize  = 4
	extensionServerName  = 0
)

// inspectTLS checks the ClientHello, however it is cut into records.
func (in *inspector) inspectTLS() error {
	for len(in.held) < 3 {
		if err := in.sendAhead(); err != nil {
			return err
		}
		if err := in.fill(); err != nil {
			return err
		}
	}
	if in.held[1] != 3 || in.held[2] < 1 || in.held[2] > 4 {
		return in.unknown()
	}
	var hello []byte
	for at := 0; len(hello) < handshakeHeaderSize || len(hello) < helloSize(hello); {
		if err := in.need(at + recordHeaderSize); err != nil {
			return err
		}
		if in.held[at] != recordHandshake {
			return fault("interrupts its TLS hello")
		}
		end := at + recordHeaderSize + int(binary.BigEndian.Uint16(in.held[at+3:]))
		if err := in.need(end); err != nil {
			return err
		}
		hello, at = append(hello, in.held[at+recordHeaderSize:end]...), end
	}
	names, ok := serverNames(hello[:helloSize(hello)])
	if !ok {
		return fault("sends a malformed TLS hello")
	}
	for _, name := range names {
		if err := in.checkName("TLS server name", name); err != nil {
			return err
		}
	}
	return in.forward(toEnd)
}

func helloSize(hello []byte) int {
	return handshakeHeaderSize + int(binary.BigEndian.Uint32(hello)&0xffffff)
}

// serverNames returns every name in a ClientHello: servers differ on which of several counts.
func serverNames(message []byte) (names []string, ok bool) {
	ok = message[0] == handshakeClientHello
	hello := tlsReader{message[handshakeHeaderSize:], &ok}
	hello.take(2 + 32) // version and random
	hello.vector(1)    // session
	hello.vector(2)    // cipher suites
	hello.vector(1)    // compression methods
	if !hello.more() {
		return nil, ok
	}
	for extensions := hello.vector(2); extensions.more(); {
		kind, data := extensions.number(2), extensions.vector(2)
		if kind != extensionServerName {
			continue
		}
		for list := data.vector(2); list.more(); {
			list.take(1) // the type of name
			names = append(names, string(list.vector(2).rest))
		}
		ok = ok && !data.more()
	}
	return names, ok && !hello.more()
}

// A tlsReader takes a message apart. Reading past its end clears ok.
type tlsReader struct {
	rest []byte
	ok   *bool
}

func (r *tlsReader) more() bool { return *r.ok && len(r.rest) > 0 }

func (r *tlsReader) take(n int) []byte {
	if n > len(r.rest) {
		*r.ok = false
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *tlsReader) number(size int) (n int) {
	for _, b := range r.take(size) {
		n = n<<8 | int(b)
	}
	return n
}

func (r *tlsReader) vector(lengthSize int) *tlsReader {
	return &tlsReader{r.take(r.number(lengthSize)), r.ok}
}
