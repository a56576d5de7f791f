package host

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"linde.example/linde/internal/host/settings"
)

// An Outcome is what became of one file.
type Outcome struct {
	Path     string
	Changed  bool
	Yielded  []string // settings that kept the user's value
	Err      error    // why the file was left alone
	Addition string   // with Err: what to merge by hand
}

// Install puts the guard in the host's settings, in place of the owner's earlier
// one. If that is the same and intact, nothing changes.
func (g *Guard) Install() ([]Outcome, error) {
	r, err := g.loadRecord()
	if err != nil {
		return nil, err
	}
	// Plan against the files as they are without the earlier guard, unless it stays.
	renew := r.Digest != g.digest()
	base := func(path string) (content, error) {
		c, err := g.load(path)
		if err != nil || !renew {
			return c, err
		}
		return g.undo(path, c, r.Files[path])
	}
	files := g.Host.plan(g, func(path string) string {
		c, _ := base(path)
		return c.text
	})
	var outcomes []Outcome
	r.Options = g.Options
	for _, f := range g.withRecorded(files, r) {
		o := Outcome{Path: f.path}
		earlier, recorded := r.Files[f.path]
		before, _ := g.load(f.path)
		after, err := base(f.path)
		next := earlier
		if renew {
			next = fileRecord{}
		}
		if err == nil {
			after, o.Yielded, err = g.merge(f, after, &next)
		}
		if r.Files[f.path] = next; !next.Whole && len(next.Changes) == 0 {
			delete(r.Files, f.path)
		}
		if o.Changed = err == nil && after != before; o.Changed {
			// The record comes first, so that nothing is ever added that cannot be removed.
			r.Dirs = append(r.Dirs, missingDirs(f.path)...)
			if err := g.saveRecord(r); err != nil {
				return outcomes, err
			}
			err = g.store(f.path, before, after)
		}
		if err != nil {
			o.Changed, o.Err, o.Addition = false, err, f.snippet()
			if r.Files[f.path] = earlier; !recorded {
				delete(r.Files, f.path)
			}
		}
		if o.Changed || o.Addition != "" || o.Err == nil && f.snippet() != "" || o.Err != nil && recorded {
			outcomes = append(outcomes, o)
		}
	}
	if r.Digest = g.digest(); renew && slices.ContainsFunc(outcomes, func(o Outcome) bool { return o.Err != nil && len(r.Files[o.Path].Changes) > 0 }) {
		r.Digest = "" // part of the earlier guard is still there
	}
	return outcomes, g.saveRecord(r)
}

// withRecorded adds the files that only an earlier guard needed.
func (g *Guard) withRecorded(files []file, r *record) []file {
	for _, path := range slices.Sorted(maps.Keys(r.Files)) {
		if !slices.ContainsFunc(files, func(f file) bool { return f.path == path }) {
			files = append(files, file{path: path})
		}
	}
	return files
}

// merge returns c with what f adds, and notes that in r.
func (g *Guard) merge(f file, c content, r *fileRecord) (_ content, yielded []string, err error) {
	if f.whole != "" {
		if c.exists && !g.owns(c) {
			return c, nil, fmt.Errorf("it was not written by %s", g.Owner)
		}
		r.Whole = true
		return content{f.whole, true}, nil, nil
	}
	text, seed := c.text, ""
	if blank(text) {
		seed = f.seed
		text += seed
	}
	var changes []settings.Change
	for _, e := range f.edits {
		result, err := f.format.Apply(text, e)
		if err != nil {
			return c, nil, err
		}
		text, changes, yielded = result.Text, append(changes, result.Changes...), append(yielded, result.Yielded...)
	}
	if f.check != nil {
		if err := f.check(text); err != nil {
			return c, nil, err
		}
	}
	if text == c.text+seed {
		return c, yielded, nil
	}
	if blank(c.text) {
		r.Created, r.Seed, r.Changes = !c.exists, seed, nil
	}
	r.Changes = append(slices.Clip(r.Changes), changes...)
	return content{text, true}, yielded, nil
}

func blank(text string) bool { return strings.Trim(text, "\ufeff \t\r\n") == "" }

func (g *Guard) owns(c content) bool {
	first, _, _ := strings.Cut(c.text, "\n")
	return strings.Contains(first, g.bannerText())
}

// undo returns c without what r lists.
func (g *Guard) undo(path string, c content, r fileRecord) (_ content, err error) {
	if r.Whole && g.owns(c) {
		return content{}, nil
	}
	if blank(c.text) {
		return c, nil
	}
	var format settings.Format = settings.JSON{}
	if filepath.Ext(path) == ".toml" {
		format = settings.TOML{}
	}
	for _, change := range slices.Backward(r.Changes) {
		if c.text, err = format.Undo(c.text, change); err != nil {
			return c, err
		}
	}
	if rest := strings.TrimSuffix(c.text, r.Seed); blank(rest) {
		return content{rest, !r.Created || rest != ""}, nil
	}
	return c, nil
}

// Remove takes out what Install added and has not been changed since. Without a
// record, as when another person installed it, that is the hooks and the owner's own files.
func (g *Guard) Remove() ([]Outcome, error) {
	r, err := g.loadRecord()
	if err != nil {
		return nil, err
	}
	var outcomes []Outcome
	for _, f := range g.withRecorded(g.Host.plan(g, g.read), r) {
		added, recorded := r.Files[f.path]
		added.Whole = f.format == nil && len(added.Changes) == 0
		for _, e := range f.edits {
			if e.Mark != "" && strings.Contains(g.read(f.path), e.Mark) {
				added.Changes = append([]settings.Change{{Edit: e}}, added.Changes...)
			}
		}
		before, err := g.load(f.path)
		after := before
		if err == nil {
			after, err = g.undo(f.path, before, added)
		}
		if err == nil && after != before {
			err = g.store(f.path, before, after)
		}
		if err == nil {
			delete(r.Files, f.path)
		}
		if err != nil && recorded || after != before {
			outcomes = append(outcomes, Outcome{Path: f.path, Changed: err == nil, Err: err})
		}
	}
	r.Digest = ""
	if err := g.saveRecord(r); err != nil {
		return outcomes, err
	}
	slices.Sort(r.Dirs)
	for _, dir := range slices.Backward(r.Dirs) {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // only if it is empty
		}
	}
	return outcomes, nil
}

// Current returns an error unless the settings hold all that Install would put there.
func (g *Guard) Current() error {
	r, err := g.loadRecord()
	if err != nil {
		return err
	}
	for _, f := range g.Host.plan(g, g.read) {
		if f.snippet() == "" {
			continue
		}
		before, err := g.load(f.path)
		after := before
		if err == nil {
			after, _, err = g.merge(f, before, &fileRecord{})
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.path, err)
		}
		if after != before {
			return fmt.Errorf("%s lacks part of it", f.path)
		}
	}
	if r.stored.exists && r.Digest != g.digest() {
		return errors.New("it has rules that are no longer wanted")
	}
	return nil
}
