package receipt

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// walkTask checks that each line is as linde wrote it, and where, adds it to t
// and visits it.
func walkTask(r io.Reader, id string, key *digestKey, t *tree, visit func(line []byte) error) (torn bool, err error) {
	owner := object(nil).text("task_id", id)
	var head object
	return eachLine(r, func(line []byte) error {
		head = append(head[:0].head(t.bytes), ',')
		switch {
		case !key.wrote(line):
			return fmt.Errorf("line %d was edited, or linde did not write it", t.size+1)
		case !bytes.Contains(line, owner):
			return fmt.Errorf("line %d belongs to another task", t.size+1)
		case !bytes.HasPrefix(line, head):
			return fmt.Errorf("line %d is out of place: a line was dropped, added or moved", t.size+1)
		}
		t.add(line)
		return visit(line)
	})
}

// inUse reports whether a process is writing to the task. If none is, the
// caller holds a lock that keeps writers out, until it closes f.
func inUse(f *os.File) bool { return lock(f, unix.LOCK_SH|unix.LOCK_NB) != nil }

// sealTask seals a task's whole lines, if it is not in use and they are intact.
func (s *Store) sealTask(id string, key *digestKey) error {
	f, err := s.tasks.open(id+taskSuffix, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	if inUse(f) {
		return nil
	}
	// Whole lines never change, so a session's writers need not wait for the reading.
	if err := lock(f, unix.LOCK_UN); err != nil {
		return err
	}
	var t tree
	if _, err := walkTask(f, id, key, &t, func([]byte) error { return nil }); err != nil {
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	if err := s.seal(sealOf(id, &t)); err != nil {
		return err
	}
	return s.running.remove(id)
}

// sealKilled seals the tasks whose process is gone. It looks only at their marks.
func (s *Store) sealKilled(key *digestKey) error {
	ids, err := s.running.names()
	if err != nil || len(ids) == 0 {
		return err
	}
	// A task begins under the ledger's lock. Once we have had that lock, each
	// of these tasks holds its own, or is over.
	if err := s.withLedger(func(*ledger) error { return nil }); err != nil {
		return err
	}
	var first error
	for _, id := range ids {
		err := s.sealTask(id, key)
		if errors.Is(err, fs.ErrNotExist) {
			err = s.running.remove(id) // killed before it had a log
		}
		first = cmp.Or(first, err)
	}
	return first
}
