package testkit

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// hideManagedSettings starts the tests again in a mount namespace where the agent
// hosts' folders in /etc are empty. Guard and doctor would read them otherwise.
func hideManagedSettings() error {
	script := ""
	for _, dir := range []string{"/etc/claude-code", "/etc/codex", "/etc/gemini-cli", "/etc/opencode"} {
		var fs unix.Statfs_t
		if unix.Statfs(dir, &fs) == nil && fs.Type != unix.TMPFS_MAGIC {
			script += "mount -n -t tmpfs -o mode=755 none " + dir + "; "
		}
	}
	if script == "" {
		return nil
	}
	unshare, err := exec.LookPath("unshare")
	if err != nil {
		return err
	}
	argv := []string{unshare, "--mount"}
	if os.Getuid() != 0 {
		argv = append(argv, "--map-current-user", "--keep-caps")
	}
	argv = append(argv, "sh", "-ec", script+`exec setpriv --ambient-caps=-all --inh-caps=-all "$@"`, "sh")
	return syscall.Exec(unshare, append(argv, os.Args...), os.Environ())
}
