package history

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/testkit"
)

var everything = Span{Take: 1000}

func indexOf(t *testing.T, state string) *Index {
	x := NewIndex(state)
	t.Cleanup(x.Close)
	x.Refresh()
	return x
}

func TestIndexFollowsAGrowingLog(t *testing.T) {
	t.Parallel()
	state := t.TempDir()
	x := indexOf(t, state)
	log, err := receipt.Open(state, receipt.Task{Surface: action.Run})
	testkit.Must(t, err)
	store, err := receipt.OpenStore(state)
	testkit.Must(t, err)
	defer store.Close()
	sameAsRead := func() {
		t.Helper()
		x.Refresh()
		var want strings.Builder
		testkit.Must(t, WriteJSON(&want, store, Query{}))
		got := ""
		for _, row := range x.Snapshot().Task(log.ID()).Timeline(Search{}, everything).Items {
			got = string(row.Receipt) + got
		}
		if got != want.String() {
			t.Fatalf("the index has\n%s\nbut the log has\n%s", got, want.String())
		}
	}
	var open []*receipt.Entry
	for _, words := range []string{"a", "b", "a", "c", "a"} {
		entry, err := log.Record(exec(words, action.Inconclusive))
		testkit.Must(t, err)
		open = append(open, entry)
		sameAsRead()
	}
	for i, entry := range open {
		testkit.Must(t, entry.Done(receipt.Outcome{Result: []action.Result{action.Allowed, action.Failed}[i/3]}))
		sameAsRead()
	}
	running := x.Snapshot().Task(log.ID()).Running
	testkit.Must(t, log.Close())
	sameAsRead()
	before := x.Snapshot()
	if x.Refresh(); !running || before.Task(log.ID()).Running || x.Snapshot() != before {
		t.Error("want a task that runs, then ends, then changes no more")
	}
}

func TestSearch(t *testing.T) {
	t.Parallel()
	store, ids := sample(t)
	s := indexOf(t, filepath.Dir(store.Path())).Snapshot()
	for _, c := range []struct {
		search          Search
		tasks, receipts int // the receipts are the first task's
	}{
		{Search{}, 3, maxRoutine + 8},
		{Search{Text: " PUSH  git "}, 1, 3},
		{Search{Text: `\x1b policy.toml:3 history`}, 1, 3},
		{Search{Text: "/src/app make"}, 3, 1},
		{Search{Text: ids[1]}, 1, 0},
		{Search{Text: "192.0.2.1"}, 1, 1},
		{Search{Text: "push cc1x"}, 0, 0},
		{Search{Result: new(action.Failed)}, 3, 1},
		{Search{Result: new(action.Blocked), Effect: new(action.Read)}, 0, 0},
	} {
		tasks, receipts := s.Tasks(c.search, everything).Total, s.Task(ids[0]).Timeline(c.search, everything).Total
		if tasks != c.tasks || receipts != c.receipts {
			t.Errorf("%+v found %d tasks and %d receipts", c.search, tasks, receipts)
		}
	}
	if page := s.Tasks(Search{}, Span{Skip: 1, Take: 1}); page.Total != 3 || len(page.Items) != 1 || page.Items[0].ID != ids[1] {
		t.Errorf("the second page is %+v", page)
	}
}

func TestIndexShowsDamageAndItsLimit(t *testing.T) {
	t.Parallel()
	store, ids := sample(t)
	x := NewIndex(filepath.Dir(store.Path()))
	defer x.Close()
	x.limit = 2
	x.Refresh()
	if s := x.Snapshot(); s.Omitted != 1 || s.Task(ids[0]) != nil {
		t.Errorf("left out %d tasks", s.Omitted)
	}
	testkit.Must(t, os.Remove(filepath.Join(store.Path(), "tasks", ids[2]+".jsonl")))
	x.Refresh()
	testkit.Contains(t, x.Snapshot().Task(ids[2]).Damage, "damaged")
}
