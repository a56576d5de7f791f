package scan

import (
	"fmt"
	"slices"

	"linde.example/linde/internal/instruction"
	"linde.example/linde/internal/trust"
	"linde.example/linde/internal/workspace"
)

const formatVersion = 1

// A Report is what one scan found. Every text in it may be the repository's.
type Report struct {
	Version      int           `json:"version"`
	Workspace    string        `json:"workspace"`
	Origin       string        `json:"origin"` // the remote's URL, without credentials
	Trust        trust.State   `json:"trust"`
	Instructions []Instruction `json:"instructions"` // in rank order
	Findings     []Finding     `json:"findings"`     // the gravest first
	Skipped      []string      `json:"skipped"`      // untracked caches and dependencies, and other worktrees

	// Pinned is what `linde trust` would pin. It is all of it unless Incomplete.
	Pinned     []workspace.SpecialFile `json:"-"`
	Incomplete error                   `json:"-"`
}

// An Instruction is a file that a model may be told to follow.
type Instruction struct {
	Origin   instruction.Origin `json:"origin"`
	Name     string             `json:"name"`
	Digest   string             `json:"digest"`
	Rejected bool               `json:"rejected,omitempty"`
}

// A Finding is one thing to know about one file.
type Finding struct {
	Kind    Kind     `json:"kind"`
	Level   Level    `json:"level"`
	Path    string   `json:"path"` // from the workspace's root
	Line    int      `json:"line,omitempty"`
	Message string   `json:"message"` // completes "<path> …"
	Details []string `json:"details,omitempty"`
}

// A Kind is a sort of finding, and its rule in SARIF.
type Kind string

// The kinds.
const (
	InstructionFile Kind = "instruction"
	Collision       Kind = "rejected-instruction"
	Config          Kind = "runs-code"
	InstallScript   Kind = "install-script"
	GitConfig       Kind = "git-config"
	GitHook         Kind = "git-hook"
	LinkOut         Kind = "link-out"
	HiddenUnicode   Kind = "hidden-unicode"
	PolicyRequest   Kind = "policy"
	TrustChanged    Kind = "trust-changed"
	Unread          Kind = "unread"
)

func (k Kind) describe() string {
	return map[Kind]string{
		InstructionFile: "A file that a model is told to follow",
		Collision:       "Instructions that linde would keep from a model",
		Config:          "Config that an agent, an editor or a shell acts on unasked",
		InstallScript:   "Code that runs when packages are installed or built",
		GitConfig:       "A git setting or pointer that can lead to a program",
		GitHook:         "A program that git runs",
		LinkOut:         "A link that leads out of the workspace",
		HiddenUnicode:   "Characters that a model reads and a person does not see",
		PolicyRequest:   "What the repository's policy asks for",
		TrustChanged:    "A file that has changed since it was trusted",
		Unread:          "Something that the scan could not read",
	}[k]
}

// A Level is how much a finding matters.
type Level int

// The levels, named as in SARIF.
const (
	Note    Level = iota // worth knowing
	Warning              // it can run, and has not been trusted
	Error                // it hides something, or reaches for more than a repository gets
	Never                // above every finding
)

func levelNames() []string { return []string{"note", "warning", "error", "never"} }

func (l Level) String() string { return levelNames()[l] }

// MarshalText returns the level's name.
func (l Level) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText takes a level's name.
func (l *Level) UnmarshalText(text []byte) error {
	i := slices.Index(levelNames(), string(text))
	if i < 0 {
		return fmt.Errorf("%q is not one of note, warning, error, never", text)
	}
	*l = Level(i)
	return nil
}

// Reaches reports whether any finding is at least that grave.
func (r *Report) Reaches(level Level) bool {
	return len(r.Findings) > 0 && r.Findings[0].Level >= level
}
