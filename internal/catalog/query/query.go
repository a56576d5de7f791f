// Package query says what a database statement would do, for SQL, Redis and
// the MongoDB shell. It looks at words, not at a grammar: a guard rail, which a
// stored procedure or a computed name goes around.
package query

import "linde.example/linde/internal/action"

// unknown stands for text that cannot be known, as catalog.Unknown does.
const unknown = "\x00"

// A Verdict is the gravest thing that some statements do. A change to the database is Remote.
type Verdict struct {
	Effect action.Effect
	Why    string
	Safer  string
	Shell  []string // commands that the client would run on this machine
}

// Judge classes text in "sql", "redis" or "mongo". For other languages ok is false.
func Judge(language, text string) (v Verdict, ok bool) {
	v.Effect = action.Read
	switch language {
	case "sql":
		v.sql(text)
	case "redis":
		v.redis(text)
	case "mongo":
		v.mongo(text)
	default:
		return Verdict{}, false
	}
	return v, true
}

func (v *Verdict) raise(effect action.Effect, why, safer string) {
	if effect < v.Effect {
		v.Effect, v.Why, v.Safer = effect, why, safer
	}
}

func (v *Verdict) changes() { v.raise(action.Remote, "changes the database", "") }

func (v *Verdict) unknown() {
	v.raise(action.Opaque, "runs statements that are not known until it runs", "write the statements out")
}

func (v *Verdict) destroys(why string) {
	v.raise(action.Irreversible, why, "write the statement to a file for a person to run")
}
