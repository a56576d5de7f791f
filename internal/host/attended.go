package host

import (
	"os"
	"slices"
	"strconv"
	"strings"
)

// maxAncestors reaches from a hook past its shell to the host.
const maxAncestors = 3

// geminiAttended reports whether the Gemini CLI that started this hook is surely
// interactive. Its payload does not tell, and headless it would wait for an answer for ever.
// Where there is no /proc, the answer is no.
func geminiAttended() bool {
	if os.Getenv("CI") == "true" || os.Getenv("GITHUB_ACTIONS") == "true" {
		return false
	}
	pid := strconv.Itoa(os.Getppid())
	for range maxAncestors {
		dir := "/proc/" + pid + "/"
		line, _ := os.ReadFile(dir + "cmdline")
		argv := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
		script := slices.IndexFunc(argv, func(arg string) bool {
			return strings.HasSuffix(arg, "/gemini") || strings.HasSuffix(arg, "/gemini.js")
		})
		if script >= 0 {
			return isTerminal(dir+"fd/0") && isTerminal(dir+"fd/1") && geminiInteractive(argv[script+1:])
		}
		status, _ := os.ReadFile(dir + "status")
		_, parent, _ := strings.Cut(string(status), "\nPPid:\t")
		pid, _, _ = strings.Cut(parent, "\n")
	}
	return false
}

func isTerminal(descriptor string) bool {
	device, _ := os.Readlink(descriptor)
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty")
}

// geminiInteractive accepts only flags that are known to leave a session interactive.
func geminiInteractive(args []string) bool {
	for i := 0; i < len(args); i++ {
		switch name, _, joined := strings.Cut(args[i], "="); name {
		case "-y", "--yolo", "-d", "--debug", "--skip-trust", "--screen-reader":
		case "-m", "--model", "-i", "--prompt-interactive", "-r", "--resume", "-w", "--worktree", "-e", "--extensions", "--approval-mode", "--include-directories":
			if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		default:
			return false
		}
	}
	return true
}
