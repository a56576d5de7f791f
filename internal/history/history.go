// Package history picks receipts from the record and sets them out for a reader.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/receipt"
)

// A Query picks receipts. The zero Query picks them all.
type Query struct {
	Task         string // an id, or enough of its start; or Newest
	Results      []action.Result
	Since, Until time.Time
	Last         int // only so many of the newest tasks that have a match
}

// Newest stands for the task that began last.
const Newest = "last"

func (q Query) matches(r *receipt.Receipt) bool {
	return (len(q.Results) == 0 || slices.Contains(q.Results, r.Result)) &&
		(!r.Time.Before(q.Since) || !r.Until.Before(q.Since)) &&
		(q.Until.IsZero() || !r.Time.After(q.Until))
}

// A Source has receipts: a whole record, or the part of it that is being exported.
type Source interface {
	Tasks() ([]string, error)
	Read(id string, visit func(*receipt.Receipt) error) error
	Running(id string) bool
}

// A reading goes on past damage, and reports the first that it met at the end.
type reading struct {
	Query
	store  Source
	damage error
}

func (r *reading) tolerate(err error) error {
	if errors.Is(err, receipt.ErrDamaged) {
		r.damage, err = cmp.Or(r.damage, action.WithHint(err, "run `linde verify`")), nil
	}
	return err
}

// tasks returns the tasks to show, oldest first, and how many older ones it did not look at.
func (r *reading) tasks() (ids []string, earlier int, err error) {
	ids, err = r.store.Tasks()
	if err := r.tolerate(err); err != nil {
		return nil, 0, err
	}
	if r.Task != "" {
		ids, err = pick(ids, r.Task)
		return ids, 0, err
	}
	if r.Last == 0 {
		return ids, 0, nil
	}
	var chosen []string
	found := errors.New("found")
	for earlier = len(ids); earlier > 0 && len(chosen) < r.Last; earlier-- {
		err := r.each(ids[earlier-1], func(*receipt.Receipt) error { return found })
		if errors.Is(err, found) {
			chosen = append(chosen, ids[earlier-1])
		} else if err != nil {
			return nil, 0, err
		}
	}
	slices.Reverse(chosen)
	return chosen, earlier, nil
}

func pick(ids []string, name string) ([]string, error) {
	if name == Newest {
		return ids[max(0, len(ids)-1):], nil
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, name) })
	switch len(ids) {
	case 0:
		return nil, action.WithHint(fmt.Errorf("no task's id starts with %q", name), "`linde log` lists the newest tasks")
	case 1:
		return ids, nil
	default:
		return nil, action.WithHint(fmt.Errorf("the ids of %d tasks start with %q", len(ids), name), "give more of the id")
	}
}

func (r *reading) each(id string, visit func(*receipt.Receipt) error) error {
	return r.tolerate(r.store.Read(id, func(folded *receipt.Receipt) error {
		if !r.matches(folded) {
			return nil
		}
		return visit(folded)
	}))
}

// WriteJSON writes each receipt that q picks on a line of its own.
func WriteJSON(w io.Writer, store *receipt.Store, q Query) error {
	r := &reading{Query: q, store: store}
	ids, _, err := r.tasks()
	if err != nil {
		return err
	}
	var line []byte
	for _, id := range ids {
		err := r.each(id, func(folded *receipt.Receipt) error {
			line = folded.AppendJSON(line[:0])
			_, err := w.Write(line)
			return err
		})
		if err != nil {
			return err
		}
	}
	return r.damage
}

// ParseTime reads an age such as "90m" or "7d", or a date or time in now's zone.
// A date, a minute or a second is a span, whose first and last moments are returned.
func ParseTime(text string, now time.Time) (first, last time.Time, err error) {
	if days, ok := strings.CutSuffix(text, "d"); ok {
		if n, err := strconv.ParseUint(days, 10, 16); err == nil {
			first = now.AddDate(0, 0, -int(n))
			return first, first, nil
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), now.Add(-age), nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, now.Location()); err == nil {
		return day, day.AddDate(0, 0, 1).Add(-1), nil
	}
	full := strings.Replace(text, " ", "T", 1)
	if !strings.Contains(full, "T") {
		full = now.Format(time.DateOnly) + "T" + full
	}
	for _, form := range []struct {
		layout string
		span   time.Duration
	}{{time.RFC3339, time.Second}, {"2006-01-02T15:04:05", time.Second}, {"2006-01-02T15:04", time.Minute}} {
		if first, err := time.ParseInLocation(form.layout, full, now.Location()); err == nil {
			if first.Nanosecond() != 0 {
				return first, first, nil
			}
			return first, first.Add(form.span - 1), nil
		}
	}
	return first, last, errors.New(`want an age (90m, 7d), a time of day (14:30), a date (2027-01-31), or "2027-01-31 14:30"`)
}
