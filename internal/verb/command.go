package verb

import (
	"slices"
	"strings"

	"linde.example/linde/internal/action"
)

// Command classes a command by its name and by the verb that opens its
// description. Where they differ the graver counts, except that a description
// alone cannot make a read of a name that promises something else.
// verbAbove is the effect of the nearest parent that is a verb, if there is one.
func Command(name string, aliases []string, summary string, verbAbove *action.Effect) (effect action.Effect, known bool) {
	if name == "help" {
		return action.Read, true
	}
	effect, known = Effect(name)
	if verbAbove != nil && (!known || *verbAbove == action.Irreversible) {
		effect, known = *verbAbove, true // "delete cluster", "get pods"
	}
	if slices.ContainsFunc(aliases, Irreversible) {
		return action.Irreversible, true
	}
	described, ok := describedEffect(summary)
	switch {
	case ok && known:
		return effect.Graver(described), true
	case ok:
		return described, true
	default:
		return effect, known
	}
}

// describedEffect reads the verbs in command position: the first word, and
// those joined to it, as in "Stop and remove containers".
func describedEffect(summary string) (effect action.Effect, known bool) {
	effect = action.Read
	words := Split(summary)
	for i, word := range words {
		if word == "irreversibly" || word == "irreversible" || word == "irrevocably" {
			return action.Irreversible, true
		}
		opens := i == 0 || i == 1 && strings.HasSuffix(words[0], "ly")
		joined := i > 0 && (words[i-1] == "and" || words[i-1] == "or" || words[i-1] == "then")
		// In "List invoices and refunds" the last word is a noun.
		joined = joined && strings.HasSuffix(word, "s") == strings.HasSuffix(words[0], "s")
		if e, ok := wordEffect(word); ok && (opens || joined && e != action.Read) {
			effect, known = effect.Graver(e), true
		}
	}
	return effect, known
}

func wordEffect(word string) (action.Effect, bool) {
	for _, stem := range []string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es")} {
		if stem == "display" || stem == "output" || stem == "return" {
			return action.Read, true
		}
		if stem == "check" || stem == "download" || stem == "fetch" {
			break // these also open "Check out a branch" and "Fetch and run"
		}
		if effect, ok := Effect(stem); ok {
			return effect, true
		}
	}
	return action.Remote, false
}

// Switch is the least that a call does with a flag that takes no value: "list --purge" is no read.
func Switch(name string) action.Effect {
	words := Split(name)
	switch {
	case len(words) == 0 || words[0] == "rm":
		return action.Read
	case Irreversible(words[0]):
		return action.Irreversible
	case slices.Contains([]string{"fix", "apply", "repair", "reset", "clear", "rotate"}, words[0]):
		return action.Remote
	default:
		return action.Read
	}
}
