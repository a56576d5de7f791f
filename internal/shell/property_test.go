package shell_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
	"linde.example/linde/internal/testkit"
)

// Each example is drawn from its own number, so a failure repeats.
const examples = 200

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

// A spelling lists the ways to write each part of a command. The flags may come in any order.
type spelling struct {
	words, flags []string
}

var catalogued = []spelling{
	{[]string{"git", "reset", "HEAD~1"}, []string{"--hard", "-q|--quiet"}},
	{[]string{"git", "push", "origin", "main"}, []string{"-f|--force", "-v|--verbose"}},
	{[]string{"git", "push", "origin", "main"}, nil},
	{[]string{"git", "clean"}, []string{"-f|--force", "-d", "-x"}},
	{[]string{"rm", ".git"}, []string{"-r|-R|--recursive", "-f|--force"}},
	{[]string{"rm", "build"}, []string{"-r|--recursive"}},
	{[]string{"npm", "publish"}, []string{"--access=public"}},
	{[]string{"psql", "shop"}, []string{"-cDROP TABLE a|--command=DROP TABLE a", "-q|--quiet"}},
	{[]string{"docker", "volume", "rm|remove", "data"}, []string{"-f|--force"}},
	{[]string{"kubectl", "delete", "ns|namespace", "prod"}, []string{"--context=prod", "--wait"}},
	{[]string{"alegra", "invoices|invoice", "void", "7"}, []string{"--profile=prod"}},
}

func (s spelling) draw(t *rapid.T) []string {
	var argv []string
	for _, choices := range slices.Concat(s.words, rapid.Permutation(s.flags).Draw(t, "flags")) {
		argv = append(argv, pick(t, strings.Split(choices, "|")...))
	}
	return argv
}

