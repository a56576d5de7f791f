package egress

import (
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	pipeSize = 1 << 20
	// maxPipes keeps linde well below the 64 MiB of pipes that a user may have,
	// past which every new pipe of that user is tiny. (io.Copy holds one for as
	// long as a connection lives.) A burst that finds none free is copied.
	maxPipes = 8
	// burstGap is the pause that ends a burst, and gives its pipe back.
	burstGap = time.Millisecond
	// Past bulkSize a burst is a bulk transfer. The relay then wakes for batchSize
	// bytes at a time rather than for each write, and its last bytes wait up to burstGap.
	bulkSize  = 1 << 20
	batchSize = 256 << 10
)

type pipe struct{ read, write int }

var pipes struct {
	sync.Mutex
	free []pipe
	made int
}

func takePipe() (pipe, bool) {
	pipes.Lock()
	defer pipes.Unlock()
	if last := len(pipes.free) - 1; last >= 0 {
		p := pipes.free[last]
		pipes.free = pipes.free[:last]
		return p, true
	}
	var ends [2]int
	if pipes.made == maxPipes || unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return pipe{}, false
	}
	pipes.made++
	_, _ = unix.FcntlInt(uintptr(ends[0]), unix.F_SETPIPE_SZ, pipeSize) // a smaller one is only slower
	return pipe{ends[0], ends[1]}, true
}

// release keeps an empty pipe for the next burst. One with data in it is destroyed.
func (p pipe) release(empty bool) {
	pipes.Lock()
	defer pipes.Unlock()
	if empty {
		pipes.free = append(pipes.free, p)
		return
	}
	unix.Close(p.read)
	unix.Close(p.write)
	pipes.made--
}

// spliceBurst moves up to count bytes without copying them, until src pauses.
func spliceBurst(dst, src net.Conn, pass gate, count int64) (moved int64, err error) {
	from, fromTCP := src.(*net.TCPConn)
	to, toTCP := dst.(*net.TCPConn)
	if !fromTCP || !toTCP {
		return 0, nil
	}
	in, inErr := from.SyscallConn()
	out, outErr := to.SyscallConn()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, err
	}
	p, ok := takePipe()
	if !ok {
		return 0, nil
	}
	held, last, batching := 0, 0, false
	wakeAt := func(size int) {
		_ = in.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVLOWAT, size) })
	}
	defer func() {
		if batching {
			wakeAt(1)
		}
		p.release(held == 0)
		_ = from.SetReadDeadline(time.Time{})
	}()
	for moved < count {
		if !batching && moved >= bulkSize {
			batching = true
			wakeAt(batchSize)
		}
		_ = from.SetReadDeadline(time.Now().Add(burstGap))
		drained := batching && last < batchSize
		held, err = whenReady(in.Read, func(fd int) (int, error) {
			if drained {
				drained = false
				return 0, unix.EAGAIN // splice itself would take whatever there is
			}
			return splice(fd, p.write, int(min(pipeSize, count-moved)))
		})
		last = held
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return moved, nil
		case err != nil:
			return moved, err
		case held == 0:
			return moved, io.EOF
		}
		if err := pass(held); err != nil {
			return moved, err
		}
		for held > 0 {
			n, err := whenReady(out.Write, func(fd int) (int, error) { return splice(p.read, fd, held) })
			if err != nil {
				return moved, &writeError{err}
			}
			held, moved = held-n, moved+int64(n)
		}
	}
	return moved, nil
}

// whenReady repeats a system call on a socket until it no longer would block.
func whenReady(wait func(func(uintptr) bool) error, call func(fd int) (int, error)) (n int, err error) {
	if waitErr := wait(func(fd uintptr) bool {
		n, err = call(int(fd))
		return !errors.Is(err, unix.EAGAIN)
	}); waitErr != nil {
		return 0, waitErr
	}
	return n, err
}

func splice(from, to, size int) (int, error) {
	for {
		n, err := unix.Splice(from, nil, to, nil, size, unix.SPLICE_F_NONBLOCK)
		if !errors.Is(err, unix.EINTR) {
			return max(int(n), 0), err
		}
	}
}
