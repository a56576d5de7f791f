package main

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/testkit"
)

// shellOn starts the operator's own interactive shell.
func shellOn(m *testkit.Machine) *testkit.Terminal {
	testkit.Need(m.T, "bash")
	cmd := m.Command("bash", "--norc", "-i")
	cmd.Env = append(cmd.Env, "PS1=outside> ")
	term := m.Terminal(cmd)
	term.Expect("outside> ")
	return term
}

func TestTerminalResizeAndInterrupt(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	term := m.Terminal(m.Command("linde", "run", "--", "sh", "-c",
		`trap 'stty size' WINCH; trap 'echo handled; exit 3' INT; tty; stty size; while :; do sleep 0.05; done`))
	term.Expect("/dev/pts/")
	term.Expect("24 80")
	term.Resize(40, 100)
	term.Expect("40 100")
	term.Type("\x03")
	term.Expect("handled")
	if status := term.Wait(); status != 3 {
		t.Errorf("status %d", status)
	}
}

func TestTerminalSuspendStopsEverything(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	// The second process is in another session, so the terminal's own signal misses it.
	m.Write("work", "#!/bin/sh\nsetsid sleep 600.25 &\nuntil pgrep -x sleep >/dev/null; do :; done; echo ready; read line; echo \"got $line\"")
	term := shellOn(m)
	term.Type("linde run -- ./work\n")
	term.Expect("ready")
	states := func() string {
		return m.Sh("ps -u " + m.Sh("id -u | tr -d '\n'") + ",2147483392 -o stat=,args= | grep 'sleep 600[.]25' | cut -c1")
	}
	if states() == "T\n" {
		t.Fatal("stopped too early")
	}
	term.Type("\x1a")
	term.Expect("Stopped")
	term.Expect("outside> ")
	testkit.Eventually(t, "the background process stops", func() bool { return states() == "T\n" })
	term.Type("fg\n")
	testkit.Eventually(t, "it goes on", func() bool { return states() != "T\n" })
	term.Type("again\r")
	term.Expect("got again")
	term.Expect("outside> ")
}

func TestTerminalRunsVim(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "vim")
	m := testkit.NewMachine(t)
	term := shellOn(m)
	term.Type("linde run -- vim -u NONE -n note\n")
	term.Expect("[New")
	term.Type("ityped\x1b")
	rows := uint16(30)
	testkit.Eventually(t, "vim sees the size", func() bool {
		rows ^= 1 // vim can miss a resize while it draws
		term.Resize(rows, 111)
		term.Type(":echo 'col'.'umns='.&columns\r")
		term.Expect("columns=")
		return strings.Contains(term.Output(), "columns=111")
	})
	term.Type("\x1a")
	term.Expect("Stopped")
	term.Expect("outside> ")
	term.Type("fg\n")
	term.Expect("typed")
	term.Type(":wq\r")
	term.Expect("outside> ")
	if got := m.Read("note"); got != "typed\n" {
		t.Errorf("the note holds %q", got)
	}
}

func TestTerminalHasJobControlAndGetsItsModeBack(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	term := m.Terminal(m.Command("sh", "-c", "linde run -- env 'PS1=inside> ' bash --norc; echo ended; read line"))
	term.Expect("inside> ")
	term.Type("sh -c 'echo $((6*7)); exec sleep 600'\r")
	term.Expect("42")
	term.Type("\x1a")
	term.Expect("Stopped")
	term.Expect("inside> ")
	term.Type("kill -9 %1; stty -echo; exit\r")
	term.Expect("ended")
	mode, err := unix.IoctlGetTermios(int(term.Master.Fd()), unix.TCGETS)
	testkit.Must(t, err)
	if mode.Lflag&unix.ECHO == 0 || mode.Lflag&unix.ICANON == 0 {
		t.Error("the terminal was left raw")
	}
}

func TestTerminalInAPipeline(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	term := m.Terminal(m.Command("sh", "-c", "linde run -- sh -c 'echo note >&2; cat' | tr a-z A-Z"))
	term.Expect("note\r\n")
	term.Type("line\n\x04")
	term.Expect("LINE\r\n")
	if status := term.Wait(); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestTerminalCannotBeTypedInto(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "python3")
	m := testkit.NewMachine(t)
	m.Write("push.py", "import fcntl, termios\nfor key in b'touch ../typed\\n': fcntl.ioctl(0, termios.TIOCSTI, bytes([key]))\n")
	term := shellOn(m)
	term.Type("linde run -- /usr/bin/python3 push.py; echo end$?\n")
	term.Expect("end1")
	term.Type("echo $((6*7))\n")
	term.Expect("42")
	if m.Exists("../typed") {
		t.Fatal("keys reached the operator's shell")
	}
	// The control works only where the kernel still has the call.
	if legacy, _ := os.ReadFile("/proc/sys/dev/tty/legacy_tiocsti"); string(legacy) != "0\n" {
		term.Type("/usr/bin/python3 push.py\n")
		testkit.Eventually(t, "the control types", func() bool { return m.Exists("../typed") })
	}
}
