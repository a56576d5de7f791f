package learn

import (
	"slices"
	"strings"
	"unicode"
)

// A page is what one help text says about one command.
type page struct {
	usage    string
	aliases  []string
	flags    []Flag
	commands []*Command
}

// A section is the part of a help text that a heading opens.
type section int

const (
	proseSection section = iota
	usageSection
	aliasSection
	commandSection
	positionalSection // argparse lists subcommands and operands together
	ignoredSection
)

const (
	// Lines indented this much further than an entry go on with its description.
	continuationIndent = 3
	// A dash any further in starts a wrapped description, not a flag.
	maxFlagIndent = 8
	maxHeading    = 60
	maxName       = 64
	maxSummary    = 200
	maxUsage      = 8192
)

// helpParser reads the layouts of cobra, argparse, click, clap, commander,
// yargs, oclif, Symfony and Go's flag package, which differ only in detail.
type helpParser struct {
	page
	path           []string // the program's name and the words that lead to this command
	section        section
	inChoices      bool    // below argparse's "{a,b,c}"
	entryIndent    int     // of the last entry
	summary        *string // of the last entry; nil once it has ended
	describedBelow bool    // the last flag is in kubectl's layout
	listed         map[string]*Command
}

// parseHelp reads the help text of the command at path.
func parseHelp(text string, path []string) page {
	p := helpParser{path: path, listed: map[string]*Command{}}
	for line := range strings.Lines(plainText(text)) {
		body := strings.TrimSpace(line)
		if body == "" {
			p.summary = nil
			if p.section == usageSection && p.usage != "" || p.section == aliasSection {
				p.section = proseSection
			}
			continue
		}
		p.read(body, len(line)-len(strings.TrimLeft(line, " ")))
	}
	for _, c := range p.commands {
		c.takeAliasesFromSummary()
	}
	return p.page
}

func (p *helpParser) read(line string, indent int) {
	switch {
	case p.heading(line, indent), p.section == ignoredSection:
	case p.section == aliasSection:
		p.readAliases(line)
	case p.section == usageSection && line[0] != '-':
		p.addUsage(line)
	case line[0] == '-' && indent > 0 && indent <= maxFlagIndent && p.readFlag(line, indent):
	case p.summary != nil && indent >= p.entryIndent+continuationIndent:
		*p.summary = clip(*p.summary + " " + line)
	case indent > 0:
		p.readCommand(line, indent)
	}
}

// heading opens a section, if the line is the title of one.
func (p *helpParser) heading(line string, indent int) bool {
	title, rest, colon := strings.Cut(line, ":")
	shouted := title == strings.ToUpper(title) && strings.ContainsFunc(title, unicode.IsUpper)
	title = strings.ToLower(title)
	switch {
	case title == "usage" && indent <= 2:
		p.section = usageSection
		p.addUsage(rest)
	case (title == "aliases" || title == "alias") && indent == 0:
		p.section = aliasSection
		p.readAliases(rest)
	case rest != "" || len(title) > maxHeading || title == "" || title[0] == '-':
		return false
	case indent == 0 && (colon || shouted || title == "commands" || title == "options"):
		p.section = sectionOf(title)
	case indent <= 2 && colon && strings.HasSuffix(title, "commands"):
		p.section = commandSection
	default:
		return false
	}
	p.summary, p.inChoices = nil, false
	return true
}

func sectionOf(title string) section {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(title, w) })
	}
	switch {
	case has("example", "help topic", "environment", "learn more", "see also"):
		return ignoredSection
	case has("flag", "option"):
		return proseSection
	case has("positional"):
		return positionalSection
	case has("command", "topics", "groups"):
		return commandSection
	default:
		return proseSection
	}
}

func (p *helpParser) addUsage(line string) {
	if line = strings.TrimSpace(line); line != "" && len(p.usage) < maxUsage {
		p.usage += " " + line
	}
}

