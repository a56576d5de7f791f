package learn

import (
	"strings"
	"testing"

	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/testkit"
)

// Each text is in the layout of its framework; want is commands, then aliases, then flags.
var helpPages = []struct{ framework, path, text, want string }{
	{"cobra", "acme users rm", `Remove users. To keep them,
--force is not enough.

Usage:
  acme users rm NAME [flags]

Aliases:
  rm, remove

Examples:
  acme users rm ann  # for good
  --wrapped example

Flags:
  -f, --force           do not ask
      --limit int       at most this many, or with
                        --all every one
      --color string[="auto"]   when

Global Flags:
  -o, --output string   format
`, "; rm remove; -f|--force --limit= --color=? -o|--output="},
	{"kubectl", "acme get", "Options:\n    -A, --all=false:\n\tIf true, all.\n\n    -l, --selector='':\n\t--not-a-flag here\n", "; ; -A|--all -l|--selector="},
	{"docker", "acme volume rm", "Usage:  acme volume rm\n\nAliases:\n  acme volume rm, acme volume remove, acme rmv\n", "; rm remove; "},
	{"gh", "acme", "CORE COMMANDS\n  auth:   Log in\n\nHELP TOPICS\n  exit-codes:  Codes\n", "auth; ; "},
	{"argparse", "acme", `usage: acme [-h] [-n N]
            {list,remove,rm} ...

positional arguments:
  {list,remove,rm}
    list            show things, and
                    more
    remove (rm)     delete things

options:
  -h, --help        show this help message and exit
  -n N, --count N   how many
`, "list remove|rm rm; ; -h|--help -n|--count="},
	{"argparse operands", "acme paint", "usage: acme paint {red,blue} file\n\npositional arguments:\n  {red,blue}\n  file  where\n", "; ; "},
	{"argparse metavar", "acme", "usage: acme COMMAND ...\n\npositional arguments:\n  COMMAND\n    sync  copy\n", "sync; ; "},
	{"click", "acme", "Usage: acme [OPTIONS] COMMAND\n\nOptions:\n  --shout / --no-shout  Loudly.\n  --mode [a|b]  Which.\n\nCommands:\n  init  Start.\n  drop  End.\n",
		"init drop; ; --shout|--no-shout --mode="},
	{"typer", "acme", "╭─ Options ──╮\n│ --name  TEXT  Who │\n╰───╯\n╭─ Commands ─╮\n│ hello   Greet │\n╰───╯\n", "hello; ; --name="},
	{"clap", "acme", "\x1b[1mCommands:\x1b[0m\n  build, b  Compile\n  remove    Delete [aliases: rm, del]\n\nOptions:\n  -v, --verbose...\n          Say more\n      --color[=<WHEN>]\n      --jobs <N>\n",
		"build|b remove|rm|del; ; -v|--verbose --color=? --jobs="},
	{"commander", "acme", "Options:\r\n  --env [name]  which\r\n\r\nCommands:\r\n  db:drop|db:rm [options] <name>  drop it\r\n  help [command]  help\r\n", "db:drop|db:rm help; ; --env="},
	{"yargs", "acme kv", "STORAGE\n  acme kv put <key>  Write\n\nOptions:\n  -e, --env  Which  [string]\n      --json  As JSON  [boolean]\n", "put; ; -e|--env= --json"},
	{"go flag", "acme", "Usage: acme <command>\n\nThe commands are:\n\n\tsync   copy\n\nOptions:\n  -dir string\n    \twhere\n  -var 'a=b'   set\n", "sync; ; -dir= -var="},
	{"az", "acme", "Subgroups:\n    disk     : Manage disks.\n\nCommands:\n    delete : Delete one.\n", "disk delete; ; "},
	{"manual page", "acme", "C\bCO\bOM\bMMANDS\n     list\n        List them.\n", "list; ; "},
	{"prose", "acme", "Commands:\n  See the manual for more of them.\n  ../../etc  no\n  --x  no\n", "; ; --x"},
}

func (p page) String() string {
	var commands, flags []string
	for _, c := range p.commands {
		commands = append(commands, strings.Join(append([]string{c.Name}, c.Aliases...), "|"))
	}
	for _, f := range p.flags {
		flags = append(flags, strings.Join(f.Names, "|")+[]string{"", "=", "=?"}[f.Value])
	}
	return strings.Join(commands, " ") + "; " + strings.Join(p.aliases, " ") + "; " + strings.Join(flags, " ")
}

func TestHelpLayouts(t *testing.T) {
	for _, c := range helpPages {
		if got := parseHelp(c.text, strings.Fields(c.path)).String(); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.framework, got, c.want)
		}
	}
}

// mustBeStorable checks that whatever a program says makes one loadable tool, with nothing added by its text.
func mustBeStorable(t *testing.T, root *Command) {
	tool, err := (&Tree{Root: root}).tool("acme")
	if err != nil {
		return
	}
	text := catalog.Format(tool)
	tools, err := catalog.Parse("acme.tool", string(text))
	testkit.Must(t, err)
	if len(tools) != 1 || len(entries(tools[0])) != len(entries(tool)) {
		t.Fatalf("does not read back:\n%s", text)
	}
}

func FuzzHelp(f *testing.F) {
	for _, c := range helpPages {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		help := parseHelp(text, []string{"acme", "x"})
		completed, _ := parseCompletion(text)
		for _, c := range append(completed, help.commands...) {
			if !isName(c.Name) {
				t.Fatalf("%q would be given to the program as a subcommand", c.Name)
			}
		}
		mustBeStorable(t, &Command{Flags: help.flags, Commands: append(help.commands, completed...)})
	})
}

func FuzzUsageSpec(f *testing.F) {
	f.Add(usageSpec)
	f.Fuzz(func(t *testing.T, text string) {
		if root, ok := parseUsageSpec(text); ok {
			mustBeStorable(t, root)
		}
	})
}
