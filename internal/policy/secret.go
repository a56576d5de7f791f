package policy

import (
	"errors"
	"path/filepath"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/hostname"
	"linde.example/linde/internal/request"
)

// A Secret is a credential that the sandbox uses through a task token.
type Secret struct {
	Name  string
	From  SecretSource
	Env   string // the variable that holds the token inside
	Hosts []hostname.Pattern
	Scope []string      // such as "GET /repos/acme/**"; never empty
	TTL   time.Duration // zero: as long as the task
	Rule  action.Rule
}

// A SecretSource says where the real value is. Exactly one field is set.
type SecretSource struct {
	Env     string
	File    string // absolute, without links
	Command []string
}

func (d *decoder) secrets(table *node) {
	for _, n := range d.table(table, "secrets") {
		key := "secrets." + n.name
		at := d.origin(n, "secrets", n.name, "["+key+"]")
		s := Secret{Name: n.name, Rule: at.rule}
		for _, field := range d.table(n, key) {
			d.secretField(&s, field, key+"."+field.name)
		}
		switch {
		case n.byName["from"] == nil:
			d.fail(n, `%s needs from, such as { env = "API_TOKEN" }`, key)
		case s.Env == "" && s.From.Env == "":
			d.fail(n, "%s needs env, the variable that holds the task's token", key)
		case len(s.Hosts) == 0:
			d.fail(n, "%s needs hosts, the only places where the token is good", key)
		case len(s.Scope) == 0:
			d.fail(n, `%s needs scope, all that the token is good for, such as ["GET /repos/acme/**"]`, key)
		case s.Env == "":
			s.Env = s.From.Env
		}
		d.layer.secrets = replace(d.layer.secrets, setting[Secret]{at, s})
	}
}

func (d *decoder) secretField(s *Secret, n *node, key string) {
	switch n.name {
	case "from":
		if sources := d.table(n, key); len(sources) == 1 {
			s.From = d.secretSource(sources[0], key+"."+sources[0].name)
		} else {
			d.fail(n, "%s takes exactly one of env, file and command", key)
		}
	case "env":
		s.Env = scalar(d, n, key, unstable.String, parseVariableName).value
	case "hosts":
		s.Hosts = values(d, n, key, parseNamedHost)
	case "scope":
		s.Scope = values(d, n, key, parseScope)
	case "ttl":
		s.TTL = scalar(d, n, key, unstable.String, parseDuration).value
	default:
		d.unknownField(n, key, "from", "env", "hosts", "scope", "ttl")
	}
}

func (d *decoder) secretSource(n *node, key string) (from SecretSource) {
	switch {
	case n.name == "env":
		from.Env = scalar(d, n, key, unstable.String, parseVariableName).value
	case n.name == "file":
		from.File = scalar(d, n, key, unstable.String, d.parseSecretFile).value
	case n.name == "command" && n.kind == unstable.String:
		from.Command = []string{"/bin/sh", "-c", scalar(d, n, key, unstable.String, parseText).value}
	case n.name == "command":
		if from.Command = values(d, n, key, parseText); len(from.Command) == 0 {
			d.fail(n, "%s is empty", key)
		}
	default:
		d.unknownField(n, key, "env", "file", "command")
	}
	return from
}

// parseSecretFile starts a relative path at the policy file, not at the workspace.
func (d *decoder) parseSecretFile(text string) (string, error) {
	path, err := d.policy.expand(text, filepath.Dir(d.layer.file))
	if err != nil {
		return "", err
	}
	resolved, steered := d.policy.resolve(path)
	if steered {
		return "", errors.New(reasonSteered)
	}
	return resolved, nil
}

func (d *decoder) unknownField(n *node, key string, fields ...string) {
	d.fail(n, "unknown key %q; did you mean %q?", key, nearest(n.name[:min(len(n.name), maxShownKey)], fields))
}

func values[T any](d *decoder, n *node, key string, parse func(string) (T, error)) (values []T) {
	var l *list[T]
	extend(d, &l, n, key, parse)
	for _, entry := range l.all() {
		values = append(values, entry.value)
	}
	return values
}

func parseScope(text string) (string, error) {
	_, err := request.ParseScope(text)
	return text, err
}

func parseText(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", errors.New("it is empty")
	}
	return text, nil
}
