// Package learn derives a catalog file from a program's live command tree.
//
// Walk asks the program about itself, and so runs it: call it only inside a
// sandbox. All that it returns comes from the program, and is checked again
// outside before it becomes a catalog.
package learn

import (
	"linde.example/linde/internal/action"
	"linde.example/linde/internal/catalog"
)

// A Method is the way in which a program told about itself.
type Method string

// The methods, best first.
const (
	OwnCatalog Method = "its own catalog"
	UsageSpec  Method = "its usage spec"
	Cobra      Method = "cobra's completion and help"
	HelpText   Method = "its help text"
)

// A Tree is all that a program told.
type Tree struct {
	Method  Method
	Root    *Command // nil with OwnCatalog
	Catalog string   // with OwnCatalog
	Silent  []string // the commands whose help could not be had
}

// A Command is one node of a Tree.
type Command struct {
	Name     string
	Aliases  []string
	Summary  string
	Stated   *action.Effect // by the program's own annotation
	Flags    []Flag
	Commands []*Command
}

// A Flag is one option, in all its spellings.
type Flag struct {
	Names   []string
	Value   Value
	Role    catalog.Role // the value's type
	Summary string
	Stated  *action.Effect
}

// A Value says whether a flag takes one.
type Value int

// The arities.
const (
	NoValue       Value = iota
	RequiredValue       // joined, or the next word
	OptionalValue       // only when joined
)
