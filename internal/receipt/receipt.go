// Package receipt keeps the record of every action, and checks that record.
// Write with Open; read and verify with OpenStore.
//
// Everything is beneath "receipts" in the state folder:
//
//	tasks/ID.jsonl     one task's receipts, a JSON object a line
//	policies/HEX.json  the policy behind each policy_digest
//	ledger.jsonl       a line when a task begins, and one each time it is sealed
//	checkpoint         the ledger's size and root, as a signed C2SP checkpoint
//	running/ID         an empty mark, until that task is sealed
//	digest.key, signing.key
//
// A task's lines are the leaves of an RFC 6962 tree, whose size and root a seal
// records. The ledger's lines are the leaves of a second tree, whose root is
// signed. So one signature covers every sealed line, and one task can be proved
// without the others. Each line also carries its own offset and a MAC, which
// protect it before it is sealed and tell which line was changed.
//
// Fields may be added within a version. Whoever can read the keys can rewrite
// all of this; only a checkpoint kept elsewhere shows that.
package receipt

import (
	"time"

	"linde.example/linde/internal/action"
)

// formatVersion is in every receipt, ledger entry, key and checkpoint.
const formatVersion = 1

// An Event says what a line adds to the record.
type Event string

// The events.
const (
	Decided   Event = "decision"   // written before the effect
	Repeated  Event = "repeat"     // Count more of the decision at offset Of
	Ended     Event = "outcome"    // how Count of the decision at offset Of ended
	Completed Event = "completion" // how the decisions of a host's Call ended
)

// A Receipt is one line of a task's log, or a decision folded with what followed it.
type Receipt struct {
	Version      int           `json:"version"`
	Offset       int64         `json:"offset"` // where the line starts in its log
	Time         time.Time     `json:"time"`
	Event        Event         `json:"event"`
	Of           int64         `json:"of"`
	Count        int64         `json:"count"`
	Result       action.Result `json:"result"`
	ArtifactRefs []string      `json:"artifact_refs"`
	Subject
	Launch   *Launch   `json:"launch"` // on a task's first line, and on its start
	Exit     *int      `json:"exit_status"`
	Reached  string    `json:"reached"` // folding makes it the resolved target
	Detail   string    `json:"detail"`
	Sent     int64     `json:"bytes_sent"`
	Received int64     `json:"bytes_received"`
	Until    time.Time `json:"until"` // when folded: the time of the last line about it
}

// A Subject is who asked for what, and the answer. Repeats have the same Subject.
type Subject struct {
	TaskID           string         `json:"task_id"`
	Surface          action.Surface `json:"surface"`
	PolicyDigest     string         `json:"policy_digest"`
	RepositoryDigest string         `json:"repository_digest"`
	RuntimeIdentity  string         `json:"runtime_identity"`
	Capability       action.Kind    `json:"requested_capability"`
	Scope            string         `json:"effective_scope"`
	ApprovalRef      string         `json:"approval_ref"` // stored as null when empty
	Approval         Approval       `json:"approval,omitzero"`
	Effect           action.Effect  `json:"effect"`
	Verdict          action.Verdict `json:"verdict"`
	Rule             action.Rule    `json:"rule"`
	Action           string         `json:"action"`
	Target           string         `json:"target"`
	Resolved         string         `json:"resolved_target"`
	Arguments        string         `json:"arguments_digest"`
	Secret           string         `json:"secret"` // its name
	Why              string         `json:"why"`
	Call             string         `json:"call"` // a keyed digest of the host's call id
}

// An Approval is a question put to a person, and what came of it. With the
// receipt's effect, targets, digests and result, it is all that a yes binds.
type Approval struct {
	ID            string    `json:"id"`
	Requester     string    `json:"requester"`
	Approver      string    `json:"approver,omitempty"` // empty while nobody has answered
	Scope         string    `json:"scope,omitempty"`    // of a yes: once, task or always
	RequestDigest string    `json:"request_digest"`
	NotBefore     time.Time `json:"not_before,omitzero"`
	NotAfter      time.Time `json:"not_after,omitzero"` // absent if it ends with a process
	Reused        bool      `json:"reused,omitempty"`   // the yes was to an earlier action, and covers this one
}

// Granted reports whether the answer was yes.
func (a Approval) Granted() bool { return a.Scope != "" }

// A Launch is what was settled before a task's first action.
type Launch struct {
	Workspace     string       `json:"workspace"`
	Backend       string       `json:"sandbox"`
	SkippedPolicy string       `json:"skipped_policy"` // the repository's file, if the operator went on without it
	Narrowed      []Difference `json:"narrowed"`
	Provenance
}

// Provenance is how far the repository was trusted, and what a model was told.
type Provenance struct {
	Trust        string        `json:"trust"`
	Instructions []Instruction `json:"instructions"`
}

// An Instruction is one source of text for a model.
type Instruction struct {
	Origin string `json:"origin"`
	Name   string `json:"name"`
	Digest string `json:"digest"`
	Status string `json:"status"` // loaded, rejected, or only present for the program to read
}

// A Difference is one request that the effective policy does not grant as it was made.
type Difference struct {
	Requested string      `json:"requested"`
	Effective string      `json:"effective"`
	Reason    string      `json:"reason"`
	Rule      action.Rule `json:"rule"`
}

// A Task is what all the receipts of one log have in common.
type Task struct {
	Surface action.Surface

	// Session, if set, names a log that many processes share, such as the hook
	// calls of one host session. They never sign; a later command seals for them.
	Session string

	Policy           []byte // the effective policy's document
	RepositoryDigest string
	Launch           Launch

	// Provenance is asked only for a line that has a Launch, so a hook call
	// that joins a log reads no file for it.
	Provenance func() Provenance
}

// A Decision is an action and the answer to it.
type Decision struct {
	Action   action.Action
	Ruling   action.Ruling
	Result   action.Result // Inconclusive if an outcome is to follow
	Approval Approval      // of an ask
	Call     string        // the id by which Complete finds it
	Backend  string        // the sandbox, for action.Start
}

// An Outcome is how a permitted action ended.
type Outcome struct {
	Result         action.Result
	Exit           *int   // a process's exit status
	Resolved       string // the real target, if only acting showed it: the address dialled
	Detail         string // linde's own words, with no private text
	Sent, Received int64  // bytes
	Artifacts      []string
}
