package agent

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/hostname"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/secret"
)

// What a key is good for, beneath an API's versioned base URL: the model, and
// not the files, batches, connectors and billing on the same host.
var (
	anthropicScope = []string{"POST /messages", "POST /messages/count_tokens", "GET /models/**"}
	openAIScope    = []string{"POST /responses", "GET /responses", "POST /responses/compact", "POST /chat/completions", "GET /models/**"}
	geminiScope    = []string{
		"POST /models/*:generateContent", "POST /models/*:streamGenerateContent", "POST /models/*:countTokens",
		"POST /models/*:batchEmbedContents", "GET /models/**",
	}
)

// An endpoint is where a model is served.
type endpoint struct {
	url    string // as the host is to be given it
	path   string
	host   hostname.Pattern
	chosen bool
}

// endpoint returns the base URL that the operator chose, or else the standard one.
func (l *Launch) endpoint(chosen, standard string) endpoint {
	u, err := url.Parse(strings.TrimSpace(cmp.Or(chosen, standard)))
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.User != nil || u.RawQuery != "" {
		l.fail(errBaseURL())
		return endpoint{}
	}
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	if u.Scheme == "http" && u.Hostname() == "127.0.0.1" {
		u.Host = net.JoinHostPort("localhost", port) // the name by which egress knows it
	}
	e := endpoint{url: u.String(), path: strings.TrimSuffix(u.EscapedPath(), "/"), chosen: chosen != ""}
	if e.host, err = hostname.ParsePattern(net.JoinHostPort(u.Hostname(), port)); err != nil || strings.Contains(u.Host+e.path, "*") {
		l.fail(errBaseURL())
	}
	return e
}

func errBaseURL() error {
	return action.WithHint(errors.New("its model's base URL cannot be used"), "write it as https://HOST/PATH, with no user and no query")
}

// admit opens the way to an endpoint.
func (l *Launch) admit(e endpoint) {
	hosts := &l.Standard
	if e.chosen {
		hosts = &l.Chosen
	}
	if !slices.Contains(*hosts, e.host) {
		*hosts = append(*hosts, e.host)
	}
}

func beneath(path string, scope []string) (entries []string) {
	for _, entry := range scope {
		entries = append(entries, strings.Replace(entry, " /", " "+path+"/", 1))
	}
	return entries
}

// key admits an endpoint, and returns the task token that stands for its API key.
func (l *Launch) key(e endpoint, from secret.Source, scope []string, model secret.Model) string {
	l.admit(e)
	token := secret.NewToken()
	l.Secrets = append(l.Secrets, secret.Spec{
		Name: l.Host.Name, From: from, Env: from.Env, Token: token, Hosts: []hostname.Pattern{e.host},
		Scope: beneath(e.path, scope), Rule: l.rule(), Model: &model,
	})
	return token
}

func (l *Launch) rule() action.Rule {
	return action.Rule{Layer: policy.Default, Text: "the credential of " + l.Host.Title + " is good only for its model"}
}

// variable returns the first of the operator's variables that is set, as a source.
func variable(names ...string) (secret.Source, bool) {
	for _, name := range names {
		if strings.TrimSpace(os.Getenv(name)) != "" {
			return secret.Source{Env: name}, true
		}
	}
	return secret.Source{}, false
}

// A subscription is a host's own way of signing in.
type subscription struct {
	endpoint      string // of tokens: a host and a path
	hosts         []string
	scope         []string
	model         secret.Model
	login, logout []string // the host's arguments for each, if it has any
	file          string   // in HOME, where the host keeps its tokens
	content       func(*secret.Account) *node
}

// subscribe has linde keep the host's login, and gives the host placeholders.
func (l *Launch) subscribe(s subscription) {
	login := &secret.Login{File: l.loginFile(), Endpoint: s.endpoint}
	login.Again = "to sign in anew, delete " + login.File
	if s.login != nil {
		login.Replace = l.runs(s.login...)
		login.Again = "to sign in anew, run `linde run -- " + l.Host.Programs[0] + " " + strings.Join(s.login, " ") + "`"
		if l.runs(s.logout...) && len(l.Argv) == 1+len(s.logout) {
			if err := os.Remove(login.File); !errors.Is(err, fs.ErrNotExist) {
				l.fail(err)
			}
		}
	}
	spec := secret.Spec{Name: l.Host.Name, Scope: s.scope, Rule: l.rule(), Model: &s.model}
	s.model.Login = login
	for _, name := range s.hosts {
		e := l.endpoint("", "https://"+name)
		l.admit(e)
		spec.Hosts = append(spec.Hosts, e.host)
	}
	l.Secrets = append(l.Secrets, spec)
	account, err := login.Account()
	l.fail(err)
	l.State = append(l.State, State{s.file, func([]byte) []byte {
		if account == nil {
			return nil
		}
		return []byte(s.content(account).json())
	}})
}

func (l *Launch) loginFile() string {
	return filepath.Join(l.Dirs.State, "logins", l.Host.Name+".json")
}

// forget removes whatever login an earlier task left in a file of the private HOME.
func (l *Launch) forget(file string) {
	l.State = append(l.State, State{file, func([]byte) []byte { return nil }})
}
