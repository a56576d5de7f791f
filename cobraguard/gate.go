package cobraguard

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

// A gate stands before whichever command of a tree is run. It goes in the
// command's Args, which cobra calls before any hook and no subcommand can shadow.
type gate struct {
	root *cobra.Command
	undo []func()
}

// arm runs once cobra has found the command and parsed its flags.
func (g *gate) arm() {
	g.disarm()
	walk(g.root, func(cmd *cobra.Command) {
		if cmd.CalledAs() == "" || isCobras(cmd) {
			return
		}
		validate, run := cmd.Args, cmd.RunE
		g.undo = append(g.undo, func() { cmd.Args, cmd.RunE = validate, run })
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if validate != nil {
				if err := validate(cmd, args); err != nil {
					return err
				}
			}
			return admit(running(cmd, args))
		}
		if run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				if err := run(cmd, args); !errors.Is(err, ErrDryRun) {
					return err
				}
				return nil
			}
		}
	})
}

func (g *gate) disarm() {
	for _, undo := range g.undo {
		undo()
	}
	g.undo = nil
}

func admit(in invocation) error {
	cmd := in.cmd
	if in.on(dryRunFlag) && !honoursDryRun(cmd) || in.unparsed("--"+dryRunFlag) {
		return refuse(cmd, fmt.Errorf("%q cannot honour --dry-run here, so it did not run", cmd.CommandPath()))
	}
	previewing.Store(nil)
	if in.previews() && usesTransport(cmd) {
		previewing.Store(cmd)
	}
	agreed := in.on(yesFlag) || cmd.DisableFlagParsing && in.unparsed("-y", "--"+yesFlag)
	if agreed || isOwn(cmd) || in.effect() != action.Irreversible {
		return nil
	}
	return confirm(in)
}

func confirm(in invocation) error {
	cmd := in.cmd
	what := display.Text(strings.Join(append([]string{cmd.CommandPath()}, in.Args...), " "))
	stdin, ok := cmd.InOrStdin().(*os.File)
	if !ok || !term.IsTerminal(int(stdin.Fd())) {
		return refuse(cmd, fmt.Errorf(`"%s" cannot be undone, and there is no terminal to confirm it on; run it in one, or give --yes`, what))
	}
	fmt.Fprintf(cmd.ErrOrStderr(), `"%s" cannot be undone. Go on? [y/N] `, what)
	var answer string
	if _, err := fmt.Fscanln(stdin, &answer); err != nil || !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
		return refuse(cmd, errors.New("not confirmed, so nothing was done"))
	}
	return nil
}

// refuse keeps cobra from burying the reason under the usage text.
func refuse(cmd *cobra.Command, err error) error {
	cmd.SilenceUsage = true
	return err
}
