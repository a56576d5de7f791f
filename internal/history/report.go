package history

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/receipt"
)

// Pick returns the tasks in which q finds a receipt, oldest first.
func Pick(source Source, q Query) ([]string, error) {
	r := &reading{Query: q, store: source}
	r.Last = math.MaxInt
	ids, _, err := r.tasks()
	return ids, cmp.Or(err, r.damage)
}

// WriteReport sets out an excerpt in full, for a reader who does not have linde.
func WriteReport(w io.Writer, e *receipt.Excerpt, q Query) error {
	ids, err := e.Tasks()
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Receipts of %s, exported %s.\n", display.Count(len(ids), "task"), time.Now().Format(time.RFC3339))
	if !q.Since.IsZero() {
		fmt.Fprintf(w, "Asked for: tasks that acted from %s on.\n", q.Since.Format(time.RFC3339))
	}
	if !q.Until.IsZero() {
		fmt.Fprintf(w, "Asked for: tasks that acted up to %s.\n", q.Until.Format(time.RFC3339))
	}
	for _, id := range e.Unsealed {
		fmt.Fprintf(w, "Left out, as it was still running: task %s.\n", id)
	}
	fmt.Fprint(w, "Times are the exporting machine's. To check this file: linde verify FILE --key PUBLIC-KEY-FILE\n\n")
	// Naming the results turns off the overview, which only counts routine actions.
	_, _, err = WriteText(w, e, Query{Results: []action.Result{action.Allowed, action.Failed, action.Blocked, action.Inconclusive}})
	return err
}
