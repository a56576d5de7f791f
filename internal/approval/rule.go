package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/policy"
)

// A Rule is a standing approval: an effect, a target and an end.
type Rule struct {
	Version    int          `json:"version"`
	ID         string       `json:"id"`
	Scope      Scope        `json:"scope"` // ForTask or Always
	Repository string       `json:"repository"`
	Reach      policy.Reach `json:"reach"`

	// Always: where the user's policy has it.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`

	// ForTask: the task, and the request whose answer made it.
	Task    string    `json:"task_id,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	Origin  *Origin   `json:"origin,omitempty"`
}

// An Origin is what a task's Rule keeps of the request that made it.
type Origin struct {
	Request   string `json:"request"`
	Digest    string `json:"request_digest"`
	Requester string `json:"requester"`
	Answer    Answer `json:"answer"`
}

func taskRuleName(asker Asker, reach policy.Reach) (file, id string) {
	sum := name(asker.Task, asker.Workspace, asker.PolicyDigest, reach.Kind, reach.Name, reach.Effect.String())
	return asker.Task + "-" + sum + ruleSuffix, sum[:8]
}

func (s *Store) addTaskRules(r Request, asker Asker) error {
	_, err := s.sweep("", ruleSuffix)
	for _, item := range r.Items {
		file, id := taskRuleName(asker, item.Reach)
		rule := Rule{
			Version: formatVersion, ID: id, Scope: ForTask, Repository: asker.Repository, Reach: item.Reach,
			Task: asker.Task, Expires: r.Answer.Time.Add(taskRuleFor),
			Origin: &Origin{Request: r.ID, Digest: r.Digest, Requester: r.Requester, Answer: *r.Answer},
		}
		content, _ := json.Marshal(rule) // it holds nothing that can fail
		err = errors.Join(err, s.putUntil(file, content, rule.Expires))
	}
	return err
}

func (s *Store) loadRule(file string) (rule Rule, ok bool) {
	content, err := os.ReadFile(s.path(file))
	ok = err == nil && json.Unmarshal(content, &rule) == nil
	return rule, ok && rule.Version == formatVersion && rule.Origin != nil && s.now().Before(rule.Expires)
}

// RuleFor returns the task's rule that covers a. It reads it anew, so a revocation holds at once.
func (s *Store) RuleFor(asker Asker, a action.Action) (Rule, bool) {
	reach, ok := policy.ReachOf(a)
	if !ok {
		return Rule{}, false
	}
	file, _ := taskRuleName(asker, reach)
	return s.loadRule(file)
}

// EndTask drops a task's rules.
func (s *Store) EndTask(task string) error {
	files, err := s.names(task+"-", ruleSuffix)
	for _, file := range files {
		_ = os.Remove(s.path(file)) // else it expires, and no other task can use it
	}
	return trouble(err)
}

// Rules returns the standing approvals: those in the user's policy, then those of tasks.
func (s *Store) Rules() ([]Rule, error) {
	file, err := policy.ReadApprovals(s.dirs)
	if err != nil {
		return nil, policyTrouble(err)
	}
	rules := []Rule{}
	for _, a := range file.All {
		rules = append(rules, Rule{
			Version: formatVersion, ID: name(a.Repository, a.Reach.Kind, a.Reach.Name)[:8], Scope: Always,
			Repository: a.Repository, Reach: a.Reach, File: policy.UserFile(s.dirs), Line: file.Line(a),
		})
	}
	files, err := s.names("", ruleSuffix)
	for _, file := range files {
		if rule, ok := s.loadRule(file); ok {
			rules = append(rules, rule)
		}
	}
	return rules, trouble(err)
}

// Revoke ends one of the Rules, and whatever its answer left for tasks to use.
// A task that started while an Always rule was in the policy keeps it.
func (s *Store) Revoke(id string) (rule Rule, err error) {
	err = s.locked(func(k key) error {
		rules, err := s.Rules()
		if err != nil {
			return err
		}
		i := slices.IndexFunc(rules, func(r Rule) bool { return r.ID == id })
		if i < 0 {
			return action.WithHint(fmt.Errorf("no rule %q: %w", id, ErrUnknown), "`linde revoke` lists the rules")
		}
		if rule = rules[i]; rule.Scope == Always {
			if err := s.forget(k, rule); err != nil {
				return err
			}
		}
		files, err := s.names(rule.Task, ruleSuffix)
		for _, file := range files {
			if other, _ := s.loadRule(file); other.Repository == rule.Repository && other.Reach == rule.Reach {
				err = errors.Join(err, os.Remove(s.path(file)))
			}
		}
		return err
	})
	return rule, trouble(err)
}

// forget takes rule out of the user's policy, along with any answer that would bring it back for a task.
func (s *Store) forget(k key, rule Rule) error {
	file, err := policy.ReadApprovals(s.dirs)
	if err == nil {
		err = file.Remove(policy.Approval{Repository: rule.Repository, Reach: rule.Reach})
	}
	if err != nil {
		return policyTrouble(err)
	}
	all, err := s.requests(k)
	for _, r := range all {
		if r.Approved() && r.Repository == rule.Repository && slices.ContainsFunc(r.Items, func(item Item) bool { return item.Reach == rule.Reach }) {
			err = errors.Join(err, os.Remove(s.path(r.file())))
		}
	}
	return err
}
