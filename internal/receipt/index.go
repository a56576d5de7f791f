package receipt

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/sys/unix"
)

// An index is what the ledger said at one moment.
type index struct {
	tasks      []*indexed // in the order they began, less the pruned
	byID       map[string]*indexed
	signed     []byte  // the checkpoint as it is stored
	checkpoint seal    // what is signed
	damage     []error // to the ledger and its checkpoint
}

type indexed struct {
	id     string
	seals  []seal // shortest first
	pruned bool
}

func newIndex() *index { return &index{byID: map[string]*indexed{}} }

func (x *index) prunedTasks() int { return len(x.byID) - len(x.tasks) }

func (x *index) dropPruned() {
	x.tasks = slices.DeleteFunc(x.tasks, func(t *indexed) bool { return t.pruned })
}

const (
	neverSealed     = -1
	maxLedgerDamage = 1000 // findings kept
)

func (t *indexed) sealedBytes() int64 {
	if len(t.seals) == 0 {
		return neverSealed
	}
	return t.seals[len(t.seals)-1].Bytes
}

func (x *index) damaged(format string, args ...any) {
	x.damage = append(x.damage, fmt.Errorf(format, args...))
}

// readIndex reads the ledger and checks it against its checkpoint.
func (s *Store) readIndex() (*index, error) {
	x := newIndex()
	_, keyErr := s.root.size(digestKeyName) // made after the ledger, so looked at before it
	file, err := s.root.open(ledgerName, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		if keyErr == nil {
			x.damaged("%s was removed", s.root.path(ledgerName))
		}
		return x, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	length, signed, err := s.snapshot(file)
	if err != nil {
		return nil, err
	}
	if x.signed = signed; len(signed) > 0 {
		if x.checkpoint, err = s.openCheckpoint(signed); err != nil {
			x.damaged("%s cannot be trusted: %w", s.root.path(checkpointName), err)
		}
	}
	digestKey := sync.OnceValues(s.readDigestKey)
	sealed := x.read(file.Name(), io.NewSectionReader(file, 0, length), func(line []byte) bool {
		key, err := digestKey()
		return err == nil && key.wrote(line)
	})
	if sealed && len(signed) == 0 {
		x.damaged("%s was removed or emptied", s.root.path(checkpointName))
	}
	for _, task := range x.tasks {
		if task.pruned { // unless the pruning was cut off
			size, _ := s.tasks.size(task.id + taskSuffix)
			task.pruned = size == 0
		}
	}
	x.dropPruned()
	return x, nil
}

// read adds a ledger's entries, holds them against x.checkpoint, and reports
// whether one is a seal. The next seal would sign an entry that was added by
// hand, so one that excuses a missing task must also be genuine.
func (x *index) read(name string, ledger io.Reader, genuine func(line []byte) bool) (sealed bool) {
	var t tree
	matched := x.checkpoint.Size == 0
	_, err := eachLine(ledger, func(line []byte) error {
		if t.add(line); t.size == x.checkpoint.Size {
			matched = t.seal() == x.checkpoint
		}
		event, err := x.add(line, genuine)
		if sealed = sealed || event == taskSealed; err != nil && len(x.damage) < maxLedgerDamage {
			x.damaged("%s:%d: %w", name, t.size, err)
		}
		return nil
	})
	switch {
	case err != nil:
		x.damaged("%s: %w", name, err)
	case t.size < x.checkpoint.Size:
		x.damaged("%s has %d lines, but %d were signed", name, t.size, x.checkpoint.Size)
	case !matched:
		x.damaged("%s is not what was signed: a line was edited, dropped or moved", name)
	}
	return sealed
}

// snapshot returns the ledger's length and the checkpoint, as of one moment.
func (s *Store) snapshot(ledger *os.File) (length int64, checkpoint []byte, err error) {
	if err := lock(ledger, unix.LOCK_SH); err != nil {
		return 0, nil, err
	}
	defer lock(ledger, unix.LOCK_UN) //nolint:errcheck // closing lets go in any case
	if checkpoint, err = s.root.read(checkpointName); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, nil, err
	}
	length, _, err = wholeLines(ledger)
	return length, checkpoint, err
}

func (s *Store) openCheckpoint(signed []byte) (seal, error) {
	key, err := s.readKey(signingKeyName, 2)
	if err != nil {
		return seal{}, err
	}
	return openCheckpoint(signed, key[1])
}

func (x *index) add(line []byte, genuine func([]byte) bool) (event string, err error) {
	var e entry
	if json.Unmarshal(line, &e) != nil {
		return "", errors.New("not an entry")
	}
	switch _, notHex := hex.DecodeString(e.TaskID); {
	case e.Version != formatVersion:
		return "", fmt.Errorf("this linde cannot read format version %d", e.Version)
	case e.Event == ledgerLost:
		return "", fmt.Errorf("at %s the checkpoint was missing or did not fit, so earlier lines may have been changed", e.Time.Format(time.RFC3339))
	case e.Event != taskBegan && e.Event != taskSealed && e.Event != taskPruned:
		return "", fmt.Errorf("this linde does not know the event %q", e.Event)
	case notHex != nil || e.TaskID == "": // it is about to be a file's name
		return "", errors.New("not a task's id")
	case e.Event == taskPruned && !genuine(line):
		return "", errors.New("`linde prune` did not write this entry")
	}
	task := x.byID[e.TaskID]
	if task == nil {
		task = &indexed{id: e.TaskID}
		x.tasks, x.byID[e.TaskID] = append(x.tasks, task), task
	}
	switch {
	case e.Event == taskPruned:
		task.pruned = true
	case e.Event == taskBegan && task.pruned: // a host's session was resumed
		task.pruned, task.seals = false, nil
	case e.Event == taskSealed:
		task.pruned = task.pruned && e.Bytes <= task.sealedBytes()
		// Two commands that seal a growing session may finish in either order.
		at, _ := slices.BinarySearchFunc(task.seals, e.Size, func(s seal, size int64) int { return cmp.Compare(s.Size, size) })
		task.seals = slices.Insert(task.seals, at, e.seal)
	}
	return e.Event, nil
}
