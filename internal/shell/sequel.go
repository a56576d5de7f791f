package shell

import (
	"path"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
)

type move struct{ from, to string }

// completes judges a loss that takes two commands, each of which alone is milder.
func (in *interp) completes(name string, result catalog.Result, w world) {
	command := result.Action.Command
	for _, file := range result.Files {
		if file.Role != catalog.Removes && file.Role != catalog.Destroys || !in.spend(len(in.moves)) {
			continue
		}
		for _, m := range in.moves {
			if m.to == file.Path || file.Role == catalog.Destroys && strings.HasPrefix(m.to, strings.TrimSuffix(file.Path, "/*")+"/") {
				in.file(action.RemoveFile, file.Role, m.from, w)
			}
		}
	}
	switch name {
	case "mv":
		if n := len(command.Operands); n > 1 && in.site == catalog.Here {
			in.noteMoves(command.Operands[:n-1], command.Operands[n-1], w)
		}
	case "terraform", "tofu", "terragrunt":
		if plan, saved := flag(result, "--out"); saved && (hasFlag(result, "-destroy") || hasFlag(result, "--destroy")) {
			in.teardowns = append(in.teardowns, path.Base(plan))
		}
		if slices.Contains(command.Words, "apply") && len(command.Operands) > 0 && slices.Contains(in.teardowns, path.Base(command.Operands[0])) {
			in.note(name+" apply", action.Irreversible, "applies a plan that destroys the infrastructure")
		}
	}
}

func (in *interp) noteMoves(sources []string, destination string, w world) {
	// A destination such as $(mktemp -d) is a sample, which later commands spell alike.
	_, to := in.place().Judge(catalog.Call{Dir: plain(w.dir)}, catalog.Reads, destination)
	for _, source := range sources {
		if !catalog.Known(source + to.Path) {
			continue
		}
		from := w.abs(source)
		// Moving a file away takes it out of the folder that it was moved into.
		in.spend(len(in.moves))
		in.moves = slices.DeleteFunc(in.moves, func(m move) bool { return m.to == from })
		if len(sources) > 1 || in.isDir(w.abs(destination)) {
			in.moves = append(in.moves, move{from, path.Join(to.Path, path.Base(source))})
		} else {
			in.moves = append(in.moves, move{from, to.Path})
		}
	}
}