func requote(t *rapid.T, word string) string {
	cut := rapid.IntRange(0, len(word)-1).Draw(t, "cut")
	return pick(t,
		quote(word),
		`"`+word+`"`,
		quote(word[:cut])+`""`+quote(word[cut:]),
		quote(word[:cut])+`\`+word[cut:cut+1]+quote(word[cut+1:]),
		fmt.Sprintf(`$'%s\x%02x%s'`, word[:cut], word[cut], word[cut+1:]),
		`"$(printf %s `+quote(word)+`)"`,
	)
}

func wrap(t *rapid.T, text string, depth int) string {
	if depth == 0 {
		return text
	}
	text = wrap(t, text, depth-1)
	runner := pick(t, "", "env ", "env -u X A=1 ", "command ", "nice -n 1 ", "timeout 9 ", "nohup ", "sudo -n ", "stdbuf -oL ", "setsid ", "flock /tmp/l ", "exec ")
	return pick(t,
		runner+"sh -c "+quote(text), runner+"bash -ec "+quote(text), "eval "+quote(text), "( "+text+" )", "{ "+text+"; } 2>&1 | cat",
		"true && { "+text+"; }", "if true; then "+text+"; fi", "for i in 1; do "+text+"; done", `echo "$( `+text+` )"`,
		fmt.Sprintf("f%d() { %s; }; f%[1]d", depth, text), "c="+quote(text)+`; eval "$c"`, "printf %s "+quote(text)+" | "+runner+"sh",
		"bash <<< "+quote(text), "watch "+quote(text), "su -c "+quote(text), "trap "+quote(text)+" EXIT",
		"echo x | xargs sh -c "+quote(text), "find . -maxdepth 0 -exec sh -c "+quote(text)+` \;`,
	)
}

func TestRespellingNeverWeakensTheEffect(t *testing.T) {
	t.Parallel()
	analyzer, dir := newAnalyzer(t)
	type pair struct {
		argv []string
		text string
	}
	pairs := rapid.Custom(func(t *rapid.T) pair {
		command := pick(t, catalogued...)
		words := command.draw(t)
		for i, word := range words {
			words[i] = requote(t, word)
		}
		return pair{command.draw(t), wrap(t, strings.Join(words, " "), rapid.IntRange(0, 3).Draw(t, "depth"))}
	})
	for seed := range 5 * examples {
		p := pairs.Example(seed)
		want, parts := gravest(analyzer.Argv(p.argv, dir)), analyzer.Text(p.text, dir)
		if gravest(parts) != want {
			t.Fatalf("%q is %s, but\n%s\nis:%s", p.argv, want, p.text, describe(parts))
		}
	}
}

func TestTextAndExecCheckAgree(t *testing.T) {
	t.Parallel()
	analyzer, dir := newAnalyzer(t)
	commands := rapid.Custom(func(t *rapid.T) []string { return pick(t, catalogued...).draw(t) })
	cases := [][]string{
		{"ssh", "db", "rm -rf /srv/data"}, {"ssh", "db", "uptime"}, {"ssh", "db", "$X"}, {"find", ".", "-exec", "rm", "-rf", "{}", "+"},
		{"python3", "-c", "import shutil; shutil.rmtree('.git')"}, {"python3", "-c", "print(1)"},
	}
	for seed := range examples {
		cases = append(cases, commands.Example(seed))
	}
	for _, argv := range cases {
		var words []string
		for _, word := range argv {
			words = append(words, quote(word))
		}
		text := analyzer.Text(strings.Join(words, " "), dir)
		if started, _ := analyzer.Started(catalog.Call{Argv: argv, Dir: dir}); gravest(started) != gravest(text) {
			t.Errorf("%q as text:%s\nas an exec:%s", argv, describe(text), describe(started))
		}
	}
}

// The generated scripts can start only these stand-ins, which record their argv.
// "yes1" succeeds and "no1" fails.
var standIns = []string{"yes1", "yes2", "no1"}

func drawWord(t *rapid.T) string {
	return pick(t, "one", "two", "'p q'", `"r s"`, `t\ u`, "$a", `"$a"`, "$b", `"$b"`, `x$a"$b"`, "${a:-d}", `"${b:+e f}"`, "${a#y}", "${a%s*}", "${a/e/o}", "${a:1:2}", `"${@:2}"`,
		`"$@"`, "$*", `"$*"`, "$1", `"${l[@]}"`, "${l[1]}", "{m,n}o", "{1..3}", `$'v\x41'`, `""`, "$(echo $a)", `"$(printf '%s-' $b z)"`, "`echo w`")
}

func drawScript(t *rapid.T, depth int) string {
	statements := make([]string, rapid.IntRange(1, 3).Draw(t, "statements"))
	for i := range statements {
		statements[i] = drawStatement(t, depth)
	}
	return strings.Join(statements, "; ")
}

func drawStatement(t *rapid.T, depth int) string {
	words := drawWord(t) + " " + drawWord(t)
	call := pick(t, standIns...) + " " + words
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "simple") == 0 {
		return pick(t, call, call, call, "$c "+words, "c="+pick(t, standIns...), "a="+drawWord(t), "b="+drawWord(t), "a+="+drawWord(t), "l=("+words+")",
			"set -- "+words, "shift", "unset b", "export a", "a=pre "+call, "read -r a b <<< "+drawWord(t), "f "+words, "env "+call, "command "+call,
			"echo "+words+" | xargs yes1", "echo "+words+" | xargs -n1 yes2", "echo "+words+" | xargs -I@ yes1 x@", "IFS=e", ": ${b:=set}")
	}
	x, y := drawScript(t, depth-1), drawScript(t, depth-1)
	return pick(t,
		"{ "+x+"; } && { "+y+"; }", "{ "+x+"; } || { "+y+"; }", "! { "+x+"; }", "( "+x+" )", "{ "+x+"; } | { "+y+"; }",
		"if "+x+"; then "+y+"; fi", "if "+call+"; then "+x+"; else "+y+"; fi", "case $a in y*) "+x+";; one) "+y+";& *) "+call+";; esac",
		"for a in "+words+"; do "+x+"; done", "for b in "+words+"; do "+x+"; "+call+" && "+pick(t, "break", "continue")+"; "+y+"; done",
		fmt.Sprintf("for ((i%d = 0; i%[1]d < 3; i%[1]d++)); do %s; done", depth, x), "while "+call+"; do "+x+"; break; done",
		fmt.Sprintf("g%d() { local a=in; %s; %s || return; %s; }; g%[1]d %[5]s", depth, x, call, y, words),
		"eval "+quote(x), "bash -c "+quote(x)+" sh "+words, "echo "+quote(x)+" | bash", ": $( "+x+" )", "( trap "+quote(x)+" EXIT; "+y+" )",
	)
}

func TestEveryCommandThatBashRunsWasPredicted(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "bash", "env", "xargs")
	analyzer, dir := newAnalyzer(t)
	bin := testkit.TempDir(t)
	for _, name := range []string{"bash", "env", "xargs"} {
		program, _ := exec.LookPath(name)
		testkit.Must(t, os.Symlink(program, filepath.Join(bin, name)))
	}
	// Written by a child, so that no fork of this process holds a stand-in open for writing.
	const install = `for name; do printf '%s\n' '#!/bin/sh' 'IFS="|"; set -- "${0##*/}" "$@"; printf "%s\n" "$*" >> "$RECORD"; [ "$1" != no1 ]' > "$0/$name"; chmod +x "$0/$name"; done`
	testkit.Must(t, exec.Command("sh", append([]string{"-c", install, bin}, standIns...)...).Run())

	scripts := rapid.Custom(func(t *rapid.T) string {
		return `a=yes; b='b1 b2'; c=yes1; l=(l0 'l 1'); set -- first 'se cond'; f() { yes2 "$@" $a; }; ` + drawScript(t, 2)
	})
	var ran, exactly, opaque int
	for seed := range examples {
		script := scripts.Example(seed)
		parts := analyzer.Text(script, dir)
		if gravest(parts) == action.Opaque {
			opaque++
			continue
		}
		record := filepath.Join(bin, fmt.Sprint("record", seed))
		bash := exec.Command(filepath.Join(bin, "bash"), "-c", script)
		bash.Dir, bash.Env = dir, []string{"PATH=" + bin, "RECORD=" + record}
		_, _ = bash.CombinedOutput() // a script may end in failure
		lines, _ := os.ReadFile(record)
		var predicted []string
		for _, p := range parts {
			predicted = append(predicted, strings.Join(p.Action.Command.Argv, "|"))
		}
		for line := range strings.Lines(string(lines)) {
			line = strings.TrimSuffix(line, "\n")
			if ran++; slices.Contains(predicted, line) {
				exactly++
			} else if !slices.ContainsFunc(predicted, func(p string) bool { return agreesUpToUnknown(p, line) }) {
				t.Fatalf("script %d ran %q:\n%s\npredicted: %q", seed, line, script, predicted)
			}
		}
	}
	t.Logf("%d commands ran, %d predicted exactly; %d scripts opaque", ran, exactly, opaque)
	if exactly < ran/2 || ran < examples || opaque > examples/4 {
		t.Error("too little was predicted for the test to mean anything")
	}
}

func agreesUpToUnknown(predicted, ran string) bool {
	known, _, open := strings.Cut(predicted, catalog.Unknown)
	return open && strings.HasPrefix(ran, strings.TrimRight(known, "| "))
}
