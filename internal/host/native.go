package host

import (
	"slices"
	"strings"

	"linde.example/linde/internal/action"
)

// RuleAsks reports whether a host whose hooks can never ask will put a call to
// its user all the same, by one of g's native rules. Those match only the
// plainest spelling, and count only while the settings hold all of them.
func (g *Guard) RuleAsks(c Call) bool {
	if g.Host.reply != nil || c.Bypass {
		return false
	}
	var matched bool
	switch c.Kind {
	case Shell:
		matched = plainCommand(c.Text) && slices.ContainsFunc(g.shellRules(action.Ask), func(r Rule) bool {
			return slices.ContainsFunc(r.spellings(), func(start string) bool { return strings.HasPrefix(c.Text+" ", start+" ") })
		})
	case MCP:
		// Codex turns a hyphen into an underscore, and OpenCode joins the two names.
		same := func(a, b string) bool { return a == b || a == strings.ReplaceAll(b, "-", "_") }
		matched = slices.ContainsFunc(g.mcpRules(action.Ask), func(r Rule) bool {
			if c.Server == "" {
				return c.Tool == safeName(r.server()+"_"+r.mcpTool())
			}
			return same(c.Server, r.server()) && same(c.Tool, r.mcpTool())
		})
	}
	return matched && g.Current() == nil
}

// plainCommand reports whether text is one command on one line, with nothing to expand or redirect.
func plainCommand(text string) bool {
	var quote rune
	for _, r := range text {
		switch {
		case r < ' ', quote == '"' && strings.ContainsRune("$`\\", r):
			return false
		case r == quote:
			quote = 0
		case quote != 0:
		case r == '\'' || r == '"':
			quote = r
		case !plainWord(string(r)) && !strings.ContainsRune(" =,/", r):
			return false
		}
	}
	return quote == 0
}
