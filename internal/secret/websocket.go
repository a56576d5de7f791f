package secret

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// The first two bytes of a frame; see RFC 6455, section 5.2.
const (
	frameFinal      = 0x80
	frameReserved   = 0x70
	frameControl    = 0x08
	frameMasked     = 0x80
	frameSize16     = 126
	frameSize64     = 127
	maxControlFrame = 125
	maxFragment     = 1 << 20 // a larger frame is passed on in fragments
)

func isWebSocket(h http.Header) bool {
	return strings.EqualFold(h.Get("Upgrade"), "websocket") && httpguts.HeaderValuesContainsToken(h["Connection"], "upgrade")
}

// relayWebSocket joins the two sides until either ends, or until expires if that is set.
func (c *connection) relayWebSocket(ctx context.Context, w http.ResponseWriter, reply *http.Response, expires time.Time) error {
	server, ok := reply.Body.(io.ReadWriteCloser)
	if !ok || !isWebSocket(reply.Header) || !isWebSocket(reply.Request.Header) {
		return errors.New("the server switched to a protocol that cannot be scrubbed")
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	hangUp := func() { client.Close(); server.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	if !expires.IsZero() {
		defer time.AfterFunc(time.Until(expires), hangUp).Stop()
	}
	// A client that has gone shows in the copies below.
	_, _ = buffered.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
	_ = reply.Header.Write(buffered)
	_, _ = buffered.WriteString("\r\n")
	_ = buffered.Flush()
	go func() {
		_, _ = io.Copy(server, buffered.Reader)
		hangUp()
	}()
	// A WebSocket ends by hanging up as often as not, so no way of ending is a failure.
	_ = scrubFrames(client, bufio.NewReader(server), c.broker.scrubber())
	return nil
}

// scrubFrames copies a server's frames, scrubbing each message across its fragments.
func scrubFrames(client io.Writer, server io.Reader, s *scrubber) error {
	message := stream{scrubber: s}
	var payload []byte
	for {
		kind, size, err := readFrameHeader(server)
		if err != nil {
			return err
		}
		for more := true; more; {
			n := min(size, maxFragment)
			payload = append(payload[:0], make([]byte, n)...)
			if _, err := io.ReadFull(server, payload); err != nil {
				return err
			}
			size -= n
			more = size > 0
			out, first := payload, kind
			if more {
				first &^= frameFinal
			}
			if kind&frameControl != 0 {
				s.mask(out)
			} else {
				out = message.next(payload, first&frameFinal != 0)
			}
			if _, err := (&net.Buffers{frameHeader(first, len(out)), out}).WriteTo(client); err != nil {
				return err
			}
			kind &= frameFinal // what follows is a continuation
		}
	}
}

func readFrameHeader(r io.Reader) (kind byte, size uint64, err error) {
	var b [8]byte
	if _, err = io.ReadFull(r, b[:2]); err != nil {
		return 0, 0, err
	}
	kind, size = b[0], uint64(b[1])
	if kind&frameReserved != 0 || size&frameMasked != 0 || kind&frameControl != 0 && size > maxControlFrame {
		return 0, 0, errors.New("a frame is compressed, masked or malformed")
	}
	switch size {
	case frameSize16:
		_, err = io.ReadFull(r, b[:2])
		size = uint64(binary.BigEndian.Uint16(b[:]))
	case frameSize64:
		_, err = io.ReadFull(r, b[:])
		size = binary.BigEndian.Uint64(b[:])
	}
	return kind, size, err
}

func frameHeader(kind byte, size int) []byte {
	switch {
	case size < frameSize16:
		return []byte{kind, byte(size)}
	case size < 1<<16:
		return binary.BigEndian.AppendUint16([]byte{kind, frameSize16}, uint16(size))
	}
	return binary.BigEndian.AppendUint64([]byte{kind, frameSize64}, uint64(size))
}
