// Package proxy puts the mediator in front of another MCP server. Start at Run.
//
// It is a relay, not a client joined to a server: both ends negotiate their own
// revision of the protocol, and a message goes on as the bytes that came, with
// whatever fields linde does not know. The relay decides tools/call and
// tasks/update, checks each list of tools against the pinned one, and labels the
// server's questions. It does not look into resources, prompts or results.
package proxy

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/task"
)

const maxServerName = 64

// Options say which server to guard. Either Argv or URL is set.
type Options struct {
	session.Options
	Name      string
	Argv      []string
	URL       string
	BearerEnv string // the variable that holds the URL's token
}

// Run serves one client on stdin and stdout, and returns linde's exit status.
func Run(o Options) (int, error) {
	if err := checkName(o.Name); err != nil {
		return task.StatusCannotStart, err
	}
	o.Anywhere = true // hosts start their servers in HOME, or in /
	if o.URL != "" {
		return runRemote(o)
	}
	return task.Run(task.Options{Options: o.Options, Argv: o.Argv, Attendant: &attendant{name: o.Name}})
}

// checkName keeps a name fit for a file, and for the first half of a rule.
func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	if name == "" || len(name) > maxServerName || strings.Trim(name, allowed) != "" || name[0] == '.' || name[0] == '-' {
		return action.WithHint(fmt.Errorf("%.80q cannot be a server's name", name),
			fmt.Sprintf("give --name up to %d letters, digits, _, - and ., as in --name notes", maxServerName))
	}
	return nil
}

// An attendant relays to a server that runs as a task.
type attendant struct {
	name  string
	relay atomic.Pointer[relay]
}

func (a *attendant) Attend(link task.Link) error {
	r, err := newRelay(a.name, link.Session, link.Mediator, os.Stdout, os.Stderr)
	if err != nil {
		return err
	}
	r.server = stdio{link.Input}
	a.relay.Store(r)
	go func() {
		r.readClient(os.Stdin)
		_ = link.Input.Close()
		r.awaitAnswers()
		select {
		case <-r.ctx.Done():
		case <-time.After(exitPatience):
			link.Kill()
		}
	}()
	r.readServer(link.Output)
	r.end(errors.New("the server " + a.name + " ended before it answered"))
	return nil
}

func (a *attendant) Covers(exec action.Action) bool {
	r := a.relay.Load()
	return r != nil && r.covers(exec)
}

type stdio struct{ io.Writer }

func (s stdio) send(m message) error { return write(s.Writer, m) }

// awaitAnswers lets the server finish what a client asked before it stopped writing.
func (r *relay) awaitAnswers() {
	awaitLastAnswers(func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, e := range r.open {
			if e.method != methodListen {
				return true
			}
		}
		return false
	})
}

func awaitLastAnswers(busy func() bool) {
	for end := time.Now().Add(lastAnswers); busy() && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
}
