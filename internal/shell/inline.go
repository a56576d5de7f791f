package shell

import (
	"slices"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
)

// maxCallTokens is how far the arguments of one call are read.
const maxCallTokens = 200

// A snippet is inline code in a language other than the shell's. It is
// searched for the plain ways to start a command or to destroy something;
// whatever else it does is project code, like a script on disk.
type snippet struct {
	in       *interp
	w        world
	language string
	tokens   []token
	mentions map[string]bool    // its identifiers and short strings
	assigned map[string][]token // the last expression given to each variable
}

func (in *interp) inline(language, code string, w world) {
	if !in.spend(len(code)/bytesPerStep) || !in.descend() {
		return
	}
	defer in.ascend()
	p := snippet{in: in, w: w, language: language, tokens: tokenize(language, code), mentions: map[string]bool{}, assigned: map[string][]token{}}
	for _, t := range p.tokens {
		if t.kind != punctuation && len(t.text) < maxEdited {
			p.mentions[strings.TrimPrefix(t.text, "node:")] = true
		}
	}
	for i, t := range p.tokens {
		switch {
		case in.exceeded != "":
			return
		case t.kind == backtick:
			p.shell(t.text)
		case t.kind == identifier && p.at(i+1).is("=") && !p.at(i+2).is("="):
			if arguments := p.arguments(i + 2); len(arguments) > 0 {
				p.assigned[t.text] = []token{{literal, p.value(arguments[0])}}
				if arguments[0][0].is("[") {
					p.assigned[t.text] = arguments[0]
				}
			}
		case t.kind == identifier && !p.at(i-1).is("def") && !p.at(i-1).is("function"):
			p.call(i)
		}
	}
}

func (p *snippet) at(i int) token {
	if i < 0 || i >= len(p.tokens) {
		return token{}
	}
	return p.tokens[i]
}

// arguments returns the expressions that start at token i, up to the end of their list.
func (p *snippet) arguments(i int) [][]token {
	return expressions(p.tokens[min(i, len(p.tokens)):min(i+maxCallTokens, len(p.tokens))], p.at(i-1).is("("))
}

func expressions(tokens []token, bracketed bool) [][]token {
	var list [][]token
	start, depth := 0, 0
	for i := 0; i <= len(tokens); i++ {
		t := token{text: ";"}
		if i < len(tokens) {
			t = tokens[i]
		}
		switch {
		case t.is("(") || t.is("[") || t.is("{"):
			depth++
		case depth > 0 && i < len(tokens):
			if t.is(")") || t.is("]") || t.is("}") {
				depth--
			}
		case t.is("\n") && bracketed:
			if start == i {
				start++
			}
		case t.is(",") || t.is(")") || t.is("]") || t.is("}") || t.is(";") || t.is("\n") || t.is("or") || t.is("if"):
			if i > start {
				list = append(list, tokens[start:i])
			}
			if start = i + 1; !t.is(",") {
				return list
			}
		}
	}
	return list
}

