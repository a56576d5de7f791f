package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"linde.example/linde/internal/action"
)

// Submit returns the request for these questions: the one already stored if
// they were asked before under the same policy, or else a new one. If it comes
// back approved, the approval is now used up.
func (s *Store) Submit(asker Asker, questions ...Question) (r Request, err error) {
	if len(questions) > maxItems {
		return r, action.WithHint(fmt.Errorf("one call may need at most %d approvals", maxItems), "split it into several")
	}
	err = s.locked(func(k key) error {
		r = Request{Version: formatVersion, Asker: asker, Digest: k.digest(asker, questions)}
		if stored := s.load(k, r.file()); stored != nil {
			r = *stored
			return s.use(r, asker)
		}
		for _, q := range questions {
			r.Items = append(r.Items, itemOf(q))
		}
		r.ID, r.Choices = randomHex(4), choicesFor(asker, questions, r.Items)
		r.Created = s.now().UTC()
		r.Expires = r.Created.Add(pendingFor)
		return errors.Join(s.makeRoom(k, asker.Workspace), s.save(k, r))
	})
	return r, trouble(err)
}

// Unanswered reports whether r is still pending. It takes no lock and changes
// nothing, so a waiter polls it, and then submits again to learn the answer.
func (s *Store) Unanswered(r Request) bool {
	var stored record
	content, err := os.ReadFile(s.path(r.file()))
	return err == nil && json.Unmarshal(content, &stored) == nil && stored.ID == r.ID && stored.Answer == nil && s.now().Before(stored.Expires)
}

// use spends r's approval, if it has one. A wider answer becomes rules for the
// task that uses it, whose policy was read before the answer was given.
func (s *Store) use(r Request, asker Asker) error {
	if !r.Approved() {
		return nil
	}
	if err := os.Remove(s.path(r.file())); err != nil || r.Answer.Scope == Once {
		return err
	}
	return s.addTaskRules(r, asker)
}

// makeRoom drops the oldest question of a workspace that has too many, so that
// a flood neither grows without end nor crowds out another workspace's.
func (s *Store) makeRoom(k key, workspace string) error {
	files, err := s.sweep(placeOf(workspace), requestSuffix)
	if len(files) < maxPerWorkspace {
		return err
	}
	for _, file := range files {
		if r := s.load(k, file); r == nil || !r.Approved() {
			return os.Remove(s.path(file))
		}
	}
	return nil // a person approved each of them
}
