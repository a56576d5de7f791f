package host

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"linde.example/linde/internal/host/settings"
	"linde.example/linde/internal/operator"
)

// SwitchedOff returns an error if a setting keeps the host from running the installed hook in this project.
func (g *Guard) SwitchedOff() error {
	if why := g.Host.offHere(g, g.read); why != "" {
		return errors.New(why)
	}
	return nil
}

// SelfTest runs the hook as the host would, with a call that must pass and one
// that must be blocked. It runs g's own command, never one read from a file.
func (g *Guard) SelfTest(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*hostTimeout)
	defer cancel()
	hooks, argv := g.Host.plan(g, g.read)[0], g.Command
	if len(hooks.edits) > 0 {
		group := settings.JSON{}.Items(hooks.edits[0].Items[0].Value, "hooks")[0].Value
		argv = append([]string{"sh", "-c"}, texts([]byte(settings.JSON{}.Get(group, "command")))...)
	}
	run := func(tool string) (status int, output string) {
		cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
		cmd.Dir, cmd.Stdin = g.Project, strings.NewReader(`{"tool_name":"`+tool+`"}`)
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil {
			return -1, err.Error()
		}
		first, _, _ := strings.Cut(string(out), "\n")
		return cmd.ProcessState.ExitCode(), first
	}
	if status, output := run("Harmless"); status != 0 || output != "" {
		return fmt.Errorf("the hook did not let a harmless call pass: %s", output)
	}
	if status, output := run(probeTool); status != ExitBlock || !strings.Contains(output, ErrProbe.Error()) {
		return fmt.Errorf("the hook did not block as it should (exit status %d): %s", status, output)
	}
	if g.Host.Name == CodexName && g.Scope != Managed {
		return g.checkCodexHash(ctx, hooks)
	}
	return nil
}

// checkCodexHash has Codex, if it is installed, work out the hash that it trusts a
// hook by, since the formula is no promise of its makers. It gets a HOME of its own.
func (g *Guard) checkCodexHash(ctx context.Context, hooks file) error {
	program, err := exec.LookPath("codex")
	if err != nil || operator.Within(g.Project, operator.Resolve(program)) {
		return nil
	}
	home, err := os.MkdirTemp("", g.Owner+"-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	if err := os.WriteFile(filepath.Join(home, "hooks.json"), []byte(hooks.snippet()), 0o600); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, "-c", "features.plugins=false", "-c", "analytics.enabled=false", "app-server")
	cmd.Dir, cmd.Env = home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CODEX_HOME=" + home}
	stdin, err1 := cmd.StdinPipe()
	stdout, err2 := cmd.StdoutPipe()
	if err := cmp.Or(err1, err2, cmd.Start()); err != nil {
		return fmt.Errorf("cannot ask Codex whether it trusts the hook: %w", err)
	}
	defer cmd.Wait() //nolint:errcheck // the answer is all that matters
	defer stdin.Close()
	defer context.AfterFunc(ctx, func() { stdout.Close() })()
	fmt.Fprintf(stdin, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":%s,"version":"1"}}}`+"\n", settings.Quote(g.Owner))
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		switch (settings.JSON{}).Get(lines.Text(), "id") {
		case "1":
			fmt.Fprintf(stdin, `{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}`+"\n", settings.Quote(home))
		case "2":
			if _, hash := codexHash(hooks.edits[0]); strings.Contains(lines.Text(), hash) {
				return nil
			}
			return errors.New("this version of Codex does not trust the hook yet; start codex and trust it when asked")
		}
	}
	return nil // a launcher that needs the real HOME, such as a version manager's, gives no answer
}
