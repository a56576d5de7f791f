package task

import (
	"errors"
	"fmt"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/trust"
)

// likelyBackend is the guess on which the sandbox is begun, before policy is read.
func likelyBackend(options Options) sandbox.Backend {
	if options.Sandbox == sandbox.Landlock.String() {
		return sandbox.Landlock
	}
	return sandbox.Namespaces
}

// chooseBackend follows policy, and refuses what the backend cannot enforce.
func (t *task) chooseBackend() error {
	effective := t.session.Policy.Effective()
	for _, request := range t.session.Policy.Narrowed() {
		if request.Key == "sandbox" && request.Layer == policy.Flag {
			return action.WithHint(fmt.Errorf("the landlock sandbox is forbidden: %s", request.Reason), "`linde doctor` says how to get the default one on this machine")
		}
	}
	if !effective.Landlock {
		return nil
	}
	t.spec.Backend = sandbox.Landlock
	if t.Stage {
		return action.WithHint(errors.New("the landlock sandbox cannot stage a run: it has no mounts, and so no overlay"), "leave out --stage, or use the default sandbox")
	}
	if len(effective.Tools) > 0 {
		return action.WithHint(errors.New("the landlock sandbox cannot broker tools"), "remove [tools] from your policy, or use the default sandbox")
	}
	for _, denied := range effective.Deny {
		if file, ok := sandbox.HostFileAt(denied); ok {
			return action.WithHint(fmt.Errorf("the landlock sandbox cannot hide %s, since programs need the host's %s", denied, file),
				"remove it from files.deny, or use the default sandbox")
		}
	}
	// An agent's pins are files mounted in /etc. OpenCode has even its model there.
	switch {
	case t.agent == nil:
	case t.agent.Host.Name == "opencode":
		return action.WithHint(errors.New("the landlock sandbox cannot give OpenCode its settings"), "use the default sandbox")
	case t.session.Trust() != trust.Trusted:
		return action.WithHint(fmt.Errorf("the landlock sandbox cannot keep a repository's config from %s", t.agent.Host.Title),
			"read `linde scan` and then run `linde trust`, or use the default sandbox")
	}
	return nil
}

// backend names the sandbox in the task's receipt.
func (t *task) backend() string {
	if t.box.KeepsRoot() {
		return t.spec.Backend.String() + ", as root"
	}
	return t.spec.Backend.String()
}
