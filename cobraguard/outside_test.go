package cobraguard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// This program wants a login in a hook and a required flag, as real ones do.
const outsideMain = `package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"linde.example/linde/cobraguard"
)

func main() {
	root := &cobra.Command{Use: "shop", Version: "1", Run: func(*cobra.Command, []string) {}, PersistentPreRunE: func(*cobra.Command, []string) error { return errors.New("log in first") }}
	root.PersistentFlags().String("store", "", "")
	root.MarkPersistentFlagRequired("store")
	cobraguard.Attach(root)
	settle := &cobra.Command{Use: "settle", Run: func(*cobra.Command, []string) { fmt.Println("settled") }}
	cobraguard.SetEffect(settle, cobraguard.Irreversible)
	root.AddCommand(settle)
	if root.Execute() != nil {
		os.Exit(1)
	}
}
`

func TestFromAnotherModule(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	repository, err := filepath.Abs("..")
	check(err)
	// With linde's own requirements and sums, nothing has to be looked up.
	mod, err := os.ReadFile("../go.mod")
	check(err)
	sums, err := os.ReadFile("../go.sum")
	check(err)
	module := strings.Replace(string(mod), "linde.example/linde", "shop.example/shop", 1) +
		"require linde.example/linde v0.0.0\nreplace linde.example/linde => " + strconv.Quote(repository) + "\n"
	for name, text := range map[string]string{"go.mod": module, "go.sum": string(sums), "main.go": outsideMain} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	program := filepath.Join(dir, "renamed.exe")
	build := exec.Command("go", "build", "-o", program)
	build.Dir, build.Env = dir, append(os.Environ(), "GOPROXY=off", "GOWORK=off", "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, c := range []struct {
		args, command string
		status        int
		want          string
	}{
		{"settle --store a", "", 1, "cannot be undone"},
		{"settle --store a -y", "", 1, "log in first"},
		{"agent hook --host codex", "shop --store a settle -y", 2, `shop: denied: "shop settle"`},
		{"agent hook --host codex", "renamed settle", 2, "denied"},
		{"agent hook --host codex", "ls", 0, ""},
		{"agent hook --host codex", "shop --version", 0, ""},
		{"agent hook --host codex", "shop --version=false", 2, "needs approval"},
		{"agent guard --host claude-code --store a", "", 0, "Bash(shop settle:*)"},
	} {
		cmd := exec.Command(program, strings.Fields(c.args)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		cmd.Stdin = strings.NewReader(`{"tool_name":"Bash","tool_input":{"command":"` + c.command + `"}}`)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.status || !strings.Contains(string(out), c.want) {
			t.Errorf("%s %s: %s\n%s", c.args, c.command, cmd.ProcessState, out)
		}
	}
}
