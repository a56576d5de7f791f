package host

import (
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
)

// A Rule denies or asks about one command, whatever its arguments.
type Rule struct {
	Verdict action.Verdict
	Words   [][]string // for the program and each subcommand: its name, then its aliases
}

// Rules derives native rules from a tool's tree, given the verdict on each of
// its commands. A native rule matches a prefix, so a command gets none if a
// subcommand or a flag (other than a preview) would make it milder.
func Rules(tool *catalog.Command, judge func(action.Action) action.Verdict) []Rule {
	rules, _ := derive(tool, nil, judge)
	return rules
}

func derive(c *catalog.Command, parents [][]string, judge func(action.Action) action.Verdict) (rules []Rule, mildest action.Verdict) {
	if !plainWord(c.Name) {
		return nil, action.Allow
	}
	names := []string{c.Name}
	for _, alias := range c.Aliases {
		if plainWord(alias) {
			names = append(names, alias)
		}
	}
	rule := Rule{Verdict: action.Allow, Words: append(parents[:len(parents):len(parents)], names)}
	verdictOn := func(effect action.Effect) action.Verdict {
		words := rule.firstNames()
		return judge(action.Action{Kind: action.Exec, Effect: effect, Target: strings.Join(words, " "), Command: action.Command{Words: words, Argv: words}})
	}
	if c.Stated {
		rule.Verdict = verdictOn(c.Effect)
	}
	mildest = rule.Verdict
	for _, when := range c.Rules {
		mildest = max(mildest, verdictOn(when.Effect))
	}
	for _, sub := range c.Commands {
		below, verdict := derive(sub, rule.Words, judge)
		rules, mildest = append(rules, below...), max(mildest, verdict)
	}
	if rule.Verdict != action.Allow && mildest == rule.Verdict {
		rules = append([]Rule{rule}, rules...)
	}
	return rules, mildest
}

// plainWord reports whether a name means only itself in the patterns of every host.
func plainWord(name string) bool {
	return name != "" && strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:+@") == ""
}

func (r Rule) firstNames() []string {
	words := make([]string, len(r.Words))
	for i, names := range r.Words {
		words[i] = names[0]
	}
	return words
}

// maxSpellings keeps the aliases of a deep command from multiplying without end.
const maxSpellings = 256

// spellings returns the command as it can be typed.
func (r Rule) spellings() []string {
	all := r.Words[0]
	for _, names := range r.Words[1:] {
		var longer []string
		for _, start := range all {
			for _, name := range names {
				longer = append(longer, start+" "+name)
			}
		}
		all = longer[:min(len(longer), maxSpellings)]
	}
	return all
}

// server is the name that the tool's MCP server is taken to have.
func (r Rule) server() string { return r.Words[0][0] }

func (r Rule) mcpTool() string { return strings.Join(r.firstNames(), "_") }

// shellRules returns the rules with that verdict that are needed for the shell.
func (g *Guard) shellRules(verdict action.Verdict) (rules []Rule) {
	for _, r := range g.Rules {
		if r.Verdict == verdict && !g.MCPOnly {
			rules = append(rules, r)
		}
	}
	return rules
}

// mcpRules is shellRules for MCP tools.
func (g *Guard) mcpRules(verdict action.Verdict) (rules []Rule) {
	for _, r := range g.Rules {
		if r.Verdict == verdict && len(r.Words) > 1 {
			rules = append(rules, r)
		}
	}
	return rules
}

// safeName spells a tool's name as Claude Code and OpenCode pass it to a model.
func safeName(name string) string {
	return strings.NewReplacer(".", "_", ":", "_", "+", "_", "@", "_").Replace(name)
}
