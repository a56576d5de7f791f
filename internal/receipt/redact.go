package receipt

import (
	"cmp"
	"fmt"
	"strings"

	"linde.example/linde/internal/action"
)

// Limits on what an agent or a repository can put in one line. A receipt must
// be written even for an absurd request, so the excess is cut, and marked.
const (
	maxText  = 4096
	maxItems = 200
)

// subject keeps what may be stored of a decision.
func (l *Log) subject(d *Decision) Subject {
	a := &d.Action
	s := l.common
	s.Capability, s.Effect, s.Verdict, s.Rule = a.Kind, a.Effect, d.Ruling.Verdict, redactRule(d.Ruling.Rule)
	s.Action, s.Target, s.Resolved = Name(*a), redact(a.Target), redact(a.Resolved)
	s.Secret, s.Why, s.Approval = redact(a.Secret), redact(a.Why), d.Approval
	if d.Approval.Granted() {
		s.ApprovalRef = d.Approval.ID
	}
	s.Arguments = l.key.arguments(&a.Command)
	if d.Call != "" {
		s.Call = l.key.name("call", d.Call)
	}
	switch {
	case d.Result == action.Blocked:
		s.Scope = "none"
	case s.Resolved == "" || s.Resolved == s.Action:
		s.Scope = a.Effect.String() + ": " + s.Action
	default:
		s.Scope = a.Effect.String() + ": " + s.Action + " on " + s.Resolved
	}
	return s
}

// Name is how a receipt names an action.
func Name(a action.Action) string {
	a.Path, _, _ = strings.Cut(a.Path, "?")
	return redact(a.String())
}

// Target is an action's real target, as a receipt would keep it.
func Target(a action.Action) string { return redact(cmp.Or(a.Resolved, a.Target)) }

// redact drops the credentials, query and fragment of each URL in s. Surfaces
// should pass none; this holds when one does.
func redact(s string) string {
	if strings.Contains(s, "://") {
		words := strings.Split(s, " ")
		for i, word := range words {
			if scheme, rest, ok := strings.Cut(word, "://"); ok {
				words[i] = scheme + "://" + redactURL(rest)
			}
		}
		s = strings.Join(words, " ")
	}
	if len(s) > maxText {
		return strings.ToValidUTF8(s[:maxText], "") + "…"
	}
	return s
}

// redactURL takes what follows "://". A password may hold an unescaped "/" or
// "?", so anything between a colon and the last "@" is taken for one.
func redactURL(rest string) string {
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		before := rest[:at]
		switch end := strings.IndexAny(before, "/?#"); {
		case end < 0:
			rest = rest[at+1:]
		case strings.Contains(before[:end], ":") && !endsInPort(before[:end]):
			if strings.ContainsAny(before, "?#") {
				return "…" // what follows the "@" is a host, or the end of a query
			}
			rest = rest[at+1:]
		default:
			rest = rest[strings.LastIndexByte(before[:end], '@')+1:]
		}
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func endsInPort(host string) bool {
	name := strings.TrimRight(host, "0123456789")
	return name != host && strings.HasSuffix(name, ":")
}

func redactRule(r action.Rule) action.Rule {
	r.File, r.Text = redact(r.File), redact(r.Text)
	return r
}

func redactLaunch(l Launch) Launch {
	all := l.Narrowed
	l.Narrowed = nil
	for _, d := range all[:min(len(all), maxItems)] {
		l.Narrowed = append(l.Narrowed, Difference{redact(d.Requested), redact(d.Effective), redact(d.Reason), redactRule(d.Rule)})
	}
	if len(all) > maxItems {
		l.Narrowed = append(l.Narrowed, Difference{Requested: fmt.Sprintf("%d more", len(all)-maxItems), Reason: "too many to list"})
	}
	return l
}

func redactProvenance(p Provenance) Provenance {
	all := p.Instructions
	p.Instructions = nil
	for _, i := range all[:min(len(all), maxItems)] {
		i.Name = redact(i.Name)
		p.Instructions = append(p.Instructions, i)
	}
	if len(all) > maxItems {
		rest := digestOf(fmt.Appendf(nil, "%q", all[maxItems:]))
		p.Instructions = append(p.Instructions, Instruction{Name: fmt.Sprintf("%d more", len(all)-maxItems), Digest: rest})
	}
	return p
}

// Redact returns text as a receipt would keep it: cut, and with no credentials in its URLs.
func Redact(text string) string { return redact(text) }

// addOutcome adds o to a line that may stand for several.
func (r *Receipt) addOutcome(o Outcome) {
	r.Count++
	r.Result, r.Exit, r.Reached, r.Detail = o.Result, o.Exit, redact(o.Resolved), redact(o.Detail)
	r.Sent += o.Sent
	r.Received += o.Received
	for _, ref := range o.Artifacts[:min(len(o.Artifacts), maxItems)] {
		r.ArtifactRefs = append(r.ArtifactRefs, redact(ref))
	}
}
