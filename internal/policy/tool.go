package policy

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/hostname"
)

// A Tool is a program that runs beside the sandbox, with what the task never holds.
type Tool struct {
	Name           string
	Hosts          []hostname.Pattern // all that it may reach, Private included
	Private        []hostname.Pattern // these may be loopback or private, for this tool alone
	Env            []string           // names whose values come from the operator's environment
	Files          []ToolFile
	Runs           []string // names of the other programs that it may start
	ReadsWorkspace bool
	Rule           action.Rule
}

// A ToolFile is a file or folder of credentials.
type ToolFile struct {
	Path     string // absolute, as the tool looks for it
	Resolved string // without links
}

// Key names the tool in a policy, and as the Secret of its connections.
func (t Tool) Key() string { return "tools." + t.Name }

func (d *decoder) tools(table *node) {
	for _, n := range d.table(table, "tools") {
		t := Tool{Name: n.name}
		if _, err := parseProgramName(n.name); err != nil {
			d.fail(n, "tools: %v", err)
		}
		at := d.origin(n, "tools", n.name, "["+t.Key()+"]")
		t.Rule = at.rule
		for _, field := range d.table(n, t.Key()) {
			d.toolField(&t, field, t.Key()+"."+field.name)
		}
		t.Hosts = append(t.Hosts, t.Private...)
		d.layer.tools = replace(d.layer.tools, setting[Tool]{at, t})
	}
}

func (d *decoder) toolField(t *Tool, n *node, key string) {
	switch n.name {
	case "hosts":
		t.Hosts = values(d, n, key, parseNamedHost)
	case "private":
		t.Private = values(d, n, key, parseNamedHost)
	case "env":
		t.Env = values(d, n, key, parseToolVariable)
	case "files":
		t.Files = values(d, n, key, d.parseToolFile)
	case "runs":
		t.Runs = values(d, n, key, parseProgramName)
	case "workspace":
		t.ReadsWorkspace = scalar(d, n, key, unstable.String, parseToolWorkspace).value
	default:
		d.unknownField(n, key, "hosts", "private", "env", "files", "runs", "workspace")
	}
}

func parseProgramName(text string) (string, error) {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.+"
	if text == "" || len(text) > maxShownKey || strings.Trim(text, allowed) != "" || text[0] == '.' || text[0] == '-' {
		return "", fmt.Errorf("%.64q is not the name of a program on PATH", text)
	}
	return text, nil
}

func parseToolVariable(text string) (string, error) {
	if text == "PATH" || text == "HOME" {
		return "", fmt.Errorf("a tool gets a %s of its own", text)
	}
	return parseVariableName(text)
}

func parseToolWorkspace(text string) (bool, error) {
	if text != "none" && text != "read" {
		return false, fmt.Errorf("%q is not one of none, read", text)
	}
	return text == "read", nil
}

func (d *decoder) parseToolFile(text string) (file ToolFile, err error) {
	if file.Resolved, err = d.parseSecretFile(text); err != nil {
		return file, err
	}
	if d.policy.reachesOwn(file.Resolved, true) {
		return file, errors.New(reasonOwn)
	}
	if overlap(file.Resolved, d.policy.sources.Workspace) {
		return file, errors.New("it overlaps the workspace, so the repository could configure the tool; keep it elsewhere")
	}
	file.Path, err = d.policy.expand(text, filepath.Dir(d.layer.file))
	return file, err
}

func (s *settlement) tools(l *layer) {
	for _, entry := range l.tools {
		tool := entry.value
		if i := slices.IndexFunc(s.Tools, func(other Tool) bool { return other.Name == tool.Name }); i >= 0 {
			s.narrow(entry.origin, leftOut, "its name is taken; "+s.Tools[i].Rule.String())
			continue
		}
		s.Tools = append(s.Tools, tool)
		s.keep(entry.origin, "brokered")
		part := func(field, written string) origin {
			return origin{key: tool.Key() + "." + field, written: written, rule: entry.rule}
		}
		for i, host := range tool.Hosts {
			field, private := "hosts", i >= len(tool.Hosts)-len(tool.Private)
			if private {
				field = "private"
			}
			a := connectionTo(host, private)
			a.Secret = tool.Key()
			s.weigh(part(field, host.String()), a)
		}
		const alone = "for this tool alone"
		for _, name := range tool.Env {
			s.keep(part("env", name), alone)
		}
		for _, file := range tool.Files {
			s.keep(part("files", file.Path), alone)
		}
		for _, name := range tool.Runs {
			s.keep(part("runs", name), alone)
		}
		if tool.ReadsWorkspace {
			s.keep(part("workspace", "read"), "read")
		}
	}
}

// toolFor returns this layer's entry for the brokered tool that makes a connection, or nil.
func (l *layer) toolFor(a *action.Action) *setting[Tool] {
	for i := range l.tools {
		if l.tools[i].value.Key() == a.Secret {
			return &l.tools[i]
		}
	}
	return nil
}
