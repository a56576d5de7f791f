package toolcall

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/shell"
)

// TamperRule is the rule behind what Tampering denies.
const TamperRule = "an agent does not change what guards it"

// Tampering returns a denied part for each of parts that would change a host's
// hooks or the guard's other files, or start a host without them.
func (t Translator) Tampering(parts []shell.Part) (denied []shell.Part) {
	hosts := host.All()
	controls := sync.OnceValue(func() (patterns [][]string) {
		for _, h := range hosts {
			for _, pattern := range h.Controls(t.Place.Home, t.Place.Workspace) {
				patterns = append(patterns, names(pattern))
			}
		}
		for _, own := range t.Own {
			patterns = append(patterns, names(own))
		}
		return patterns
	})
	for _, p := range parts {
		if argv := p.Action.Command.Argv; len(argv) > 0 {
			for _, h := range hosts {
				if how := h.Unhooks(catalog.ProgramName(argv[0]), argv[1:], p.Env, t.Place.Home); how != "" {
					p.Action.Why, p.Action.Settled = "could run "+h.Title+" without its hooks, by "+how, Denial(TamperRule, "leave that out, or run it yourself")
					denied = append(denied, p)
				}
			}
		}
		for _, file := range p.Files {
			if file.Role != catalog.Reads && t.touches(controls(), p, file) {
				name := strings.ReplaceAll(file.Path, catalog.Unknown, "?")
				denied = append(denied, shell.Part{Source: p.Source, Action: action.Action{
					Kind: action.WriteFile, Effect: action.Write, Target: name, Resolved: name,
					Why: "holds hooks or rules, or can switch them off", Settled: Denial(TamperRule, "edit it yourself"),
				}})
				break
			}
		}
	}
	return denied
}

// Uproots reports whether a part takes away all that is beneath one of its files.
func Uproots(p shell.Part, file catalog.File) bool {
	return file.Role == catalog.Destroys || file.Role == catalog.Removes || runs(p, "mv")
}

func runs(p shell.Part, programs ...string) bool {
	words := p.Action.Command.Words
	return len(words) > 0 && slices.Contains(programs, words[0])
}

func (t Translator) touches(controls [][]string, p shell.Part, file catalog.File) bool {
	targets := [][]string{names(file.Path)}
	uproots := Uproots(p, file)
	if t.Place.Resolve != nil && !uproots && filepath.IsAbs(file.Path) {
		targets = append(targets, names(operator.Follow(file.Path)))
	}
	fills := uproots || runs(p, "cp", "ln", "rsync", "chmod", "chown")
	for _, target := range targets {
		for _, control := range controls {
			if control[0] == "" {
				// It is at or beneath the control, or is its folder, or is further above.
				if above := len(control) - len(target); agree(target, control) && (above <= 0 || above == 1 && fills && !t.isOwn(control) || uproots) {
					return true
				}
				continue
			}
			for i, name := range target {
				if above := len(control) - len(target[i:]); name == control[0] && agree(target[i:], control) && (above <= 0 || fills) {
					return true
				}
			}
		}
	}
	return false
}

// isOwn tells the guard's other files from a host's, whose folder is the host's alone.
func (t Translator) isOwn(control []string) bool {
	return slices.ContainsFunc(t.Own, func(own string) bool { return slices.Equal(control, names(own)) })
}

// names cuts a path into names, in lower case because some disks ignore it. The first of an absolute one is "".
func names(file string) []string {
	return strings.Split(strings.ToLower(strings.TrimSuffix(filepath.ToSlash(file[len(filepath.VolumeName(file)):]), "/")), "/")
}

// agree reports whether two paths are the same as far as the shorter goes. Either may hold patterns.
func agree(target, control []string) bool {
	for i := range min(len(target), len(control)) {
		if target[i] == control[i] {
			continue
		}
		// As in a shell, a pattern does not match a leading dot.
		covers, _ := path.Match(target[i], control[i])
		covered, _ := path.Match(control[i], target[i])
		if !covered && (!covers || strings.HasPrefix(control[i], ".") && !strings.HasPrefix(target[i], ".")) {
			return false
		}
	}
	return true
}
