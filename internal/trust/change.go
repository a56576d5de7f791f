package trust

import (
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// A Change is how one file differs between two pins.
type Change struct {
	Name  string
	How   string   // added, changed or removed
	Lines []string // the hunks of a unified diff; none if the text was not kept
}

// Holds reports whether a file is pinned.
func (p *Pin) Holds(name string) bool { return p.digests[name] != "" }

// Changes returns what differs in a later pin, by name.
func (p *Pin) Changes(now *Pin) (changes []Change) {
	names := maps.Clone(p.digests)
	maps.Copy(names, now.digests)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		change := Change{Name: name, How: "changed"}
		switch {
		case p.digests[name] == now.digests[name]:
			continue
		case !p.Holds(name):
			change.How = "added"
		case !now.Holds(name):
			change.How = "removed"
		}
		before, keptBefore := p.text(name)
		if after, kept := now.text(name); kept && keptBefore {
			const headerLines = 3
			lines := strings.Split(strings.TrimSuffix(string(diff.Diff("", []byte(before), "", []byte(after))), "\n"), "\n")
			change.Lines = lines[min(len(lines), headerLines):]
		}
		changes = append(changes, change)
	}
	return changes
}

// text returns a file's text. A file that is not pinned is empty.
func (p *Pin) text(name string) (_ string, kept bool) {
	text, kept := p.texts[p.digests[name]]
	return text, kept && !strings.Contains(text, "\x00") || !p.Holds(name)
}
