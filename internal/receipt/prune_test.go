package receipt

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

func (r record) prune(before time.Time, want int) {
	r.t.Helper()
	if got, err := r.store().Prune(before); got != want || err != nil {
		r.t.Fatalf("pruned %d (%v), want %d", got, err, want)
	}
}

func afterAll() time.Time { return time.Now().Add(time.Hour) }

func TestPruneTakesOnlyWhatIsOldAndOver(t *testing.T) {
	t.Parallel()
	r := newRecord(t)
	old, running := r.task("", 2), r.open("")
	r.add(running, command(action.Allowed, "a"))
	earlier := r.checkpoint()
	r.task("old", 1)
	r.task("long", 1)
	recent := r.task("", 1)
	r.task("long", 1)
	r.prune(r.read(recent)[0].Time, 2)
	testkit.Must(t, running.Close())
	r.intact()
	ids, err := r.store().Tasks()
	if _, gone := os.Stat(r.taskPath(old)); err != nil || gone == nil || len(ids) != 3 || slices.Contains(ids, old) || r.verify().Pruned != 2 {
		t.Errorf("tasks are %q (%v)", ids, err)
	}
	testkit.Must(t, r.store().Continues(earlier))
	if report, err := r.check(r.bundle(), earlier); err != nil || report.Tasks != 3 || report.Pruned != 2 || report.Others != 0 {
		t.Errorf("bundle: %+v, %v", report, err)
	}
}

func TestPruneExcusesNoTaskRemovedByHand(t *testing.T) {
	t.Parallel()
	for _, forged := range []bool{false, true} {
		r := newRecord(t)
		pruned := r.task("", 1)
		r.prune(afterAll(), 1)
		id := r.task("", 1)
		r.remove(r.taskPath(id))
		if forged {
			r.rewrite(r.path(ledgerName), func(lines []string) []string { return replace(5, pruned, id)(append(lines, lines[2])) })
		}
		r.task("", 1) // signs all that is in the ledger
		if n, err := r.store().Prune(afterAll()); n != 0 || !errors.Is(err, ErrDamaged) {
			t.Errorf("pruned %d of a damaged record (%v)", n, err)
		}
		if _, err := r.store().Excerpt(r.store().Tasks); !errors.Is(err, ErrDamaged) {
			t.Errorf("export of a damaged record: %v", err)
		}
		testkit.Contains(t, fmt.Sprint(r.verify().Damage), id+": its log was removed")
	}
}

func TestPrunedSessionCanBeResumed(t *testing.T) {
	t.Parallel()
	r := newRecord(t)
	id := r.task("session", 3)
	late := r.open("session")
	r.prune(afterAll(), 1)
	if _, err := late.Record(command(action.Allowed, "a")); err == nil {
		t.Error("a receipt went to a log that is gone")
	}
	testkit.Must(t, late.Close())
	r.task("session", 1)
	r.intact(Tail{TaskID: id, Lines: 1})
	_, err := r.check(r.bundle(), "")
	testkit.Must(t, err)
	r.remove(r.taskPath(id))
	testkit.Contains(t, fmt.Sprint(r.verify().Damage), "its log was removed")
}

func TestPruneThatWasCutOffLeavesTheTask(t *testing.T) {
	t.Parallel()
	r := newRecord(t)
	id := r.task("session", 2)
	lines := r.lines(r.taskPath(id))
	r.prune(afterAll(), 1)
	testkit.Must(t, os.WriteFile(r.taskPath(id), nil, 0o600))
	r.intact()
	r.rewrite(r.taskPath(id), func([]string) []string { return lines })
	r.task("session", 1)
	r.intact(Tail{TaskID: id, Lines: 1})
	r.prune(afterAll(), 1)
	r.intact()
}
