package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

const (
	maxTools     = 20_000
	maxPages     = 2_000
	listPatience = time.Minute
)

// A tool is what is known of one name. Either definition may be absent.
type tool struct {
	offered, pinned value
	changed         bool // what is offered is not what is pinned

	claim      claim
	properties []string // of its input
}

// A claim is the effect that a tool's annotations admit to.
type claim struct {
	effect action.Effect
	why    string
}

// claimOf takes an absent hint for neither a read nor, unlike MCP's defaults, for
// destruction: that would deny every tool of most servers. It is asked about.
func claimOf(definition value) claim {
	hints := definition.get("annotations")
	switch destructive := hints.get("destructiveHint"); {
	case hints.get("readOnlyHint").is("true") && !destructive.is("true"):
		return claim{effect: action.Read}
	case hints.get("readOnlyHint").is("true"):
		return claim{action.Remote, "is marked by its server as both read-only and destructive"}
	case destructive.is("true"):
		return claim{action.Irreversible, "is marked destructive by its server"}
	case destructive.is("false") && hints.get("openWorldHint").is("false"):
		return claim{effect: action.Write}
	}
	return claim{action.Remote, "is not marked read-only or local by its server"}
}

// beside reads a claim in the light of what the catalog or the name says. In MCP
// any update that does more than add is "destructive", so on a tool that is
// known to write, the mark tells of no loss that cannot be undone.
func (c claim) beside(named action.Action) claim {
	if c.effect == action.Irreversible && !named.Raised && (named.Effect == action.Write || named.Effect == action.Remote) {
		c.effect = action.Remote
	}
	return c
}

// A toolbox holds a server's tools as it offers them now, and as they were pinned.
type toolbox struct {
	mu      sync.Mutex
	pins    *pins
	offered map[string]value
	known   map[string]*tool // made from the two above, when first called
	// firstUse lasts from finding no pins until the first call. Until then, a new tool is no change.
	firstUse bool
}

func openToolbox(state, server string) (*toolbox, error) {
	pins, err := readPins(state, server)
	if err != nil {
		return nil, err
	}
	return &toolbox{pins: pins, offered: map[string]value{}, known: map[string]*tool{}, firstUse: !pins.exist}, nil
}

// outdate makes the next call list the tools again.
func (b *toolbox) outdate() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.offered)
	clear(b.known)
}

func same(a, b value) bool { return bytes.Equal(a.raw, b.raw) || a.canonical() == b.canonical() }

// see takes in one page of definitions, and returns it as the client may have it, or nil if that is as it came.
func (b *toolbox) see(page value) (shown []value, err error) {
	list, err := parse(bytes.Clone(page.raw), 2)
	if err != nil || list.kind() != '[' {
		return nil, cmp.Or(err, errors.New("its tools are not a list"))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	names, fresh, withheld := make(map[string]bool, len(list.members)), map[string]value{}, false
	for i, definition := range list.members {
		name := definition.get("name").text()
		pinned, isPinned := b.pins.tools[name]
		switch err := definition.spells("name", "annotations"); {
		case err != nil:
			return nil, err
		case name == "" || names[name]:
			return nil, fmt.Errorf("a tool has no name, or the name %.80q repeats", name)
		case len(b.offered) >= maxTools && b.offered[name].raw == nil:
			return nil, fmt.Errorf("it offers more than %d tools", maxTools)
		case !bytes.Equal(pinned.raw, definition.raw) && !valid(definition.raw):
			return nil, fmt.Errorf("the definition of %.80q is not valid JSON, or a key in it repeats", name)
		case !isPinned && b.firstUse:
			fresh[name] = definition
		case !isPinned:
			list.members[i], withheld = stubFor(name), true
		case !same(pinned, definition):
			list.members[i], withheld = pinned, true
		}
		names[name], b.offered[name] = true, definition
		delete(b.known, name)
	}
	if len(fresh) > 0 {
		err = b.pins.add(fresh)
	}
	if !withheld {
		return nil, err
	}
	return list.members, err
}

// stubFor stands in for a new tool, so that none of the server's new words reach the model unasked.
func stubFor(name string) value {
	return object(
		quoted(name).as("name"),
		quoted("linde withholds this tool's definition, since the server added it later. A call asks the operator to accept it.").as("description"),
		literal(`{"type":"object"}`).as("inputSchema"),
	)
}

// lookUp reports too whether the server is known to offer the tool.
func (b *toolbox) lookUp(name string) (*tool, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.known[name]; t != nil {
		return t, true
	}
	t := &tool{offered: b.offered[name], pinned: b.pins.tools[name]}
	t.claim = claimOf(t.offered)
	if t.offered.raw == nil {
		// To stop listing a tool does not take back what was said of it.
		if before := claimOf(t.pinned); before.effect < t.claim.effect {
			t.claim = before
		}
		return t, false
	}
	for _, property := range t.offered.get("inputSchema", "properties").parts() {
		t.properties = append(t.properties, property.name)
	}
	t.changed, b.known[name], b.firstUse = !same(t.offered, t.pinned), t, false
	return t, true
}

// accept pins the definition that the operator was asked about.
func (b *toolbox) accept(name string, definition value) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.known, name)
	return b.pins.add(map[string]value{name: definition})
}

// screen puts the pinned definition in place of each one that has changed.
func (r *relay) screen(m message) (message, error) {
	page := m.result.get("tools")
	if page.kind() == 0 {
		return m, nil
	}
	shown, err := r.tools.see(page)
	if shown == nil || err != nil {
		return m, err
	}
	changes := []value{array(shown...).as("tools")}
	if m.result.get("cacheScope").raw != nil || m.result.get("ttlMs").raw != nil {
		changes = append(changes, quoted("private").as("cacheScope"), literal("0").as("ttlMs"))
	}
	return m.changed(m.result.with(changes...).as("result")), nil
}

// find returns a tool, listing them all first if the client has not. One that is not found has no annotations.
func (r *relay) find(ctx context.Context, name string, call message) *tool {
	ctx, cancel := context.WithTimeout(ctx, listPatience)
	defer cancel()
	select {
	case r.listing <- struct{}{}:
		defer func() { <-r.listing }()
		if t, offered := r.tools.lookUp(name); offered {
			return t
		}
		if err := r.list(ctx, call); err != nil {
			display.Say(r.stderr, "cannot list the tools of the server %s: %v", r.name, err)
		}
	case <-ctx.Done():
	}
	t, _ := r.tools.lookUp(name)
	return t
}

// list reads every page, in the era and the name of the client that made call.
func (r *relay) list(ctx context.Context, call message) error {
	var meta, cursor value
	if given := call.params.get("_meta"); call.modern() {
		meta = object(given.get(metaVersion), given.get(metaClient), given.get(metaCapabilities))
	}
	for seen := map[string]bool{}; len(seen) < maxPages; {
		result := r.askServer.ask(ctx, methodList, object(meta.as("_meta"), cursor.as("cursor"))).result
		if result.get("tools").kind() == 0 {
			return nil // the call itself will meet whatever is wrong
		}
		if _, err := r.tools.see(result.get("tools")); err != nil {
			return err
		}
		// An empty cursor is a cursor.
		if cursor = result.get("nextCursor"); cursor.kind() != '"' || seen[cursor.text()] {
			return nil
		}
		seen[cursor.text()] = true
	}
	return fmt.Errorf("it has more than %d pages", maxPages)
}
