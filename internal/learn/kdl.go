package learn

import (
	"errors"
	"strings"
	"unicode"
)

// A node is one line of a KDL document, with the block that follows it.
type node struct {
	name       string
	arguments  []string
	properties map[string]string
	children   []node
}

const maxNesting = 32

var errKDL = errors.New("not a KDL document")

// kdlParser reads as much of KDL 1 and 2 as a usage spec needs. Every value
// stays text, and an escape stands for the character after its backslash.
type kdlParser struct{ rest string }

func parseKDL(text string) ([]node, error) {
	p := kdlParser{rest: strings.TrimPrefix(text, "\ufeff")}
	return p.block(0)
}

// block reads nodes up to the closing brace, or at depth 0 the end of the text.
func (p *kdlParser) block(depth int) ([]node, error) {
	var nodes []node
	for depth <= maxNesting {
		p.skip(";\n")
		if depth == 0 && p.rest == "" || depth > 0 && p.take("}") {
			return nodes, nil
		}
		dropped := p.take("/-")
		n, err := p.node(depth)
		if err != nil {
			return nil, err
		}
		if !dropped {
			nodes = append(nodes, n)
		}
	}
	return nil, errKDL
}

func (p *kdlParser) node(depth int) (n node, err error) {
	n.properties = map[string]string{}
	if n.name, err = p.value(); err != nil {
		return n, err
	}
	for p.skip(""); p.rest != "" && !strings.ContainsAny(p.rest[:1], ";\n}"); p.skip("") {
		into := &n
		if p.take("/-") {
			into = &node{properties: map[string]string{}}
			p.skip("")
		}
		if err := p.entry(into, depth); err != nil {
			return n, err
		}
	}
	return n, nil
}

// entry reads an argument, a property or a block.
func (p *kdlParser) entry(n *node, depth int) (err error) {
	if p.take("{") {
		n.children, err = p.block(depth + 1)
		return err
	}
	first, err := p.value()
	if err != nil {
		return err
	}
	if p.skip(""); p.take("=") {
		n.properties[first], err = p.value()
	} else {
		n.arguments = append(n.arguments, first)
	}
	return err
}

func (p *kdlParser) value() (string, error) {
	p.skip("")
	unprefixed := strings.TrimPrefix(p.rest, "r")
	quoted := strings.TrimLeft(unprefixed, "#")
	if !strings.HasPrefix(quoted, `"`) {
		return p.word()
	}
	raw, quote := len(quoted) < len(p.rest), `"`
	if strings.HasPrefix(quoted, "\"\"\"\n") || strings.HasPrefix(quoted, "\"\"\"\r") {
		quote = `"""`
	}
	closing := quote + unprefixed[:len(unprefixed)-len(quoted)]
	p.rest = quoted[len(quote):]
	var text strings.Builder
	for !p.take(closing) {
		if !raw {
			p.take(`\`)
		}
		if p.rest == "" {
			return "", errKDL
		}
		text.WriteByte(p.rest[0])
		p.rest = p.rest[1:]
	}
	return text.String(), nil
}

func (p *kdlParser) word() (string, error) {
	end := strings.IndexFunc(p.rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`{};="\`, r) })
	if end < 0 {
		end = len(p.rest)
	}
	if end == 0 {
		return "", errKDL
	}
	word := p.rest[:end]
	p.rest = p.rest[end:]
	return strings.TrimPrefix(word, "#"), nil
}

// skip passes blanks, comments, escaped line ends and the characters in also.
func (p *kdlParser) skip(also string) {
	for {
		p.rest = strings.TrimLeft(p.rest, " \t\r"+also)
		switch {
		case p.take("//"):
			if end := strings.IndexByte(p.rest, '\n'); end >= 0 {
				p.rest = p.rest[end:]
			} else {
				p.rest = ""
			}
		case p.take("/*"):
			_, p.rest, _ = strings.Cut(p.rest, "*/")
		case p.take(`\`):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		default:
			return
		}
	}
}

func (p *kdlParser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}
