package secret

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	maskByte    = '*'
	gram        = 4 // bytes in a sample of the text
	filterWords = 1 << 12
)

// concealed holds the values to scrub. A login's change while the task runs.
type concealed struct {
	mu     sync.Mutex
	values []string
	built  *scrubber
}

func (c *concealed) conceal(values ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, value := range values {
		if value != "" && !slices.Contains(c.values, value) {
			c.values, c.built = append(c.values, value), nil
		}
	}
}

func (c *concealed) scrubber() *scrubber {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.values) == 0 {
		c.values = []string{rand.Text()} // before a sign-in; it matches nothing
	}
	if c.built == nil {
		c.built = newScrubber(c.values...)
	}
	return c.built
}

// A scrubber overwrites real values with asterisks. Lengths never change, so
// Content-Length, byte ranges and length-prefixed protocols stay right.
// It is safe for concurrent use.
type scrubber struct {
	forms             [][]byte
	shortest, longest int
	grams             [filterWords]uint64 // a Bloom filter of every gram of every form
	starts            [256]bool
}

func newScrubber(values ...string) *scrubber {
	s := &scrubber{shortest: len(values[0])}
	for _, value := range values {
		for _, text := range forms(value) {
			form := []byte(text)
			s.forms = append(s.forms, form)
			s.shortest, s.longest = min(s.shortest, len(form)), max(s.longest, len(form))
			s.starts[form[0]] = true
			for i := 0; i+gram <= len(form); i++ {
				word, bits := hashGram(form[i:])
				s.grams[word] |= bits
			}
		}
	}
	return s
}

func hashGram(b []byte) (word, bits uint64) {
	h := uint64(binary.LittleEndian.Uint32(b)) * 0x9E3779B97F4A7C15
	return h >> 52 % filterWords, 1<<(h>>46%64) | 1<<(h>>40%64)
}

// mask scrubs b in place. It samples b at steps so short that every form would
// hold a sample, and searches only around the samples that belong to one.
func (s *scrubber) mask(b []byte) {
	if s.shortest < gram {
		s.search(b)
		return
	}
	for i, step := 0, s.shortest-gram+1; i+gram <= len(b); i += step {
		if word, bits := hashGram(b[i:]); s.grams[word]&bits == bits {
			// The window reaches twice as far as it must, to bound the cost of a text full of hits.
			s.search(b[max(0, i-s.longest):min(len(b), i+2*s.longest)])
			i += s.longest - step
		}
	}
}

func (s *scrubber) search(b []byte) {
	for _, form := range s.forms {
		for rest := b; ; {
			i := bytes.Index(rest, form)
			if i < 0 {
				break
			}
			for j := range form {
				rest[i+j] = maskByte
			}
			rest = rest[i+len(form):]
		}
	}
}

func (s *scrubber) text(text string) string {
	if len(text) < s.shortest {
		return text
	}
	b := []byte(text)
	s.mask(b)
	return string(b)
}

// header scrubs the values of h, and drops a field whose name holds a secret.
func (s *scrubber) header(h http.Header) {
	for name, values := range h {
		for i, value := range values {
			values[i] = s.text(value)
		}
		for _, form := range s.forms {
			// net/http has changed the name's case.
			if len(name) >= len(form) && strings.Contains(strings.ToLower(name), strings.ToLower(string(form))) {
				delete(h, name)
			}
		}
	}
}

// unfinished measures the longest end of b that could be the start of a form.
func (s *scrubber) unfinished(b []byte) int {
	for n := min(len(b), s.longest-1); n > 0; n-- {
		if end := b[len(b)-n:]; s.starts[end[0]] {
			for _, form := range s.forms {
				if bytes.HasPrefix(form, end) {
					return n
				}
			}
		}
	}
	return 0
}

// A stream scrubs a text that arrives in pieces. It holds back only what looks
// like the start of a secret, until the next piece settles it.
type stream struct {
	*scrubber
	carry    []byte // the unfinished end of what came before
	released int    // how much of carry has been given out already
	joined   []byte
}

// next returns what may be passed on now, which is valid until the next call. It overwrites piece.
func (s *stream) next(piece []byte, last bool) []byte {
	if len(s.carry) > 0 {
		s.joined = append(append(s.joined[:0], s.carry...), piece...)
		piece = s.joined
	}
	s.mask(piece)
	open := 0
	if !last {
		open = s.unfinished(piece)
	}
	from, to := s.released, len(piece)
	// Any message can end in a secret's first letters by chance, and its reader may be waiting for them.
	if open > min(3, s.shortest/8) {
		to = max(from, to-open)
	}
	s.carry, s.released = append(s.carry[:0], piece[len(piece)-open:]...), to-(len(piece)-open)
	return piece[from:to]
}
