package clitool

import (
	"fmt"
	"sync"
)

// MaxContent is the most that one reply holds. Hosts cut a longer one, or refuse it.
const MaxContent = 64 << 10

// An Output keeps the start and the end of what has been written and not yet taken.
type Output struct {
	mu         sync.Mutex
	head, tail []byte
	dropped    int
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(len(p), MaxContent/2-len(o.head))
	o.head, o.tail = append(o.head, p[:room]...), append(o.tail, p[room:]...)
	if extra := len(o.tail) - MaxContent/2; extra > 0 {
		o.tail, o.dropped = o.tail[extra:], o.dropped+extra
	}
	return len(p), nil
}

// Take returns what has been kept, and starts again.
func (o *Output) Take() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	gap := ""
	if o.dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes left out]\n", o.dropped)
	}
	text := string(o.head) + gap + string(o.tail)
	o.head, o.tail, o.dropped = nil, nil, 0
	return text
}
