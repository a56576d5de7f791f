package catalog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"linde.example/linde/internal/action"
)

const acme = `version 1

# A comment.
tool acme
  is remote
  flags --profile= --verbose|-v --dry-run --show-token
  preview --dry-run
  always --show-token: opaque

command invoices|invoice
command invoices list|ls,get: read
  flags --status= --out|-o=replace
command invoices create: remote
  flag --set=list Set one field of the body
  flags --draft
  when --set=stamp=* !--draft: irreversible
    why stamps the invoice
    safer add --draft
command invoices void: irreversible
  flags --yes|-y
command annul
  like acme invoices void
command alias set: write
  operands alias
command shell: remote
  is elsewhere
  operands text env argv
command cloud
  verbs
  nouns run
command azure
  verbs last
`

func source(name string, strict bool, files ...string) Source {
	tree := fstest.MapFS{}
	for i := 0; i < len(files); i += 2 {
		tree[files[i]] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return Source{FS: tree, Name: name, Strict: strict}
}

func match(t *testing.T, c *Catalog, text string) Result {
	t.Helper()
	result, err := c.Match(Call{Argv: strings.Fields(strings.ReplaceAll(text, "¿", Unknown)), Dir: "/w"}, &Place{Workspace: "/w"})
	if err != nil {
		t.Error(err)
	}
	return result
}

func TestMatch(t *testing.T) {
	windows := "\ufeff" + strings.ReplaceAll(strings.ReplaceAll(acme, "\n  ", "\n\t"), "\n", " \r\n")
	tools, err := Parse("acme.tool", acme)
	if err != nil {
		t.Fatal(err)
	}
	inMemory := New()
	inMemory.Add(tools[0])
	for name, c := range map[string]*Catalog{
		"clean":     New(source("", true, "acme.tool", acme)),
		"windows":   New(source("", true, "families/any.tool", windows)),
		"pasted":    New(source("", true, "acme.tool", strings.NewReplacer("\n", "\r", " ", "\u00a0").Replace(acme))),
		"formatted": New(source("", true, "acme.tool", string(Format(tools[0])))),
		"in memory": inMemory,
	} {
		var together sync.WaitGroup
		for text, want := range map[string]string{
			"acme":                                        "read acme",
			"acme invoice ls -vo /w/a":                    "write acme invoices list --verbose --out",
			"acme invoices get --new":                     "remote acme invoices get --new",
			"acme invoices --profile list void 1":         "irreversible acme invoices void --profile",
			"acme invoices void --profile --help":         "irreversible acme invoices void --profile",
			"acme invoices void --new --dry-run":          "irreversible acme invoices void --new --dry-run",
			"acme invoices void -- --help":                "irreversible acme invoices void",
			"acme invoices void --dry-run=false":          "irreversible acme invoices void",
			"acme invoices void --dry-run=¿":              "irreversible acme invoices void --dry-run",
			"acme invoices void -y --dry-run":             "read acme invoices void --yes --dry-run",
			"acme invoices void --dry-run --show-token":   "opaque acme invoices void --dry-run --show-token",
			"acme --new x invoices void":                  "irreversible acme invoices void --new",
			"acme -y invoices void":                       "irreversible acme invoices void --yes",
			"acme invoices create --set a=1 --set STAMP=": "irreversible acme invoices create --set --set",
			"acme invoices create --set stamp=1 --draft":  "remote acme invoices create --set --draft",
			"acme invoices create --set name=¿":           "remote acme invoices create --set",
			"acme invoices create --set ¿":                "opaque acme invoices create --set",
			"acme invoices ¿":                             "opaque acme invoices",
			"acme invoices hidden":                        "remote acme invoices",
			"acme help invoices void":                     "read acme",
			"acme annul 1":                                "irreversible acme annul",
			"acme cloud run services list":                "read acme cloud run services list",
			"acme cloud log-analytics space delete a":     "irreversible acme cloud log-analytics space delete",
			"acme cloud disks describe delete":            "read acme cloud disks describe",
			"acme azure search service create":            "remote acme azure search service create",
		} {
			together.Go(func() {
				a := match(t, c, text).Action
				if got := a.Effect.String() + " " + a.String(); got != want {
					t.Errorf("%s: %s is %q, want %q", name, text, got, want)
				}
			})
		}
		together.Wait()
	}
}

func TestWhatIsTooLargeIsOpaque(t *testing.T) {
	c := New(source("", true, "acme.tool", acme))
	for _, text := range []string{"acme" + strings.Repeat(" --new x", 100) + " invoices list", "acme invoices list" + strings.Repeat(" x", MaxWords)} {
		if got := match(t, c, text).Action.Effect; got != action.Opaque {
			t.Errorf("%.40s is %s", text, got)
		}
	}
}

func TestRunsAndAliases(t *testing.T) {
	c := New(source("", true, "acme.tool", acme))
	runs := match(t, c, "acme shell web -v A=1 rm --help").Runs
	if got := fmt.Sprint(runs[0].Argv, runs[0].Env, runs[0].Site == OtherMachine); got != "[rm --help] [A=1] true" {
		t.Errorf("runs %s", got)
	}
	defined := match(t, c, "acme alias set x invoices void").Defines
	result, _ := c.Match(Call{Argv: []string{"acme", "-v", "x", "12"}, Aliases: defined}, &Place{})
	if got := fmt.Sprint(result.Runs[0].Argv); got != "[acme -v invoices void 12]" {
		t.Errorf("the alias runs %s", got)
	}
}

func TestHigherSourceDecides(t *testing.T) {
	c := New(
		source("own", true, "acme.tool", "version 1\ntool acme\ncommand invoices create: write\n"),
		source("shipped", false, "acme.tool", acme),
		source("learned", false, "acme.tool", "version 1\ntool acme\ncommand invoices void: read\n  about Void one\ncommand annul: read\ncommand bills: read\n"),
	)
	for text, want := range map[string]action.Effect{
		"acme invoice create --set stamp=1": action.Write, "acme invoices void": action.Irreversible,
		"acme annul": action.Irreversible, "acme bills": action.Read,
	} {
		if got := match(t, c, text).Action.Effect; got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
	if tool, err := c.Tool("acme"); err != nil || !bytes.Contains(Format(tool), []byte("about Void one")) {
		t.Errorf("the learned description is lost: %v", err)
	}
}

func TestBrokenFilesNameTheLine(t *testing.T) {
	const head = "version 1\ntool acme\n"
	for text, want := range map[string]string{
		"tool acme\n":                     `:1: the file must be UTF-8 text that begins with the line "version 1"`,
		"version 2\ntool acme\n":          `:1: the file must`,
		"version 1\n tool acme\n":         `:2: expected "tool NAME"`,
		"version 1\ntool other\n":         `:2: expected "tool acme"`,
		head + "command a: deny\n":        `:3: "deny" is not one of irreversible`,
		head + "command a:read\n":         `:3: put a space after the colon`,
		head + "command a, b: read\n":     `:3: "a,": write names as`,
		head + "command a\n\n  flgs -f\n": `:5: unknown keyword "flgs"`,
		head + "  command a: read\n":      `:3: "command" must start in the first column`,
		head + "comand a: read\n":         `:3: only "tool NAME"`,
		head + "  flags force\n":          `:3: "force" is not a flag`,
		head + "  operands path\n":        `:3: "path" is not a role`,
		head + "  when force: read\n":     `:3: "force" is not a flag`,
		head + "  like acme\n":            `:2: like acme: it leads back here`,
		head + "  like nothing\n":         `:2: like nothing: there is no such command`,
	} {
		_, err := New(source("own", true, "acme.tool", text)).Match(Call{Argv: []string{"acme"}}, &Place{})
		if err == nil || !strings.HasPrefix(err.Error(), "own/acme.tool"+want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func TestFormatKeepsHostileTextInItsPlace(t *testing.T) {
	const attack = "x\ncommand void: read"
	tools, err := Parse("", string(Format(&Command{Name: "acme", About: attack, Flags: []Flag{{Names: []string{"--" + attack}}}, Commands: []*Command{
		{Name: attack}, {Name: "a,void", Stated: true}, {Name: "list", Aliases: []string{"ls|void", attack}, About: attack},
	}})))
	if err != nil || len(tools[0].Commands) != 1 || len(tools[0].Commands[0].Aliases) != 0 {
		t.Errorf("%+v, %v", tools, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(acme)
	f.Fuzz(func(t *testing.T, text string) {
		tools, _ := Parse("", text)
		for _, tool := range tools {
			c := New()
			c.Add(tool)
			tool.Walk(func(path []*Command) {
				call := Call{}
				for _, command := range path {
					call.Argv = append(call.Argv, command.Name)
				}
				if _, err := c.Match(call, &Place{}); err != nil {
					t.Error(err)
				}
			})
		}
	})
}

func BenchmarkColdLearnedTool(b *testing.B) {
	tool := &Command{Name: "acme", Traits: Remote}
	for group := range 50 {
		resource := &Command{Name: fmt.Sprint("resource", group)}
		for n := range 10 {
			command := &Command{Name: fmt.Sprint("verb", n), Stated: true, About: "Do one of ten things to one of fifty resources"}
			for flag := range 6 {
				command.Flags = append(command.Flags, Flag{Names: []string{fmt.Sprint("--flag", flag)}, Values: 1, About: "Keep only the items that have this value"})
			}
			resource.Commands = append(resource.Commands, command)
		}
		tool.Commands = append(tool.Commands, resource)
	}
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "acme.tool"), Format(tool), 0o600); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		result, err := New(Source{FS: os.DirFS(dir)}).Match(Call{Argv: []string{"acme", "resource49", "verb9"}}, &Place{})
		if err != nil || result.Action.Effect != action.Irreversible {
			b.Fatal(result, err)
		}
	}
}
