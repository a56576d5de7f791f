package sandbox

import (
	"errors"
	"strings"

	"linde.example/linde/internal/action"
)

var errNested = action.WithHint(errors.New("this is already a linde sandbox, and another cannot start inside it"),
	"run the command as it is; to change what is allowed, start a new task from outside")

// explain adds the remedy to a failure that comes from the machine rather than from the Spec.
func explain(err error) error {
	switch text := err.Error(); {
	case strings.Contains(text, "seccomp"):
		return action.WithHint(err, "linde needs Linux 5.19 or later, and no other seccomp supervisor around it; see `linde doctor`")
	case strings.Contains(text, "namespace"), strings.Contains(text, "/proc"):
		return action.WithHint(err, "this machine restricts user namespaces; `linde doctor` names the cause and the fix")
	}
	return err
}
