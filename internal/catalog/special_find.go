package catalog

import (
	"path"
	"slices"
	"strings"
)

// maxFindPatterns bounds the roots times the names of one search.
const maxFindPatterns = 256

// maxFindText bounds the text of an -exec times the patterns that it is repeated for.
const maxFindText = 64 << 10

// A search is what find's tests say of the paths that reach an action.
type search struct {
	roots    []string
	names    []string // of the branch being read
	printed  []string // of the branches before it; "*" for one with no name
	harmless bool     // only empty files or links
	rootOnly bool
}

func (s *search) patterns(names []string) (patterns []string) {
	if len(names) == 0 {
		names = []string{"*"}
	}
	if s.rootOnly {
		return s.roots
	}
	if len(s.roots)*len(names) > maxFindPatterns {
		return []string{Unknown}
	}
	for _, root := range s.roots {
		for _, name := range names {
			patterns = append(patterns, bounded(root)+"/**/"+bounded(name))
		}
	}
	return patterns
}

// maxFindActions bounds the actions of one search, each of which is judged for every pattern.
const maxFindActions = 16

func find(l *line) {
	var s search
	args := l.call.Argv[1:]
	for len(args) > 0 && oneOf(args[0], "-H -L -P -E -X -x -s -O* --") {
		args = args[1:]
	}
	for len(args) > 0 && !oneOf(args[0], "-* ( !") {
		s.roots, args = append(s.roots, args[0]), args[1:]
	}
	if s.roots == nil {
		s.roots = []string{"."}
	}
	for _, root := range s.roots {
		l.use(Reads, root)
	}
	depth, negatedAt, actions, plain := 0, -1, 0, true
	for i := 0; i < len(args); i++ {
		arg, value := args[i], ""
		if i+1 < len(args) {
			value = args[i+1]
		}
		negated := negatedAt >= 0
		switch arg {
		case "!", "-not":
			if !negated {
				negatedAt = depth
			}
			continue
		case "(":
			depth++
		case ")":
			depth--
		case "-o", "-or", ",":
			if depth == 0 {
				if args[max(0, i-1)] != "-prune" {
					s.endBranch()
				}
				s.names, s.harmless = nil, false
			}
		case "-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex":
			if i++; !negated {
				s.names = append(s.names, findName(arg, value))
			}
		case "-empty":
			s.harmless = s.harmless || !negated && depth == 0
		case "-type", "-xtype":
			i++
			s.harmless = s.harmless || value == "l" && !negated && depth == 0
		case "-maxdepth":
			i++
			s.rootOnly = value == "0"
		case "-printf":
			i, plain = i+1, false
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			i++
			l.use(Replaces, value)
		case "-delete", "-exec", "-execdir", "-ok", "-okdir":
			if actions++; actions > maxFindActions {
				l.raise(unknownText("an action"))
				return
			}
			if arg == "-delete" {
				l.findDelete(&s)
			} else {
				i += l.findExec(&s, args[i+1:], strings.HasSuffix(arg, "dir"))
			}
		}
		if depth <= negatedAt {
			negatedAt = -1
		}
	}
	if plain && actions == 0 {
		s.endBranch()
		l.result.Prints = s.patterns(s.printed)
	}
}

func (s *search) endBranch() {
	if s.printed = append(s.printed, s.names...); len(s.names) == 0 {
		s.printed = append(s.printed, "*")
	}
}

// findName turns the value of a test into a pattern for the end of a path.
func findName(test, value string) string {
	if !strings.HasSuffix(test, "regex") {
		return strings.TrimPrefix(strings.TrimPrefix(value, "./"), "*/")
	}
	if extension := path.Ext(strings.TrimSuffix(value, "$")); isName(strings.TrimPrefix(extension, "."), "") {
		return "*" + extension
	}
	return Unknown
}

func (l *line) findDelete(s *search) {
	if l.raise(write); !s.harmless {
		for _, pattern := range s.patterns(s.names) {
			l.use(Removes, pattern)
		}
	}
}

// findExec records the command of one -exec, and returns how many words it took.
func (l *line) findExec(s *search, args []string, inOwnFolder bool) int {
	end := 0
	for end < len(args) && args[end] != ";" && (args[end] != "+" || end == 0 || args[end-1] != "{}") {
		end++
	}
	patterns := s.patterns(s.names)
	if text := strings.Join(args[:end], " "); len(patterns)*len(text) > maxFindText || strings.Count(text, "{}") > maxFindPatterns {
		patterns = []string{Unknown}
	}
	for _, pattern := range patterns {
		if s.harmless {
			pattern = path.Dir(pattern) + "/empty.tmp"
		}
		argv := slices.Clone(args[:end])
		if inOwnFolder {
			pattern = l.place.locate(l.call, pattern, false)
		}
		for i := range argv {
			argv[i] = strings.ReplaceAll(argv[i], "{}", pattern)
		}
		if l.run(argv); inOwnFolder && end > 0 {
			l.result.Runs[len(l.result.Runs)-1].Dir, _, _ = strings.Cut(pattern, "/**/")
		}
	}
	return end + 1
}

// fd is find with the pattern first and its command after -x.
func fd(l *line) {
	s := search{roots: l.operands[min(1, len(l.operands)):]}
	if len(s.roots) == 0 {
		s.roots = []string{"."}
	}
	for _, extension := range l.values("--extension") {
		s.names = append(s.names, "*."+extension)
	}
	if len(l.operands) > 0 && s.names == nil {
		name := strings.NewReplacer(`\.`, ".", "^", "", "$", "").Replace(l.operands[0])
		if s.names = []string{name}; name == "" || name == "." {
			s.names = nil
		}
	}
	g := l.last("--exec", "--exec-batch")
	if g == nil {
		l.result.Prints = s.patterns(s.names)
		return
	}
	argv := g.rest
	if !slices.ContainsFunc(argv, func(word string) bool { return strings.Contains(word, "{") }) {
		argv = append(slices.DeleteFunc(slices.Clone(argv), func(word string) bool { return word == ";" }), "{}")
	}
	l.result.Runs = nil
	l.findExec(&s, argv, false)
}
