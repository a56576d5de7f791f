package task

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/control"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/egress"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/sandbox"
)

const (
	// noticeDelay is how long a server listens before it is mentioned. A test's is gone by then.
	noticeDelay = 2 * time.Second
	// controlDelay spares the briefest tasks the cost of a control socket.
	controlDelay = 10 * time.Millisecond
)

// ports are the ways into a task.
type ports struct {
	*task
	bridge *egress.Bridge

	mu        sync.Mutex
	listened  map[uint16]bool
	published []control.Port
	mention   *time.Timer // for the one notice that a task gives
}

func (t *task) publishPorts(bridge *egress.Bridge) (*ports, error) {
	p := &ports{task: t, bridge: bridge, listened: map[uint16]bool{}}
	t.spec.OnListen = p.onListen
	for _, text := range t.Publish {
		port, err := control.ParsePort(text)
		if err != nil {
			return nil, fmt.Errorf("--publish: %w", err)
		}
		t.whenBuilt = append(t.whenBuilt, func() error { return p.publish(port) })
	}
	t.serveControl(p.handle)
	return p, nil
}

// serveControl opens the task's control socket soon after the command starts.
func (t *task) serveControl(handle control.Handler) {
	var serving sync.WaitGroup
	serve := func() {
		select {
		case <-time.After(controlDelay):
		case <-t.ctx.Done():
			return
		}
		stop, err := control.Listen(t.session.Dirs.State, t.mediator.TaskID(), handle)
		if err != nil {
			display.Say(os.Stderr, "`linde publish` will not reach this task: %v", err)
			return
		}
		<-t.ctx.Done()
		stop()
	}
	t.whenBuilt = append(t.whenBuilt, func() error { serving.Go(serve); return nil })
	t.whenEnded = append(t.whenEnded, serving.Wait)
}

func (p *ports) handle(request control.Request) (control.Status, error) {
	if request.Publish != nil {
		if err := p.publish(*request.Publish); err != nil {
			return control.Status{}, err
		}
	}
	unpublished := p.unpublished()
	p.mu.Lock()
	defer p.mu.Unlock()
	return control.Status{Task: p.mediator.TaskID(), Workspace: p.session.Workspace.Root, Ports: slices.Concat(p.published, unpublished)}, nil
}

func (p *ports) publish(port control.Port) error {
	p.mu.Lock()
	done := slices.Contains(p.published, port)
	p.mu.Unlock()
	if done {
		return nil
	}
	permit, err := p.mediator.Decide(p.ctx, action.Action{
		Kind: action.Publish, Effect: action.Write, Port: port.Inside,
		Target: fmt.Sprintf("port %d", port.Inside), Resolved: fmt.Sprintf("127.0.0.1:%d", port.Host),
	})
	if err != nil {
		return err
	}
	if err := p.bridge.Publish(port.Host, port.Inside); err != nil {
		_ = permit.Done(receipt.Outcome{Result: action.Failed, Detail: err.Error()})
		return action.WithHint(fmt.Errorf("cannot publish port %d: %w", port.Inside, err),
			fmt.Sprintf("choose another port of the host, as HOST_PORT:%d", port.Inside))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.published = append(p.published, port)
	return permit.Done(receipt.Outcome{Result: action.Allowed})
}

func (p *ports) onListen(c *sandbox.Call) {
	defer c.Continue()
	fd, err := c.Descriptor(c.Argument(0))
	if err != nil {
		return
	}
	defer unix.Close(fd)
	port, ok := egress.ListeningPort(fd)
	if !ok {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.listened[port] = true
	if p.mention == nil && p.spec.Backend == sandbox.Namespaces && term.IsTerminal(int(os.Stderr.Fd())) {
		p.mention = time.AfterFunc(noticeDelay, p.notice)
	}
}

func (p *ports) everListened(port uint16) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.listened[port]
}

// unpublished returns the ports on which something listens that the host cannot reach.
func (p *ports) unpublished() (found []control.Port) {
	p.mu.Lock()
	listened, published := slices.Sorted(maps.Keys(p.listened)), slices.Clone(p.published)
	p.mu.Unlock()
	for _, port := range listened {
		if !slices.ContainsFunc(published, func(q control.Port) bool { return q.Inside == port }) && p.bridge.Listens(port) {
			found = append(found, control.Port{Inside: port})
		}
	}
	return found
}

// notice tells the operator of a server, at a moment when a line of text spoils nothing.
func (p *ports) notice() {
	if p.ctx.Err() != nil {
		return
	}
	terminal := p.box.Terminal()
	busy := terminal != nil && !terminal.InLineMode()
	var found []control.Port
	if !busy {
		found = p.unpublished()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case busy:
		p.mention.Reset(noticeDelay)
	case len(found) == 0:
		p.mention = nil
	default:
		var line strings.Builder
		display.Say(&line, "port %d is open only inside; to reach it, run `linde publish %[1]d` in another terminal", found[0].Inside)
		// The operator's terminal may be raw, for the relay.
		fmt.Fprint(os.Stderr, strings.ReplaceAll(line.String(), "\n", "\r\n"))
	}
}
