package receipt

import (
	"cmp"
	"io"
	"math"
	"os"
)

// A Follower is Read for a log that may grow: it holds the task's decisions in
// memory, and reads each line once. It is not safe for concurrent use.
type Follower struct {
	store     *Store
	id        string
	size      int64 // of the log, when it was last read
	length    int64 // of its whole lines
	lines     *lineChecker
	folds     folds
	decisions []*Receipt
	damage    error
}

// Follow returns a Follower that has read nothing yet.
func (s *Store) Follow(id string) *Follower {
	return &Follower{store: s, id: id, size: -1, folds: newFolds()}
}

// Update reads what was added, and reports whether anything is new. The error
// is ErrDamaged, and stays.
func (f *Follower) Update() (changed bool, err error) {
	before := f.damage
	size, err := f.store.tasks.size(f.id + taskSuffix)
	if changed = err == nil && size != f.size; changed {
		if size < f.length {
			*f = *f.store.Follow(f.id)
		}
		f.size, err = size, f.read()
	}
	if f.damage == nil && err != nil {
		f.damage = damagedTask(f.id, err)
	}
	return changed || before == nil && f.damage != nil, f.damage
}

func (f *Follower) read() (damage error) {
	if f.lines == nil {
		key, err := f.store.readDigestKey()
		if err != nil {
			return err
		}
		f.lines = newLineChecker(f.id, key)
	}
	file, err := f.store.tasks.open(f.id+taskSuffix, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = eachLine(io.NewSectionReader(file, f.length, math.MaxInt64-f.length), func(line []byte) error {
		if f.length += int64(len(line)); damage == nil {
			damage = f.lines.check(line)
		}
		r, ok := parse(line)
		if !ok {
			damage = cmp.Or(damage, errNotReceipt)
			return nil
		}
		if r.Event == Decided {
			f.decisions = append(f.decisions, r)
		}
		if r.Event != Decided || r.Call != "" {
			f.folds.add(r)
		}
		return nil
	})
	return cmp.Or(damage, err)
}

// Receipts returns what Read would visit. They never change, and a decision
// that nothing followed is the same pointer each time.
func (f *Follower) Receipts() []*Receipt {
	all := make([]*Receipt, 0, len(f.decisions))
	for _, decision := range f.decisions {
		fold := f.folds.of[decision.Offset]
		if fold != nil {
			decision = new(*decision)
		}
		_ = fold.visit(decision, func(r *Receipt) error {
			all = append(all, r)
			return nil
		})
	}
	return all
}

// LedgerSize changes whenever a task begins or is sealed. It is much cheaper than Tasks.
func (s *Store) LedgerSize() int64 {
	size, _ := s.root.size(ledgerName) // Tasks says what is wrong
	return size
}

// Moved reports whether the record is no longer at its Path, as after it was set aside as evidence.
func (s *Store) Moved() bool {
	open, openErr := s.root.Stat()
	named, namedErr := os.Lstat(s.Path())
	return openErr != nil || namedErr != nil || !os.SameFile(open, named)
}
