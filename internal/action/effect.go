package action

import (
	"fmt"
	"slices"
	"strings"
)

// An Effect is what an action does to the world. The zero Effect is the gravest.
type Effect int

// The effects, gravest first.
const (
	Irreversible Effect = iota // destroys what cannot be regained, or is final
	Opaque                     // what will run cannot be known from the text
	Remote                     // creates or updates something outside this machine
	Write                      // an ordinary local change, or running project code
	Read                       // changes nothing
)

var effectNames = []string{"irreversible", "opaque", "remote", "write", "read"}

// Graver returns the effect that calls for more care.
func (e Effect) Graver(f Effect) Effect { return min(e, f) }

// Default is the verdict where no policy layer speaks.
func (e Effect) Default() Verdict {
	switch e {
	case Read, Write:
		return Allow
	case Remote, Opaque:
		return Ask
	default:
		return Deny
	}
}

func (e Effect) String() string { return effectNames[e] }

// MarshalText returns the effect's name.
func (e Effect) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads an effect's name.
func (e *Effect) UnmarshalText(text []byte) error { return parseName(e, effectNames, text) }

func parseName[T ~int](into *T, names []string, text []byte) error {
	i := slices.Index(names, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(names, ", "))
	}
	*into = T(i)
	return nil
}
