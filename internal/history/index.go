package history

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"sync/atomic"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/receipt"
)

const (
	// maxIndexed bounds memory. Tasks older than so many receipts are left out.
	maxIndexed = 500_000
	// publishEvery is how soon a long first reading shows what it has so far.
	publishEvery = 100 * time.Millisecond
)

// An Index keeps the record in memory, so that a search never waits for the
// disk. One goroutine calls Refresh; any may take a Snapshot.
type Index struct {
	state      string
	limit      int
	store      *receipt.Store
	ledgerSize int64
	ids        []string // oldest first
	followed   map[string]*followed
	latest     atomic.Pointer[Snapshot]
}

type followed struct {
	log  *receipt.Follower
	task *Task
}

// A Snapshot is the record at one moment. It never changes.
type Snapshot struct {
	Version int64  `json:"version"` // grows with every change
	Loading bool   `json:"loading"` // the first reading is not over
	Omitted int    `json:"omitted"` // the oldest tasks, beyond maxIndexed
	Problem string `json:"problem"` // why the record cannot be read

	tasks []*Task // the latest to act first
}

// A Task sums up one log.
type Task struct {
	ID        string         `json:"id"`
	Title     string         `json:"title"` // the command that it started, if any
	Surface   action.Surface `json:"surface"`
	Workspace string         `json:"workspace"`
	Sandbox   string         `json:"sandbox"`
	Policy    string         `json:"policy_digest"` // of its latest receipt
	First     time.Time      `json:"first"`
	Last      time.Time      `json:"last"`
	Running   bool           `json:"running"`
	Damage    string         `json:"damage"`
	Narrowed  int            `json:"narrowed"` // requests that its policy left out
	Receipts  int            `json:"receipts"`
	Blocked   int            `json:"blocked"`
	Failed    int            `json:"failed"`

	text    string // what a search looks at
	entries []entry
}

type entry struct {
	*receipt.Receipt
	text string
}

// NewIndex returns an empty Index of the receipts beneath a state folder, which need not exist yet.
func NewIndex(state string) *Index {
	x := &Index{state: state, limit: maxIndexed, ledgerSize: -1, followed: map[string]*followed{}}
	x.latest.Store(&Snapshot{Loading: true})
	return x
}

// Close releases the record.
func (x *Index) Close() {
	if x.store != nil {
		x.store.Close()
	}
}

// Snapshot returns what the latest Refresh found.
func (x *Index) Snapshot() *Snapshot { return x.latest.Load() }

// Refresh reads what was added to the record, newest task first.
func (x *Index) Refresh() {
	before := x.Snapshot()
	var next Snapshot
	changed, err := x.listTasks()
	if err != nil {
		next.Problem = err.Error()
	}
	receipts, published := 0, time.Now()
	for i, id := range slices.Backward(x.ids) {
		if receipts >= x.limit {
			next.Omitted = i + 1
			for _, old := range x.ids[:next.Omitted] {
				delete(x.followed, old)
			}
			break
		}
		task, updated := x.update(id)
		changed, receipts = changed || updated, receipts+task.Receipts
		if task.Receipts > 0 || task.Damage != "" {
			next.tasks = append(next.tasks, task)
		}
		if before.Loading && time.Since(published) > publishEvery {
			x.publish(Snapshot{Loading: true, tasks: slices.Clone(next.tasks)})
			published = time.Now()
		}
	}
	if changed || before.Loading || before.Problem != next.Problem {
		x.publish(next)
	}
}

func (x *Index) publish(s Snapshot) {
	slices.SortStableFunc(s.tasks, func(a, b *Task) int { return b.Last.Compare(a.Last) })
	s.Version = x.Snapshot().Version + 1
	x.latest.Store(&s)
}

func (x *Index) listTasks() (changed bool, err error) {
	if x.store != nil && x.store.Moved() {
		x.store.Close()
		x.store, x.ids, x.ledgerSize, changed = nil, nil, -1, true
		clear(x.followed)
	}
	if x.store == nil {
		if x.store, err = receipt.OpenStore(x.state); errors.Is(err, fs.ErrNotExist) {
			return changed, nil
		} else if err != nil {
			return changed, err
		}
	}
	size := x.store.LedgerSize()
	if size == x.ledgerSize {
		return false, nil
	}
	ids, err := x.store.Tasks()
	if err != nil && !errors.Is(err, receipt.ErrDamaged) { // damage to the ledger is for Verify to report
		return changed, err
	}
	x.ids, x.ledgerSize = ids, size
	return true, nil
}

func (x *Index) update(id string) (task *Task, changed bool) {
	f := x.followed[id]
	if f == nil {
		f = &followed{log: x.store.Follow(id), task: new(Task)}
		x.followed[id] = f
	}
	changed, damage := f.log.Update()
	running := (changed || f.task.Running) && x.store.Running(id)
	if !changed && running == f.task.Running {
		return f.task, false
	}
	task = summarize(id, f.log.Receipts(), f.task.entries)
	if task.Running = running; damage != nil {
		task.Damage = damage.Error()
	}
	f.task = task
	return task, true
}

// summarize keeps those of the earlier entries that have not changed.
func summarize(id string, receipts []*receipt.Receipt, earlier []entry) *Task {
	t := &Task{ID: id, Receipts: len(receipts), entries: make([]entry, len(receipts))}
	for i, r := range receipts {
		for len(earlier) > 0 && earlier[0].Offset < r.Offset {
			earlier = earlier[1:]
		}
		if len(earlier) > 0 && earlier[0].Receipt == r {
			t.entries[i] = earlier[0]
		} else {
			t.entries[i] = entry{r, searchText(r)}
		}
		t.count(r)
	}
	t.text = searchable(t.ID, t.Workspace)
	return t
}

func (t *Task) count(r *receipt.Receipt) {
	if t.First.IsZero() {
		t.First = r.Time
	}
	for _, when := range [...]time.Time{r.Time, r.Until} {
		if when.After(t.Last) {
			t.Last = when
		}
	}
	t.Surface, t.Policy = r.Surface, r.PolicyDigest
	if r.Launch != nil {
		t.Workspace, t.Sandbox, t.Narrowed = r.Launch.Workspace, r.Launch.Backend, len(r.Launch.Narrowed)
	}
	if r.Capability == action.Start {
		t.Title = cmp.Or(t.Title, r.Action)
	}
	switch r.Result {
	case action.Blocked:
		t.Blocked++
	case action.Failed:
		t.Failed++
	default:
	}
}
