package scan

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"

	"linde.example/linde/internal/display"
)

// Print writes the report for a person.
func (r *Report) Print(to io.Writer) error {
	w := bufio.NewWriter(to)
	line := func(format string, args ...any) { fmt.Fprintln(w, display.Text(fmt.Sprintf(format, args...))) }
	line("workspace  %s", r.Workspace)
	line("origin     %s", cmp.Or(r.Origin, "none"))
	line("trust      %s", r.Trust)
	if len(r.Instructions) > 0 {
		line("")
		line("instructions, highest rank first")
	}
	for _, i := range r.Instructions {
		digest := i.Digest[:min(len(i.Digest), len("sha256:")+12)]
		if i.Rejected {
			digest = "rejected"
		}
		line("  %-12s  %-19s  %s", i.Origin, digest, i.Name)
	}
	var counts [Never]int
	for _, f := range r.Findings {
		if f.Kind == InstructionFile {
			continue
		}
		if counts[f.Level]++; counts[f.Level] == 1 {
			line("")
		}
		place := f.Path
		if f.Line > 0 {
			place += ":" + strconv.Itoa(f.Line)
		}
		line("%-7s  %s %s", f.Level, place, f.Message)
		for _, detail := range f.Details {
			line("           %s", detail)
		}
	}
	line("")
	if len(r.Skipped) > 0 {
		line("not entered: %s of untracked caches, dependencies or other worktrees, such as %s", display.Count(len(r.Skipped), "folder"), r.Skipped[0])
	}
	line("%s, %s, %s", display.Count(counts[Error], "error"), display.Count(counts[Warning], "warning"), display.Count(counts[Note], "note"))
	return w.Flush()
}
