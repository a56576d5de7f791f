package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/mediator"
	"linde.example/linde/internal/workspace"
)

const (
	maxPattern   = 4096
	maxGlob      = 256
	maxLineShown = 400
)

type (
	listArgs struct {
		Path string `json:"path,omitempty" jsonschema:"a folder, from the workspace's root"`
		Glob string `json:"glob,omitempty" jsonschema:"take the files at any depth that match, such as *.go or src/**/test_*.py"`
	}
	searchArgs struct {
		listArgs
		Pattern string `json:"pattern" jsonschema:"a regular expression (RE2) for one line; (?i) ignores case"`
	}
)

func (s *server) offerSearch() {
	const skips = " It does not enter .git, node_modules and the like, unless path names them."
	add(s, tool{name: "file_list", about: "List a folder, or find files by name." + skips, gravest: action.Read}, s.list)
	add(s, tool{name: "file_search", about: "Find the lines that match a pattern, in a folder or a file." + skips, gravest: action.Read}, s.search)
}

// A walk visits what a client may read beneath one path. It follows no link.
type walk struct {
	*server
	ctx   context.Context
	top   *access
	glob  string // empty for any
	deep  bool
	visit func(folder *workspace.Dir, name string, kind fs.FileMode)

	found   strings.Builder
	skipped int // entries that could not be read
}

func (s *server) list(ctx context.Context, args listArgs) (reply, error) {
	w := &walk{server: s, ctx: ctx, glob: args.Glob, deep: args.Glob != ""}
	w.visit = func(_ *workspace.Dir, name string, kind fs.FileMode) {
		if w.found.WriteString(display.Text(name)); kind.IsDir() {
			w.found.WriteByte('/')
		}
		w.found.WriteByte('\n')
	}
	return w.run(args.Path)
}

func (s *server) search(ctx context.Context, args searchArgs) (reply, error) {
	if len(args.Pattern) > maxPattern {
		return reply{}, fmt.Errorf("the pattern is longer than %d bytes", maxPattern)
	}
	pattern, err := regexp.Compile(args.Pattern)
	if err != nil {
		return reply{}, err
	}
	literal, _ := pattern.LiteralPrefix()
	w := &walk{server: s, ctx: ctx, glob: args.Glob, deep: true}
	w.visit = func(folder *workspace.Dir, name string, kind fs.FileMode) {
		if !kind.IsRegular() {
			return
		}
		content, err := folder.ReadFile(path.Base(name))
		if err != nil {
			w.skipped++
		}
		if !bytes.Contains(content, []byte(literal)) || isBinary(content) {
			return
		}
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
			number++
			if line = bytes.TrimRight(line, "\r\n"); !w.full() && pattern.Match(line) {
				fmt.Fprintf(&w.found, "%s:%d:%s\n", display.Text(name), number, line[:min(len(line), maxLineShown)])
			}
		}
	}
	return w.run(args.Path)
}

func (w *walk) full() bool { return w.found.Len() >= maxContent }

func (w *walk) run(asked string) (r reply, err error) {
	if len(w.glob) > maxGlob || strings.Count(w.glob, "{") > 4 || !doublestar.ValidatePattern(w.glob) {
		return r, fmt.Errorf("%.60q is not a glob, or is too intricate", w.glob)
	}
	if w.top, err = w.access(action.ReadFile, asked); err != nil {
		return r, err
	}
	err = w.inFolder(w.ctx, w.top, func(parent *workspace.Dir, base string) error {
		folder, err := parent.Sub(base)
		if errors.Is(err, syscall.ENOTDIR) {
			w.visit(parent, w.top.name, 0)
			return nil
		} else if err != nil {
			return err
		}
		return errors.Join(w.enter(folder, w.top.name), w.ctx.Err())
	})
	r = reply{source: w.top.name, content: w.found.String()}
	if w.full() {
		r.note = said("there is more; narrow the path or the glob")
	}
	if w.skipped > 0 {
		r.note += said("left out %s: unreadable, or %v", display.Count(w.skipped, "path"), workspace.ErrTooLarge)
	}
	return r, err
}

// enter closes folder.
func (w *walk) enter(folder *workspace.Dir, dir string) error {
	defer folder.Close()
	entries, err := folder.Entries()
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case w.full() || w.ctx.Err() != nil:
			return nil
		case !w.shows(name):
		case !w.deep, !entry.IsDir() && w.matches(name):
			w.visit(folder, name, entry.Type())
		case entry.IsDir() && entry.Name() != ".git" && !workspace.IsDependencyFolder(entry.Name()):
			if sub, err := folder.Sub(entry.Name()); err != nil || w.enter(sub, name) != nil {
				w.skipped++
			}
		}
	}
	return err
}

// shows leaves out what policy would refuse. The top's receipt, and its approval if it needed one, stands for the rest.
func (w *walk) shows(name string) bool {
	full := w.Workspace.Root + "/" + name
	read := action.Action{Kind: action.ReadFile, Effect: action.Read, Target: full, Resolved: full}
	return !w.top.masks.cover(full) && mediator.Check(w.Policy, read).Verdict != action.Deny
}

func (w *walk) matches(name string) bool {
	if !strings.Contains(w.glob, "/") {
		return w.glob == "" || doublestar.MatchUnvalidated(w.glob, path.Base(name))
	}
	return doublestar.MatchUnvalidated(w.glob, name) || doublestar.MatchUnvalidated(w.glob, strings.TrimPrefix(name, w.top.name+"/"))
}