// readAliases reads "rm, remove" or "tool volume rm, tool volume remove". A
// spelling under another parent is a command of its own, and is found there.
func (p *helpParser) readAliases(line string) {
	for spelling := range strings.SplitSeq(line, ",") {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(spelling), "$"))
		last := len(words) - 1
		sibling := last == 0 || last > 0 && slices.Equal(words[:last], p.path[:len(p.path)-1])
		if sibling && isName(words[last]) {
			p.aliases = append(p.aliases, words[last])
		}
	}
}

func (p *helpParser) readFlag(line string, indent int) bool {
	if p.summary != nil && p.describedBelow && indent > p.entryIndent {
		return false
	}
	spec, summary := columns(line)
	// typer gives the short name and the type a column each.
	for range 2 {
		if next, rest := columns(summary); rest != "" && (isFlagName(next) || isName(next) && next == strings.ToUpper(next)) {
			spec, summary = spec+" "+next, rest
		}
	}
	p.describedBelow = strings.HasSuffix(line, ":") && summary == ""
	flag, ok := parseFlag(spec, summary)
	if !ok {
		return false
	}
	p.flags = append(p.flags, flag)
	p.entryIndent, p.summary = indent, &p.flags[len(p.flags)-1].Summary
	return true
}

func (p *helpParser) readCommand(line string, indent int) {
	spec, summary := columns(line)
	choices, isChoices := strings.CutPrefix(spec, "{")
	if p.section == positionalSection && !p.inChoices {
		// Subparsers take the rest of the line, which usage shows as "...".
		p.inChoices = strings.Contains(p.usage, spec+" ...") && (isChoices || summary == "")
		p.entryIndent, p.summary = indent, nil
		if !p.inChoices || !isChoices {
			return
		}
	}
	listing := p.section == commandSection || p.inChoices
	if isChoices && listing {
		for name := range strings.SplitSeq(strings.TrimSuffix(choices, "}"), ",") {
			p.add([]string{name}, "")
		}
		p.entryIndent, p.summary = indent, nil
		return
	}
	spec, prefixed := strings.CutPrefix(spec, strings.Join(p.path, " ")+" ")
	if !prefixed {
		// oclif leaves out only the program's name.
		spec = strings.TrimPrefix(spec, strings.Join(p.path[1:], " ")+" ")
	}
	if listing || prefixed && summary != "" {
		if c := p.add(commandNames(spec), summary); c != nil {
			p.entryIndent, p.summary = indent, &c.Summary
		}
	}
}

// add lists a command once, however many times the text names it.
func (p *helpParser) add(names []string, summary string) *Command {
	if len(names) == 0 || !isName(names[0]) {
		return nil
	}
	c := p.listed[names[0]]
	if c == nil {
		c = &Command{Name: names[0]}
		p.listed[c.Name] = c
		p.commands = append(p.commands, c)
	}
	c.Aliases = append(c.Aliases, names[1:]...)
	c.Summary = clip(c.Summary + " " + strings.TrimPrefix(summary, ": "))
	return c
}

// commandNames reads "build, b", "rm|remove <id>", "remove (rm)", "auth:" and
// "compose*". It returns nothing for a sentence.
func commandNames(spec string) []string {
	if i := strings.IndexAny(spec, "[<"); i >= 0 {
		spec = spec[:i]
	}
	var names []string
	for part := range strings.FieldsFuncSeq(spec, func(r rune) bool { return strings.ContainsRune(",|()", r) }) {
		words := strings.Fields(part)
		if len(words) == 0 {
			continue
		}
		name := strings.TrimRight(words[0], ":*")
		if !isName(name) || slices.ContainsFunc(words[1:], func(w string) bool { return w != strings.ToUpper(w) }) {
			return nil
		}
		names = append(names, name)
	}
	return names
}

// takeAliasesFromSummary moves the "[aliases: a, b]" of clap and yargs.
func (c *Command) takeAliasesFromSummary() {
	for _, opening := range []string{"[aliases:", "[alias:"} {
		if summary, rest, ok := strings.Cut(c.Summary, opening); ok {
			list, _, _ := strings.Cut(rest, "]")
			c.Summary, c.Aliases = strings.TrimSpace(summary), append(c.Aliases, commandNames(list)...)
		}
	}
}