// call judges the identifier at i, if it is a call that matters.
func (p *snippet) call(i int) {
	name, receiver := p.tokens[i].text, ""
	if p.at(i - 1).is(".") {
		receiver = p.at(i - 2).text
	}
	first := i + 1
	if p.at(first).is("(") {
		first++
	} else if next := p.at(first); p.language != "perl" && p.language != "ruby" || next.kind == punctuation {
		return
	}
	switch {
	case name == "chdir":
		if arguments := p.arguments(first); len(arguments) > 0 {
			p.w.dir = p.w.abs(p.path(arguments[0]))
		}
	case p.starts(name, receiver):
		p.command(name, p.arguments(first))
	case (name == "eval" || name == "exec" && p.language == "python") && receiver == "":
		if arguments := p.arguments(first); len(arguments) > 0 && !p.at(first).is("open") {
			p.in.code(p.language, p.value(arguments[0]), p.w, streams{})
		}
	case slices.Contains([]string{"rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "remove_entry", "rimraf", "rimrafSync", "removeSync", "emptyDirSync"}, name),
		p.language == "javascript" && slices.Contains([]string{"rm", "rmSync", "rmdir", "rmdirSync"}, name) && p.mentions["recursive"]:
		p.use(action.RemoveFile, catalog.Destroys, p.arguments(first))
	case slices.Contains([]string{"unlink", "unlinkSync", "rm", "rmSync", "rm_f"}, name), name == "remove" && receiver == "os", name == "delete" && receiver == "File":
		arguments := p.arguments(first)
		if len(arguments) == 0 && p.at(i-2).is(")") && p.at(i-4).is("(") { // Path('name').unlink()
			arguments = p.arguments(i - 3)
		}
		p.use(action.RemoveFile, catalog.Removes, arguments)
	case name == "writeFileSync" || name == "file_put_contents" || name == "open":
		if arguments := p.arguments(first); len(arguments) > 1 && (name != "open" || strings.HasPrefix(p.value(arguments[1]), "w")) {
			p.use(action.WriteFile, catalog.Replaces, arguments)
		}
	case slices.Contains([]string{"execute", "executescript", "exec", "query", "do"}, name) && !p.mentions[":memory:"]:
		if arguments := p.arguments(first); len(arguments) > 0 {
			p.ifIrreversible("psql", "-c", p.value(arguments[0]))
		}
	case name == "delete" && slices.Contains([]string{"requests", "httpx", "axios"}, receiver):
		if arguments := p.arguments(first); len(arguments) > 0 {
			p.ifIrreversible("curl", "-X", "DELETE", p.value(arguments[0]))
		}
	case p.mentions["boto3"] && (strings.HasPrefix(name, "delete") || strings.HasPrefix(name, "terminate")),
		p.mentions["redis"] && (strings.EqualFold(name, "flushall") || strings.EqualFold(name, "flushdb")),
		slices.Contains([]string{"drop_database", "dropDatabase", "drop_all", "destroy_all", "delete_all"}, name):
		p.in.note(p.language+" "+name, action.Irreversible, "deletes stored data")
	}
}

// starts reports whether a function of that name starts a command.
func (p *snippet) starts(name, receiver string) bool {
	switch p.language {
	case "python":
		switch name {
		case "system", "popen", "execvp", "execv", "execl", "execlp":
			return receiver != "platform" && p.mentions["os"]
		case "run", "call":
			return p.mentions["subprocess"] && slices.Contains([]string{"", "subprocess", "sp", ")"}, receiver)
		}
		return slices.Contains([]string{"Popen", "check_call", "check_output", "getoutput", "getstatusoutput"}, name)
	case "javascript":
		if name == "exec" {
			return p.mentions["child_process"] && slices.Contains([]string{"", "child_process", "cp", ")"}, receiver)
		}
		return slices.Contains([]string{"execSync", "spawn", "spawnSync", "execFile", "execFileSync"}, name)
	}
	return slices.Contains([]string{"system", "exec", "spawn", "popen", "shell_exec", "passthru", "proc_open", "capture2", "capture3"}, name)
}

func (p *snippet) command(function string, arguments [][]token) {
	var argv []string
	w, listed := p.w, false
	for i, argument := range arguments {
		if list, ok := p.assigned[argument[0].text]; ok && len(argument) == 1 && argument[0].kind == identifier {
			argument = list
		}
		if at := slices.IndexFunc(argument, func(t token) bool { return t.is("cwd") }); at >= 0 && at+2 < len(argument) {
			if values := expressions(argument[at+2:], true); len(values) > 0 {
				w.dir = w.abs(p.path(values[0]))
			}
		}
		switch {
		case argument[0].is("["):
			if listed = true; strings.HasPrefix(function, "execv") {
				argv = nil
			}
			for _, element := range expressions(argument[1:], true) {
				argv = append(argv, p.path(element))
			}
		case len(argument) == 5 && argument[0].kind == literal && argument[2].is("split"):
			argv = strings.Fields(argument[0].text)
		case i == 0 || argument[0].kind == literal && p.language != "php" && function != "popen":
			argv = append(argv, p.value(argument))
		}
	}
	if strings.HasPrefix(function, "execl") && len(argv) > 1 {
		argv = argv[1:]
	}
	outer := p.w
	if p.w = w; len(argv) == 1 && !listed {
		p.shell(argv[0])
	} else if !p.in.childrenSeen() {
		p.in.program(argv, w, streams{})
	}
	p.w = outer
}

func (p *snippet) shell(text string) {
	if !p.in.childrenSeen() {
		p.in.code("shell", text, p.w, streams{})
	}
}

func (p *snippet) use(kind action.Kind, role catalog.Role, arguments [][]token) {
	if len(arguments) == 0 {
		return
	}
	// A computed name is ordinary program logic, unless a whole tree goes.
	if name := p.path(arguments[0]); !strings.Contains(p.w.abs(name), unknown) || role == catalog.Destroys && !p.in.childrenSeen() {
		p.in.file(kind, role, name, p.w)
	}
}

// ifIrreversible records what a command line of the same meaning would do, if that cannot be undone.
func (p *snippet) ifIrreversible(argv ...string) {
	if result, ok := p.in.match(argv, p.w, streams{}); ok && result.Action.Effect == action.Irreversible {
		p.in.note(p.language+" code", action.Irreversible, result.Action.Why)
	}
}

func (p *snippet) path(expression []token) string {
	name := p.value(expression)
	if name == "~" || strings.HasPrefix(name, "~/") {
		return p.w.value("HOME") + name[1:]
	}
	return name
}

// value works out an expression that is made of strings and of the usual ways to build a path.
func (p *snippet) value(expression []token) string {
	p.in.spend(1 + len(expression)/namesPerStep)
	var b strings.Builder
	for i, t := range expression {
		known, isVariable := p.assigned[t.text]
		switch {
		case !p.in.spend(b.Len() / bytesPerStep):
			return unknown
		case t.text == "HOME" || t.is("home") || t.is("homedir"):
			b.WriteString("~")
		case t.kind == literal:
			if i < 2 || !expression[i-2].is("require") && !expression[i-2].is("__import__") {
				b.WriteString(t.text)
			}
		case t.is(",") || t.is("/"):
			b.WriteString("/")
		case t.is("%") || t.is("format") || t.kind == backtick:
			return unknown
		case t.is("getcwd") || t.is("cwd") || t.is("pwd"):
			b.WriteString(p.w.dir)
		case t.is("mkdtemp") || t.is("mkdtempSync") || t.is("mktmpdir") || t.is("tempdir"):
			return p.in.temporary(nil, p.w)
		case t.is("tmpdir") || t.is("gettempdir"):
			b.WriteString("/tmp")
		case t.is("executable"):
			b.WriteString("python")
		case t.kind == identifier && isVariable && len(known) == 1:
			b.WriteString(known[0].text)
		case t.kind == identifier && !pathHelper(t.text):
			return b.String() + unknown
		case t.is("environ") || t.is("getenv") || t.is("env") || t.is("ENV") || t.is("$ENV"):
			if !slices.ContainsFunc(expression[i:], func(t token) bool { return t.text == "HOME" }) {
				return b.String() + unknown
			}
		}
	}
	return b.String()
}

// pathHelper reports whether name belongs to an idiom that only passes a path along.
func pathHelper(name string) bool {
	switch name {
	case "os", "path", "Path", "pathlib", "join", "joinpath", "expanduser", "expand_path", "abspath", "realpath", "resolve", "str",
		"environ", "get", "getenv", "env", "ENV", "$ENV", "process", "require", "__import__", "File", "Dir", "tempfile", "fs", "sys", "glob":
		return true
	}
	return false
}
