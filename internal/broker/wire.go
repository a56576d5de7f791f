package broker

import (
	"encoding/binary"
	"errors"
	"io"
	"strings"
	"sync"
)

// A stub and its supervisor are one binary, and speak in frames: a kind, a
// length of four bytes, and that much content.
type frameKind byte

const (
	frameCall   frameKind = iota // to the supervisor: the fields of a request, with NULs between them
	frameSignal                  // to the supervisor: a signal's number
	frameStdout
	frameStderr
	frameExit // the exit status
)

// maxFrame is above what the kernel takes as the arguments of one program.
const maxFrame = 8 << 20

var errFrame = errors.New("the stub and its supervisor do not understand each other")

func readFrame(r io.Reader) (frameKind, []byte, error) {
	var header [5]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return 0, nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if size > maxFrame {
		return 0, nil, errFrame
	}
	content := make([]byte, size)
	_, err := io.ReadFull(r, content)
	return frameKind(header[0]), content, err
}

// A sender writes whole frames. It is safe for concurrent use.
type sender struct {
	mu sync.Mutex
	to io.Writer
}

func (s *sender) send(kind frameKind, content ...byte) error {
	frame := binary.BigEndian.AppendUint32([]byte{byte(kind)}, uint32(len(content)))
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.to.Write(append(frame, content...))
	return err
}

// An output is one of the stub's, as the supervisor writes to it.
type output struct {
	*sender
	kind frameKind
}

func (o output) Write(text []byte) (int, error) { return len(text), o.send(o.kind, text...) }

// A request is what a stub was asked to do.
type request struct {
	merged bool // stdout and stderr are one file, so their order matters
	dir    string
	argv   []string
}

func (r request) encode() []byte {
	outputs := "apart"
	if r.merged {
		outputs = "merged"
	}
	return []byte(strings.Join(append([]string{outputs, r.dir}, r.argv...), "\x00"))
}

func decodeRequest(content []byte) (request, error) {
	fields := strings.Split(string(content), "\x00")
	if len(fields) < 3 {
		return request{}, errFrame
	}
	return request{merged: fields[0] == "merged", dir: fields[1], argv: fields[2:]}, nil
}
