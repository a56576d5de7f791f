package host

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/host/settings"
)

const recordVersion = 1

// A record tells what an installation added from what the user had already. It holds nothing of theirs.
type record struct {
	Version int                   `json:"version"`
	Options Options               `json:"options"`
	Digest  string                `json:"digest"`
	Files   map[string]fileRecord `json:"files"`
	Dirs    []string              `json:"dirs,omitzero"` // those that it made

	stored content
}

type fileRecord struct {
	Whole   bool              `json:"whole,omitzero"`
	Created bool              `json:"created,omitzero"`
	Seed    string            `json:"seed,omitzero"` // what was put in a file that was absent or blank
	Changes []settings.Change `json:"changes,omitzero"`
}

func (g *Guard) recordPath() string {
	sum := sha256.Sum256([]byte(g.dir()))
	return filepath.Join(g.Records, fmt.Sprintf("%s-%s-%x.json", g.Host.Name, g.Scope, sum[:8]))
}

// digest changes with anything that would be written.
func (g *Guard) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, g.Snippets())))
}

func (g *Guard) loadRecord() (*record, error) {
	r := &record{Version: recordVersion, Files: map[string]fileRecord{}}
	var err error
	if r.stored, err = g.load(g.recordPath()); r.stored.exists && err == nil {
		if err = json.Unmarshal([]byte(r.stored.text), r); err == nil && r.Version != recordVersion {
			err = fmt.Errorf("it has version %d", r.Version)
		}
	}
	if err != nil {
		return nil, action.WithHint(fmt.Errorf("cannot read %s: %w", g.recordPath(), err), "delete it; native rules that it lists must then be removed by hand")
	}
	return r, nil
}

func (g *Guard) saveRecord(r *record) error {
	text, err := json.Marshal(r, json.Deterministic(true))
	if next := (content{string(text), len(r.Files) > 0}); err == nil && next != r.stored && (next.exists || r.stored.exists) {
		if err = g.store(g.recordPath(), r.stored, next); err == nil {
			r.stored = next
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", g.recordPath(), err)
	}
	return nil
}

// Present reports whether the settings in g's place hold a hook of the owner, whoever put it there.
func (g *Guard) Present() bool {
	return strings.Contains(g.read(g.Host.plan(g, g.read)[0].path), g.mark())
}

// Installed returns the options of the guard that was installed in g's place, if one was.
func (g *Guard) Installed() (Options, bool, error) {
	r, err := g.loadRecord()
	if err != nil {
		return Options{}, false, err
	}
	return r.Options, r.stored.exists, nil
}
