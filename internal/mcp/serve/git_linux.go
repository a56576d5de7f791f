package serve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/task"
)

const (
	gitTime        = 2 * time.Minute
	defaultCommits = 20
	maxPaths       = 256
)

type (
	pathsArgs struct {
		Paths []string `json:"paths,omitempty" jsonschema:"only these files or folders"`
	}
	diffArgs struct {
		pathsArgs
		From   string `json:"from,omitempty" jsonschema:"a commit; the index if absent"`
		To     string `json:"to,omitempty" jsonschema:"a commit; the working tree if absent"`
		Staged bool   `json:"staged,omitempty" jsonschema:"show what is staged"`
		Stat   bool   `json:"stat,omitempty" jsonschema:"only count the changed lines"`
	}
	logArgs struct {
		pathsArgs
		Revision string `json:"revision,omitempty" jsonschema:"a commit or a range, such as main..HEAD"`
		Count    int    `json:"count,omitempty" jsonschema:"how many commits; 20 if absent"`
		Author   string `json:"author,omitempty"`
		Grep     string `json:"grep,omitempty" jsonschema:"a pattern in the message"`
		Since    string `json:"since,omitempty" jsonschema:"a date"`
	}
	showArgs struct {
		Revision string `json:"revision,omitempty" jsonschema:"a commit; HEAD if absent"`
		Path     string `json:"path,omitempty" jsonschema:"show this file as it was then, and not the commit"`
		Stat     bool   `json:"stat,omitempty" jsonschema:"only count the changed lines"`
	}
	blameArgs struct {
		readArgs
		Revision string `json:"revision,omitempty" jsonschema:"a commit; the working tree if absent"`
	}
)

// offerGit names every flag that git is ever given.
func (s *server) offerGit() {
	plain := []string{"--no-color", "--no-ext-diff", "--no-textconv", "--submodule=short"}
	addGit(s, "status", "Show which files have changed.", func(g *gitLine, args pathsArgs) {
		g.add("--short", "--branch")
		g.limitTo(args.Paths)
	})
	addGit(s, "diff", "Show changes between commits, the index and the working tree.", func(g *gitLine, args diffArgs) {
		g.add(plain...)
		g.addIf(args.Staged, "--cached")
		g.addIf(args.Stat, "--stat")
		g.addIf(args.From != "" || args.To != "", g.commit(args.From))
		g.addIf(args.To != "", g.commit(args.To))
		g.limitTo(args.Paths)
		g.add(s.hiddenPathspecs()...)
	})
	addGit(s, "log", "List commits.", func(g *gitLine, args logArgs) {
		g.add("--no-color", "--no-patch", "--no-show-signature", "--max-count="+strconv.Itoa(cmp.Or(max(0, args.Count), defaultCommits)))
		g.addIf(args.Author != "", "--author="+args.Author)
		g.addIf(args.Grep != "", "--grep="+args.Grep)
		g.addIf(args.Since != "", "--since="+args.Since)
		g.add(g.revision(args.Revision))
		g.limitTo(args.Paths)
	})
	addGit(s, "show", "Show a commit, or a file as it was in one.", func(g *gitLine, args showArgs) {
		g.add(plain...)
		if args.Path != "" {
			g.add(g.commit(args.Revision)+":"+g.path(args.Path), "--")
			return
		}
		g.addIf(args.Stat, "--stat")
		// Without --sparse, a pathspec would hide a commit that changes nothing else.
		g.add("--no-show-signature", "--sparse", "--full-history", g.commit(args.Revision), "--")
		g.add(s.hiddenPathspecs()...)
	})
	addGit(s, "blame", "Show the commit that last changed each line of a file.", func(g *gitLine, args blameArgs) {
		g.add("--no-textconv", fmt.Sprintf("-L%d,", max(1, args.Line)))
		if args.Lines > 0 {
			g.argv[len(g.argv)-1] += "+" + strconv.Itoa(args.Lines)
		}
		g.addIf(args.Revision != "", g.commit(args.Revision))
		g.add("--", g.path(args.Path))
	})
}

// A gitLine is a command being put together. It runs only if no argument was at fault.
type gitLine struct {
	*server
	argv  []string
	reads []action.Action
	err   error
}

func addGit[Args any](s *server, command, about string, build func(*gitLine, Args)) {
	t := tool{name: "git_" + command, about: about, gravest: action.Read, named: true}
	add(s, t, func(ctx context.Context, args Args) (reply, error) {
		g := &gitLine{server: s, argv: []string{"git", "--no-pager", "--no-optional-locks", command}}
		if build(g, args); g.err != nil {
			return reply{}, g.err
		}
		if err := s.mediator.Pass(ctx, g.reads...); err != nil {
			return reply{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, gitTime)
		defer cancel()
		return s.runToEnd(ctx, "git "+command, task.Job{Argv: g.argv, Dir: s.Workspace.Root, Effect: action.Read, Tool: target(t.name), Inert: true})
	})
}

func (g *gitLine) add(words ...string) { g.argv = append(g.argv, words...) }

func (g *gitLine) addIf(wanted bool, word string) {
	if wanted {
		g.add(word)
	}
}

// revision refuses what git could take for a flag, or for a path in a commit.
func (g *gitLine) revision(text string) string {
	if strings.HasPrefix(text, "-") || strings.Contains(text, ":") || strings.ContainsFunc(text, unicode.IsControl) {
		a := action.Action{Kind: action.Exec, Effect: action.Opaque, Target: "git " + g.argv[3]}
		forbid(&a, "has a revision that starts with a dash, or holds a colon or a control character", "a revision is never a flag or a path",
			"name a commit, such as HEAD~2, and give a file as path")
		g.reads = append(g.reads, a)
	}
	return cmp.Or(text, "HEAD")
}

// commit keeps a revision from naming a blob, whose path would not be judged.
func (g *gitLine) commit(text string) string { return g.revision(text) + "^{commit}" }

func (g *gitLine) path(asked string) string {
	a, err := g.access(action.ReadFile, asked)
	if err != nil {
		g.err = err
		return ""
	}
	g.reads = append(g.reads, a.Action)
	return a.name
}

func (g *gitLine) limitTo(paths []string) {
	if len(paths) > maxPaths {
		g.err = fmt.Errorf("at most %d paths can be named", maxPaths)
		return
	}
	g.add("--")
	for _, asked := range paths {
		g.add(":(literal)" + g.path(asked))
	}
}

// hiddenPathspecs keep denied files out of a patch, where git would show them from its own store.
func (s *server) hiddenPathspecs() (pathspecs []string) {
	root, escape := s.Workspace.Root, strings.NewReplacer(`\`, `\\`, "[", `\[`, "?", `\?`)
	for _, pattern := range slices.Concat(s.Policy.DenyPatterns(), s.Policy.Effective().Deny, s.Policy.Effective().CredentialFiles()) {
		if pattern != root && operator.Within(root, pattern) {
			spec := ":(exclude,icase,glob)" + escape.Replace(pattern[len(root)+1:])
			pathspecs = append(pathspecs, spec, spec+"/**")
		}
	}
	return pathspecs
}
