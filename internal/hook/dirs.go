package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
)

// Pins say where the operator's folders are, whatever variables a repository sets for a hook.
type Pins struct {
	operator.Dirs
	Account bool // for managed settings, which serve every user: the standard folders in the account's home
}

// Locate returns the pinned folders or, if nothing is pinned, the usual ones.
func (p Pins) Locate() (operator.Dirs, error) {
	if p == (Pins{}) {
		return operator.Locate()
	}
	if p.Account {
		home, err := accountHome()
		if err != nil {
			return operator.Dirs{}, action.WithHint(fmt.Errorf("cannot find your home folder: %w", err), "have an administrator give your account one")
		}
		p.Home = home
	}
	dirs := operator.Dirs{
		Home:   p.Home,
		Config: cmp.Or(p.Config, filepath.Join(p.Home, ".config/linde")),
		State:  cmp.Or(p.State, filepath.Join(p.Home, ".local/state/linde")),
	}
	for _, dir := range []*string{&dirs.Home, &dirs.Config, &dirs.State} {
		if !filepath.IsAbs(*dir) {
			return operator.Dirs{}, action.WithHint(errors.New("a pinned folder is not an absolute path"), "give --home, and make it, --config and --state absolute")
		}
		*dir = operator.Resolve(*dir)
	}
	return dirs, nil
}

// accountHome avoids os/user on Linux, where a static program falls back on $HOME for an account in a directory service.
func accountHome() (string, error) {
	uid := strconv.Itoa(os.Getuid())
	if runtime.GOOS == "darwin" {
		account, err := user.LookupId(uid)
		if err != nil {
			return "", err
		}
		return account.HomeDir, nil
	}
	entries, _ := os.ReadFile("/etc/passwd")
	if home := homeIn(entries, uid); home != "" {
		return home, nil
	}
	getent := exec.Command("/usr/bin/getent", "passwd", uid)
	getent.Env = []string{}
	entries, _ = getent.Output()
	if home := homeIn(entries, uid); home != "" {
		return home, nil
	}
	return "", fmt.Errorf("no account has the id %s", uid)
}

func homeIn(passwd []byte, uid string) string {
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) == 7 && fields[2] == uid {
			return fields[5]
		}
	}
	return ""
}
