package learn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"linde.example/linde/internal/catalog"
)

const (
	maxCommands = 5000
	maxDepth    = 8
)

// A Probe runs the program with the given arguments, and returns what it
// printed. An exit status is no error: many programs fail after showing help.
type Probe func(ctx context.Context, args ...string) (Output, error)

// Output is what a program printed.
type Output struct{ Stdout, Stderr string }

var (
	errNoCommands = errors.New("its help lists no subcommands")
	errTooDeep    = errors.New("its commands are nested too deep")
)

type walker struct {
	probe    Probe
	program  string
	cobra    bool
	progress func(done, found int)
	stop     context.CancelCauseFunc
	running  sync.WaitGroup

	mu          sync.Mutex
	done, found int
	silent      []string
}

// Walk finds the commands of a program, calling probe from many goroutines.
func Walk(ctx context.Context, program string, probe Probe, progress func(done, found int)) (*Tree, error) {
	// This comes first because it is the one probe that no cobra program takes for a command.
	out, err := probe(ctx, "__complete", "help", "")
	if err != nil {
		return nil, err
	}
	_, isCobra := parseCompletion(out.Stdout)
	if tree := selfDescribed(ctx, probe, isCobra); tree != nil {
		return tree, nil
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &walker{probe: probe, program: program, cobra: isCobra, progress: progress, stop: stop, found: 1}
	root := &Command{}
	w.visit(ctx, root, nil, nil)
	w.running.Wait()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if len(root.Commands) == 0 {
		return nil, errNoCommands
	}
	slices.Sort(w.silent)
	tree := &Tree{Method: HelpText, Root: root, Silent: w.silent}
	if isCobra {
		tree.Method = Cobra
	}
	return tree, nil
}

// selfDescribed returns the program's own account of its effects, if it gives one.
func selfDescribed(ctx context.Context, probe Probe, isCobra bool) *Tree {
	if isCobra {
		if out, err := probe(ctx, "help", catalog.HelpTopic); err == nil && strings.HasPrefix(out.Stdout, catalog.HelpHeader) {
			return &Tree{Method: OwnCatalog, Catalog: out.Stdout}
		}
	} else if out, err := probe(ctx, "--usage-spec"); err == nil {
		if root, ok := parseUsageSpec(out.Stdout); ok {
			return &Tree{Method: UsageSpec, Root: root}
		}
	}
	return nil
}

// visit fills in c and starts on its subcommands. above holds the listing of each ancestor.
func (w *walker) visit(ctx context.Context, c *Command, path, above []string) {
	help, err := w.help(ctx, path)
	listing := listingOf(help.commands)
	if listing != "" && slices.Contains(above, listing) && !strings.Contains(help.usage+" ", " "+strings.Join(path, " ")+" ") {
		help, err = page{}, errors.New("no help of its own")
	}
	c.Aliases, c.Flags, c.Commands = append(c.Aliases, help.aliases...), help.flags, help.commands
	if w.cobra && err == nil && help.mayHaveSubcommands() {
		// A program with a help command of its own, as docker has, completes less than it lists.
		if completed := w.complete(ctx, path); 2*len(completed) > len(help.commands) {
			c.Commands = completed
		}
	}
	c.Commands = withoutAliases(c.Commands)
	if c.Name == "help" {
		c.Commands = nil // a copy of the tree, in which nothing acts
	}
	if len(path) >= maxDepth && len(c.Commands) > 0 {
		w.stop(errTooDeep)
	}
	w.count(path, len(c.Commands), err)
	above = append(slices.Clip(above), listing)
	for _, child := range c.Commands {
		if ctx.Err() == nil {
			w.running.Go(func() { w.visit(ctx, child, append(slices.Clip(path), child.Name), above) })
		}
	}
}

func (w *walker) count(path []string, found int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err != nil && !slices.Contains(path, "help") {
		w.silent = append(w.silent, strings.Join(path, " "))
	}
	w.done, w.found = w.done+1, w.found+found
	if w.found > maxCommands {
		w.stop(fmt.Errorf("it has more than %d commands", maxCommands))
	}
	w.progress(w.done, w.found)
}

func (w *walker) help(ctx context.Context, path []string) (page, error) {
	// On cobra, `PATH --help` runs a command that parses its own flags.
	args := append([]string{"help"}, path...)
	if !w.cobra {
		args = append(slices.Clip(path), "--help")
	}
	out, err := w.probe(ctx, args...)
	if err != nil {
		return page{}, err
	}
	text := out.Stdout + "\n" + out.Stderr
	if len(path) == 0 && strings.Contains(text, `Use "`+w.program+` options" for a list of global`) {
		// kubectl and its kin keep the global flags on a page of their own.
		if out, err := w.probe(ctx, "options"); err == nil {
			text += "\nOptions:\n" + out.Stdout + out.Stderr
		}
	}
	return parseHelp(text, append([]string{w.program}, path...)), nil
}

// complete lists subcommands through the help command, which never calls a
// command's own completion function and so never offers an operand.
func (w *walker) complete(ctx context.Context, path []string) []*Command {
	out, err := w.probe(ctx, slices.Concat([]string{"__complete", "help"}, path, []string{""})...)
	if err != nil {
		return nil
	}
	commands, _ := parseCompletion(out.Stdout)
	return commands
}

// mayHaveSubcommands spares a leaf its second probe.
func (p page) mayHaveSubcommands() bool {
	return len(p.commands) > 0 || p.usage == "" || strings.Contains(strings.ToLower(p.usage), "command")
}

func listingOf(commands []*Command) string {
	var names strings.Builder
	for _, c := range commands {
		names.WriteString(c.Name + " ")
	}
	return names.String()
}

// withoutAliases drops the entries that only repeat another's alias.
func withoutAliases(commands []*Command) []*Command {
	aliases := map[string]bool{}
	for _, c := range commands {
		for _, alias := range c.Aliases {
			aliases[alias] = aliases[alias] || alias != c.Name
		}
	}
	return slices.DeleteFunc(commands, func(c *Command) bool { return aliases[c.Name] && len(c.Aliases) == 0 })
}

// parseCompletion reads cobra's "name<TAB>description" lines, and reports
// whether the directive that ends them was there.
func parseCompletion(text string) (commands []*Command, ok bool) {
	for line := range strings.Lines(text) {
		name, summary, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if directive, found := strings.CutPrefix(name, ":"); found {
			_, err := strconv.ParseUint(directive, 10, 8)
			return commands, err == nil
		}
		if isName(name) {
			commands = append(commands, &Command{Name: name, Summary: clip(summary)})
		}
	}
	return nil, false
}
