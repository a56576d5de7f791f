package policy

import (
	"fmt"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
)

func TestRepositoryRulesAreNotEachWeighedAgainstAll(t *testing.T) {
	f := newFixture(t)
	var text strings.Builder
	text.WriteString("[commands]\n")
	for _, key := range []string{"deny", "ask"} {
		text.WriteString(key + " = [")
		for i := range maxEntries {
			fmt.Fprintf(&text, "'tool verb%d',", i)
		}
		text.WriteString("]\n")
	}
	p := f.load(texts{repository: text.String()})
	if narrowed := len(p.Narrowed()); narrowed != maxCrossChecks {
		t.Errorf("%d rules were weighed", narrowed)
	}
	if last := command(action.Write, fmt.Sprint("tool verb", maxEntries-1)); p.Judge(last).Verdict != action.Deny {
		t.Error("the last rule does not hold")
	}
}
