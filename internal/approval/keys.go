package approval

import (
	"bytes"
	"time"
)

// stillness is how long no input must arrive before keys count: at the start,
// and after whatever a person would not type.
const stillness = 400 * time.Millisecond

const (
	keyInterrupt = 0x03
	keyEndOfFile = 0x04
	keyBackspace = 0x08
	keyKillLine  = 0x15
	keyEscape    = 0x1b
	keyDelete    = 0x7f
	maxLine      = 16
)

// A keyboard picks out what a person types on purpose from all that a terminal
// sends. It drops keys meant for the program that was there a moment ago,
// replies to that program's queries, and pasted text.
type keyboard struct {
	stillSince time.Time // when input was last dropped
	listening  bool
	pasting    bool
	recent     []byte // the last bytes, to find a paste's brackets across reads
	line       []byte
}

// deafen drops all input until there has been none for a while.
func (k *keyboard) deafen(now time.Time) { k.stillSince, k.listening, k.line = now, false, nil }

// feed takes what one read gave, or nothing if it timed out. It returns a line
// that was ended with Enter, or whether Ctrl-C was pressed.
func (k *keyboard) feed(input []byte, now time.Time) (line string, interrupted bool) {
	// Only a read that found nothing shows stillness. This process may have been slow to look.
	if len(input) == 0 && !k.pasting && now.Sub(k.stillSince) >= stillness {
		k.listening = true
	}
	for _, key := range input {
		k.recent = append(k.recent[max(0, len(k.recent)-5):], key)
		if bytes.HasSuffix(k.recent, []byte("\x1b[200~")) || bytes.HasSuffix(k.recent, []byte("\x1b[201~")) {
			k.pasting = k.recent[4] == '0'
		}
		switch {
		case key == keyInterrupt:
			return "", true
		case !k.listening || key == keyEscape || key > keyDelete:
			k.deafen(now)
		case key == '\r' || key == '\n':
			if line == "" {
				line = string(bytes.ToLower(bytes.ReplaceAll(k.line, []byte(" "), nil)))
			}
			k.line = nil
		case key == keyEndOfFile:
			return "n", false
		case key == keyBackspace || key == keyDelete:
			k.line = k.line[:max(0, len(k.line)-1)]
		case key == keyKillLine:
			k.line = nil
		case key >= ' ' && len(k.line) < maxLine:
			k.line = append(k.line, key)
		}
	}
	return line, false
}
