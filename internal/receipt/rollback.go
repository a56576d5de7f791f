package receipt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"linde.example/linde/internal/display"
)

// maxNote is far above the length of any key, checkpoint or signature.
const maxNote = 64 << 10

// ReadNote reads a key or a checkpoint, and undoes what an editor or a mail
// program may have done to its line ends.
func ReadNote(r io.Reader) (string, error) {
	content, err := io.ReadAll(io.LimitReader(r, maxNote+1))
	text := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	switch {
	case err != nil:
		return "", err
	case len(content) > maxNote:
		return "", fmt.Errorf("it is longer than %d KiB", maxNote>>10)
	case text == "":
		return "", errors.New("it is empty")
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return "", errors.New("it is not UTF-8 text")
	}
	var clean strings.Builder
	for line := range strings.Lines(text) {
		clean.WriteString(strings.TrimSpace(line) + "\n")
	}
	return clean.String(), nil
}

// Checkpoint seals what has ended, and returns the signed checkpoint. Its cost
// follows the ledger's length: it does not verify the logs.
func (s *Store) Checkpoint() ([]byte, error) {
	if err := s.SealIdle(); err != nil {
		return nil, err
	}
	x, err := s.readIndex()
	switch {
	case err != nil:
		return nil, err
	case len(x.damage) > 0:
		return nil, refuseDamage(x.damage[0])
	case len(x.signed) == 0:
		return nil, errors.New("no task has ended yet, so nothing is signed")
	}
	return x.signed, nil
}

// Continues returns an error unless the ledger begins with all that an earlier checkpoint signed.
func (s *Store) Continues(earlier string) error {
	key, err := s.readKey(signingKeyName, 2)
	if err != nil {
		return fmt.Errorf("the record was replaced or rolled back, or the checkpoint is another's: %w", err)
	}
	ledger, err := s.root.open(ledgerName, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer ledger.Close()
	return continues(ledger, earlier, key[1])
}

func continues(ledger io.Reader, earlier, recordKey string) error {
	if _, err := parseCheckpoint(earlier); err != nil {
		return fmt.Errorf("cannot read the older checkpoint: %w", err)
	}
	want, err := openCheckpoint([]byte(earlier), recordKey)
	if err != nil {
		return errors.New("this record's key did not sign the older checkpoint: the record was replaced, or the checkpoint is another's")
	}
	var t tree
	_, err = eachLine(ledger, func(line []byte) error {
		if t.size < want.Size {
			t.add(line)
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case t.size < want.Size:
		return fmt.Errorf("rolled back: the ledger has %s, but the older checkpoint signed %d", display.Count(t.size, "line"), want.Size)
	case t.seal() != want:
		return fmt.Errorf("rolled back and rewritten: the ledger does not begin with the %s that the older checkpoint signed", display.Count(want.Size, "line"))
	}
	return nil
}
