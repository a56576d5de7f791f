package proxy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"linde.example/linde/internal/action"
)

const pinsVersion = "1"

// pins are the definitions that a server's tools had at first use, or that the
// operator accepted since. They are kept whole, in mcp/NAME.json of the state
// folder, as {"version": 1, "tools": [DEFINITION, …]}.
type pins struct {
	file  string
	exist bool
	tools map[string]value
}

func readPins(state, server string) (*pins, error) {
	p := &pins{file: filepath.Join(state, "mcp", server+".json")}
	return p, p.read()
}

func (p *pins) read() error {
	p.tools = map[string]value{}
	text, err := os.ReadFile(p.file)
	if p.exist = !errors.Is(err, fs.ErrNotExist); !p.exist {
		return nil
	}
	stored, damage := parse(text, 3)
	if err = cmp.Or(err, damage); err == nil && (!stored.get("version").is(pinsVersion) || stored.get("tools").kind() != '[') {
		err = errors.New("it is not of version " + pinsVersion)
	}
	if err != nil {
		return action.WithHint(fmt.Errorf("cannot read the pinned tools in %s: %w", p.file, err), "remove that file to pin them afresh")
	}
	for _, definition := range stored.get("tools").members {
		p.tools[definition.get("name").text()] = definition
	}
	return nil
}

// add reads the file again first, as another proxy may serve the same name.
func (p *pins) add(definitions map[string]value) error {
	next := pins{file: p.file}
	if err := next.read(); err != nil {
		return err
	}
	all := maps.Clone(p.tools)
	maps.Copy(all, next.tools)
	maps.Copy(all, definitions)
	var list []value
	for _, name := range slices.Sorted(maps.Keys(all)) {
		list = append(list, all[name])
	}
	if err := p.write(object(literal(pinsVersion).as("version"), array(list...).as("tools")).raw); err != nil {
		return fmt.Errorf("cannot pin the tools: %w", err)
	}
	p.tools = all
	return nil
}

func (p *pins) write(text []byte) error {
	if err := os.MkdirAll(filepath.Dir(p.file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(p.file), ".draft-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(append(text, '\n'))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), p.file)
}
