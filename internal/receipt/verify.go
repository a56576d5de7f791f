package receipt

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/display"
)

// A Report is what Verify found.
type Report struct {
	Tasks  int
	Pruned int // tasks that are gone, and on record as pruned
	Lines  int64
	Tails  []Tail  // not damage
	Damage []error // if empty, the record is as linde wrote it
}

// A Tail is the end of a task's log that no seal covers.
type Tail struct {
	TaskID  string
	Lines   int64
	Running bool
	Torn    bool // it ends in part of a line, whose action did not happen
}

func (t Tail) String() string {
	var parts []string
	if t.Running {
		parts = append(parts, "still running")
	}
	if t.Lines > 0 || !t.Torn {
		parts = append(parts, display.Count(t.Lines, "unsealed line"))
	}
	if t.Torn {
		parts = append(parts, "a torn last line, left by a writer that was cut off")
	}
	return "task " + t.TaskID + ": " + strings.Join(parts, ", ")
}

type verifier struct {
	*Store
	Report
	key      *digestKey
	policies map[string]bool // digests already checked
}

// Verify checks the whole record and changes none of it. Tasks may run
// meanwhile. Its memory grows with the number of tasks, not of receipts.
func (s *Store) Verify() (*Report, error) {
	release, err := s.holdTasks(unix.LOCK_SH)
	if err != nil {
		return nil, err
	}
	defer release()
	x, err := s.readIndex()
	if err != nil {
		return nil, err
	}
	return s.verify(x)
}

func (s *Store) verify(x *index) (_ *Report, err error) {
	v := &verifier{Store: s, Report: Report{Tasks: len(x.tasks), Pruned: x.prunedTasks(), Damage: x.damage}, policies: map[string]bool{}}
	if len(x.tasks) > 0 {
		if v.key, err = s.readDigestKey(); err != nil {
			v.Damage = append(v.Damage, fmt.Errorf("no receipt can be checked: %w", err))
			return &v.Report, nil
		}
	}
	for _, task := range x.tasks {
		if err := v.task(task); err != nil {
			v.Damage = append(v.Damage, fmt.Errorf("task %s: %w", task.id, err))
		}
	}
	return &v.Report, v.strays(x)
}

func (v *verifier) task(task *indexed) error {
	f, err := v.tasks.open(task.id+taskSuffix, os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return errors.New("its log was removed")
	} else if err != nil {
		return err
	}
	defer f.Close()
	lines, seals := newLineChecker(task.id, v.key), sealChecker{left: task.seals}
	if err := seals.check(&lines.tree); err != nil {
		return err
	}
	torn, err := eachLine(f, func(line []byte) error {
		if err := lines.check(line); err != nil {
			return err
		}
		v.policy(line)
		return seals.check(&lines.tree)
	})
	v.Lines += lines.tree.size
	switch {
	case err != nil:
		return err
	case len(seals.left) > 0:
		return seals.cutShort(&lines.tree)
	case torn || seals.sealed < lines.tree.size || len(task.seals) == 0:
		running := inUse(f)
		v.Tails = append(v.Tails, Tail{TaskID: task.id, Lines: lines.tree.size - seals.sealed, Running: running, Torn: torn && !running})
	}
	return nil
}

// A sealChecker holds a growing tree against a task's seals. Every seal must
// hold, not only the last, or sealing again would hide a change.
type sealChecker struct {
	left   []seal
	sealed int64 // lines
}

func (c *sealChecker) check(t *tree) error {
	for ; len(c.left) > 0 && c.left[0].Size <= t.size; c.left = c.left[1:] {
		if c.sealed = c.left[0].Size; c.left[0] != t.seal() {
			return fmt.Errorf("its first %s are not those that were sealed", display.Count(c.sealed, "line"))
		}
	}
	return nil
}

func (c *sealChecker) cutShort(t *tree) error {
	return fmt.Errorf("it was cut short: %d of %s are left", t.size, display.Count(c.left[len(c.left)-1].Size, "sealed line"))
}

// textField returns a top-level text field that has no escapes, from a line that
// linde wrote. In such a line the first match is the field: quotes in text are escaped.
func textField(line []byte, name string) []byte {
	_, rest, _ := bytes.Cut(line, []byte(`"`+name+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

func (v *verifier) policy(line []byte) {
	field := textField(line, "policy_digest")
	if v.policies[string(field)] {
		return
	}
	digest := string(field)
	v.policies[digest] = true
	if _, err := v.Policy(digest); err != nil {
		v.Damage = append(v.Damage, fmt.Errorf("a policy that receipts refer to is lost: %w", err))
	}
}

// strays finds logs that the ledger does not list. An empty one is a task that
// was killed before it began.
func (v *verifier) strays(x *index) error {
	names, err := v.tasks.names()
	if err != nil {
		return err
	}
	known := func(name string) bool { return x.byID[strings.TrimSuffix(name, taskSuffix)] != nil }
	names = slices.DeleteFunc(names, func(name string) bool {
		if !strings.HasSuffix(name, taskSuffix) || known(name) {
			return true
		}
		size, err := v.tasks.size(name)
		return err != nil || size == 0
	})
	if len(names) == 0 {
		return nil
	}
	// Some may have begun since the ledger was read.
	if x, err = v.readIndex(); err != nil {
		return err
	}
	slices.Sort(names)
	for _, name := range slices.DeleteFunc(names, known) {
		v.Damage = append(v.Damage, fmt.Errorf("%s is not in the ledger", v.tasks.path(name)))
	}
	return nil
}
