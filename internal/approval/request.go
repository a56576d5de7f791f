// Package approval keeps the questions that wait for a person, and the answers.
//
// Whoever answers starts at Open and uses Pending, Approve, Deny, Rules and
// Revoke. The mediator asks with Submit. They meet only in files,
// beneath "approvals" in the state folder, where no sandbox reaches:
//
//	PLACE-DIGEST.request  a Request as JSON, until it is used or expires
//	TASK-ID.rule          a Rule for one task, as JSON
//	key                   keys the digests, and encrypts the arguments
//	approvers             locked by whoever is waiting to answer
//
// Every change is made under a lock on the folder. To use an approval is to
// remove its file, so it is used once however many race for it.
package approval

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/receipt"
)

const formatVersion = 1

// How long things last.
const (
	pendingFor  = time.Hour
	approvedFor = 15 * time.Minute
	deniedFor   = 20 * time.Second // so that a program's own retries do not ask again
	taskRuleFor = 24 * time.Hour   // for a task whose end linde does not see
)

// Bounds on what an agent can make linde keep.
const (
	maxPerWorkspace = 64
	maxShownText    = 16 << 10 // of one value; the digest covers all of it
	maxDetails      = 64
	maxItems        = 32
)

// A Scope is how far a yes reaches.
type Scope string

// The scopes.
const (
	Once    Scope = "once"
	ForTask Scope = "task"
	Always  Scope = "always" // in this repository
)

// A Channel is where an answer was given.
type Channel string

// The channels.
const (
	Terminal    Channel = "terminal" // the task's own
	Command     Channel = "command"
	Page        Channel = "page"
	Elicitation Channel = "elicitation" // an MCP client's word that its user said yes
)

// An Asker is the task that has a question.
type Asker struct {
	Task         string         `json:"task_id"`
	Surface      action.Surface `json:"surface"`
	Requester    string         `json:"requester"` // its runtime identity
	Workspace    string         `json:"workspace"`
	Repository   string         `json:"repository"` // the main worktree
	PolicyDigest string         `json:"policy_digest"`
}

// A Request is one question. All its text may come from an agent.
type Request struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Asker
	Items   []Item    `json:"actions"` // more than one only for a host's call that does several things
	Digest  string    `json:"request_digest"`
	Choices []Scope   `json:"choices"` // the scopes that Approve accepts
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Answer  *Answer   `json:"answer,omitempty"`
}

// An Item is one action of a Request.
type Item struct {
	Capability action.Kind    `json:"requested_capability"`
	Effect     action.Effect  `json:"effect"`
	Action     string         `json:"action"` // its name, as in receipts
	Target     string         `json:"resolved_target"`
	Hosts      []string       `json:"hosts,omitempty"` // that the command may then reach
	Why        string         `json:"why,omitempty"`
	Rule       action.Rule    `json:"rule"`              // that asks
	Reach      policy.Reach   `json:"reach,omitzero"`    // what ForTask and Always would cover
	Details    []action.Given `json:"details,omitempty"` // the normalized arguments, and what else is bound
}

// An Answer is what a person said.
type Answer struct {
	Scope    Scope     `json:"scope,omitempty"` // empty for no
	Approver string    `json:"approver"`
	Time     time.Time `json:"time"`
}

// A Question is an action for which policy says ask, and the rule that says so.
type Question struct {
	Action action.Action
	Rule   action.Rule
}

// Approved reports whether the answer was yes.
func (r *Request) Approved() bool { return r.Answer != nil && r.Answer.Scope != "" }

// Name names the request's actions, without any private text.
func (r *Request) Name() string {
	var names []string
	for _, item := range r.Items {
		names = append(names, item.Action)
	}
	return strings.Join(names, "; ")
}

func itemOf(q Question) Item {
	a := q.Action
	item := Item{
		Capability: a.Kind, Effect: a.Effect, Action: receipt.Name(a), Target: receipt.Target(a),
		Hosts: a.Hosts, Why: clip(a.Why), Rule: q.Rule,
	}
	item.Reach, _ = policy.ReachOf(a)
	if len(a.Command.Words) > 0 {
		item.Details = []action.Given{{Label: "command", Text: clip(normalized(a.Command))}}
	}
	if a.Secret != "" {
		item.Details = append(item.Details, action.Given{Label: "secret", Text: a.Secret})
	}
	for _, given := range circumstances(a) {
		if given.Text != "" && len(item.Details) < maxDetails {
			item.Details = append(item.Details, action.Given{Label: clip(given.Label), Text: clip(given.Text)})
		} else if given.Text != "" {
			item.Details[maxDetails-1] = action.Given{Label: "…", Text: "and more, which is not shown"}
		}
	}
	return item
}

func clip(text string) string {
	if len(text) <= maxShownText {
		return text
	}
	return text[:maxShownText] + "… and " + display.Count(len(text)-maxShownText, "more byte")
}

// normalized spells a command one way: aliases resolved, each flag under its first name.
func normalized(c action.Command) string {
	words := []string{Spell(c.Words)}
	for _, f := range c.Flags {
		word := quoted(f.Names[0])
		if f.Value != "" {
			word += "=" + quoted(f.Value)
		}
		words = append(words, word)
	}
	for _, operand := range c.Operands {
		words = append(words, quoted(operand))
	}
	return strings.Join(words, " ")
}

// circumstances are a's Given, and its argv if the normal form has lost any of
// it, such as a flag that is turned off.
func circumstances(a action.Action) []action.Given {
	c := &a.Command
	kept := map[string]bool{"--": true}
	for _, word := range slices.Concat(c.Words, c.Operands) {
		kept[word] = true
	}
	for _, f := range c.Flags {
		for _, name := range f.Names {
			kept[name], kept[f.Value], kept[name+"="+f.Value], kept[name+f.Value] = true, true, true, true
		}
	}
	if len(c.Argv) > 0 && slices.ContainsFunc(c.Argv[1:], func(word string) bool { return !kept[word] }) {
		return append([]action.Given{{Label: "as typed", Text: Spell(c.Argv[1:])}}, a.Given...)
	}
	return a.Given
}

// Spell joins words so that each can be told from the next.
func Spell(words []string) string {
	spelled := make([]string, len(words))
	for i, word := range words {
		spelled[i] = quoted(word)
	}
	return strings.Join(spelled, " ")
}

func quoted(word string) string {
	if word == "" || strings.ContainsAny(word, ` "'\`) || display.Text(word) != word {
		return strconv.Quote(word)
	}
	return word
}

func choicesFor(asker Asker, questions []Question, items []Item) []Scope {
	switch {
	case slices.ContainsFunc(items, func(item Item) bool { return item.Reach == policy.Reach{} }):
		return []Scope{Once}
	case !policy.CanName(asker.Repository), slices.ContainsFunc(questions, func(q Question) bool { return !policy.Liftable(q.Action, q.Rule) }):
		return []Scope{Once, ForTask}
	default:
		return []Scope{Once, ForTask, Always}
	}
}
