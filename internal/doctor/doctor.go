// Package doctor finds out, by trying, what linde can do on this machine.
package doctor

import (
	"errors"
	"fmt"
	"os"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/session"
	"linde.example/linde/internal/workspace"
)

// A State says how much a finding matters.
type State string

// The states.
const (
	OK      State = "ok"
	Limited State = "limited" // something optional is missing
	Broken  State = "broken"  // linde will refuse to work
)

// A Finding is the result of one check.
type Finding struct {
	Name   string
	State  State
	Detail string
	Remedy string
}

// Examine runs every check.
func Examine(options session.Options) []Finding {
	dirs, err := operator.Locate()
	if err != nil {
		return []Finding{failure("home", Broken, err)}
	}
	policy, landlock := examinePolicy(dirs, options)
	findings := append(examineSandbox(dirs, landlock), policy, examineState(dirs))
	return append(findings, examineGuards(dirs)...)
}

func failure(name string, state State, err error) Finding {
	f := Finding{Name: name, State: state, Detail: err.Error()}
	if hinted, ok := errors.AsType[*action.Hinted](err); ok {
		f.Remedy = hinted.Hint
	}
	return f
}

// examinePolicy also reports whether the policy chooses the Landlock backend.
func examinePolicy(dirs operator.Dirs, options session.Options) (_ Finding, landlock bool) {
	w, err := workspace.Find(".", dirs)
	if err != nil {
		return failure("policy", Limited, err), false
	}
	defer w.Close()
	s, err := session.Load(options)
	if err != nil {
		return failure("policy", Broken, err), false
	}
	defer s.Close()
	files := display.Count(len(s.Policy.Report().Sources), "policy file")
	return Finding{Name: "policy", State: OK, Detail: fmt.Sprintf("%s for %s", files, s.Workspace.Root)}, s.Policy.Effective().Landlock
}

func examineState(dirs operator.Dirs) Finding {
	err := os.MkdirAll(dirs.State, 0o700)
	var probe *os.File
	if err == nil {
		probe, err = os.CreateTemp(dirs.State, "probe")
	}
	if err == nil {
		_, err = probe.WriteString("probe")
		err = errors.Join(err, probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return failure("receipts", Broken, action.WithHint(err, "free some space, or set XDG_STATE_HOME to a folder that you can write"))
	}
	return Finding{Name: "receipts", State: OK, Detail: "kept in " + dirs.State}
}
