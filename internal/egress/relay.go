package egress

import (
	"errors"
	"io"
	"math"
	"net"
	"sync"
)

const (
	// bufferSize is all that a quiet connection holds, in each direction.
	bufferSize = 32 << 10
	// burstSize is a read that says more is coming: one full TLS record.
	burstSize = 16 << 10
	toEnd     = math.MaxInt64
)

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// relay runs both directions of a conversation. The end of one is passed on as
// a half-close. A broken one is passed on as a reset, so that it never looks complete.
func relay(a, b net.Conn, aToB, bToA func() error) {
	run := func(direction func() error, from, to net.Conn) {
		switch err := direction(); {
		case err == nil:
			closeWrite(to)
		case errors.As(err, new(*writeError)) && to == b:
			// A server may answer and stop reading. The other direction delivers the answer.
		default:
			abort(to)
			abort(from)
		}
	}
	var other sync.WaitGroup
	other.Go(func() { run(bToA, b, a) })
	run(aToB, a, b)
	other.Wait()
}

func closeWrite(conn net.Conn) {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite() // fails only if the peer is gone, which the other direction sees
	} else {
		conn.Close()
	}
}

func abort(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	conn.Close()
}

// A writeError says that the receiving end of a pump failed, not the sending end.
type writeError struct{ error }

// pump moves count bytes, or all that there are. Small messages are copied;
// after a large read, the rest of that burst stays in the kernel.
func pump(dst, src net.Conn, pass gate, count int64) error {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	for count > 0 {
		n, err := src.Read(buffer[:min(bufferSize, count)])
		if n > 0 {
			if _, err := (gatedWriter{dst, pass}).Write(buffer[:n]); err != nil {
				return err
			}
			count -= int64(n)
		}
		if err == nil && n >= burstSize {
			var moved int64
			moved, err = spliceBurst(dst, src, pass, count)
			count -= moved
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return nil
}

type gatedWriter struct {
	to   io.Writer
	pass gate
}

func (w gatedWriter) Write(p []byte) (int, error) {
	if err := w.pass(len(p)); err != nil {
		return 0, err
	}
	n, err := w.to.Write(p)
	if err != nil {
		return n, &writeError{err}
	}
	return n, nil
}

func (e *writeError) Unwrap() error { return e.error }
