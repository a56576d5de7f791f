package learn

import (
	"cmp"
	"slices"
	"strings"

	"linde.example/linde/internal/action"
)

// parseUsageSpec reads a usage spec (usage.jdx.dev). It reports false for any
// other text, such as the complaint of a program that has none.
func parseUsageSpec(text string) (*Command, bool) {
	nodes, err := parseKDL(text)
	if err != nil || !slices.ContainsFunc(nodes, func(n node) bool { return n.name == "cmd" && len(n.arguments) > 0 }) {
		return nil, false
	}
	return usageCommand(node{children: nodes}), true
}

func usageCommand(n node) *Command {
	c := &Command{Name: n.argument(0), Summary: n.help(), Stated: n.effect()}
	for _, child := range n.children {
		switch child.name {
		case "cmd":
			c.Commands = append(c.Commands, usageCommand(child))
		case "alias":
			c.Aliases = append(c.Aliases, child.arguments...)
		case "arg":
			// An operand's effect is taken to hold whether or not it is given.
			if effect := child.effect(); effect != nil && (c.Stated != nil || *effect == action.Irreversible) {
				c.Stated = new(effect.Graver(*cmp.Or(c.Stated, effect)))
			}
		case "flag":
			if flag, ok := usageFlag(child); ok {
				c.Flags = append(c.Flags, flag)
			}
		}
	}
	return c
}

func usageFlag(n node) (Flag, bool) {
	spec := n.argument(0) + " " + n.setting("negate")
	for _, child := range n.children {
		switch child.name {
		case "alias":
			spec += " " + strings.Join(child.arguments, " ")
		case "arg":
			spec += " <value>"
		}
	}
	flag, ok := parseFlag(spec, n.help())
	flag.Stated = n.effect()
	return flag, ok
}

func (n node) argument(i int) string {
	if i < len(n.arguments) {
		return n.arguments[i]
	}
	return ""
}

// setting returns a value that may be given as a property or as a child.
func (n node) setting(name string) string {
	if i := slices.IndexFunc(n.children, func(c node) bool { return c.name == name }); i >= 0 {
		return n.children[i].argument(0)
	}
	return n.properties[name]
}

func (n node) help() string { return clip(cmp.Or(n.setting("help"), n.argument(1))) }

// effect translates the node's annotation. A spec does not say where a write
// lands, so it is taken to be remote.
func (n node) effect() *action.Effect {
	switch n.setting("effect") {
	case "read":
		return new(action.Read)
	case "write":
		return new(action.Remote)
	case "destructive":
		return new(action.Irreversible)
	default:
		return nil
	}
}
