package history

import (
	"encoding/json"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/receipt"
)

// A Search picks receipts from a Snapshot. The zero Search picks them all.
type Search struct {
	Text   string // words, each of which must occur, in either case
	Result *action.Result
	Effect *action.Effect
}

// A Page is a part of a list, and the length of all of it.
type Page[T any] struct {
	Items []T `json:"items"`
	Total int `json:"total"`
}

// A Span says which part of a list is wanted.
type Span struct{ Skip, Take int }

// add counts one more item, and makes it only if it is wanted.
func (p *Page[T]) add(span Span, item func() T) {
	if p.Total >= span.Skip && len(p.Items) < span.Take {
		p.Items = append(p.Items, item())
	}
	p.Total++
}

// A Match is a task, and how many of its receipts a Search picks.
type Match struct {
	*Task
	Matches int `json:"matches"`
}

// A Row is a receipt, in the words of `linde log` and in full.
type Row struct {
	Kind    string          `json:"kind"`
	Text    string          `json:"text"`
	Figures []string        `json:"figures"`
	Receipt json.RawMessage `json:"receipt"`
}

// searchable spells text as it is shown, so that an escape can be searched for.
func searchable(parts ...string) string {
	return strings.ToLower(display.Text(strings.Join(parts, " ")))
}

func searchText(r *receipt.Receipt) string {
	parts := []string{kindName(r.Capability), describe(r), r.Why, r.ApprovalRef}
	if r.Verdict != action.Allow {
		parts = append(parts, r.Rule.String())
	}
	return searchable(parts...)
}

// each visits the receipts of t that s picks, newest first.
func (s Search) each(t *Task, words []string, visit func(*receipt.Receipt)) {
	// A word that names the task holds for all its receipts.
	words = slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(t.text, word) })
	for _, e := range slices.Backward(t.entries) {
		if (s.Result == nil || *s.Result == e.Result) && (s.Effect == nil || *s.Effect == e.Effect) &&
			!slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(e.text, word) }) {
			visit(e.Receipt)
		}
	}
}

func (s Search) words() []string {
	return slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ToLower(s.Text))))
}

// Tasks returns the tasks in which the search finds something, the latest to act first.
func (s *Snapshot) Tasks(search Search, span Span) Page[Match] {
	page, words := Page[Match]{Items: []Match{}}, search.words()
	for _, task := range s.tasks {
		matches := 0
		search.each(task, words, func(*receipt.Receipt) { matches++ })
		if matches > 0 || search == (Search{}) {
			page.add(span, func() Match { return Match{task, matches} })
		}
	}
	return page
}

// Task returns the task that has an id, or nil.
func (s *Snapshot) Task(id string) *Task {
	if i := slices.IndexFunc(s.tasks, func(t *Task) bool { return t.ID == id }); i >= 0 {
		return s.tasks[i]
	}
	return nil
}

// Timeline returns the receipts that the search picks, newest first.
func (t *Task) Timeline(search Search, span Span) Page[Row] {
	page := Page[Row]{Items: []Row{}}
	search.each(t, search.words(), func(r *receipt.Receipt) {
		page.add(span, func() Row {
			return Row{Kind: kindName(r.Capability), Text: describe(r), Figures: figures(r), Receipt: r.AppendJSON(nil)}
		})
	})
	return page
}
