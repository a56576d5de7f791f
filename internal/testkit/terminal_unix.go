//go:build unix

package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A Terminal is a program on a real pseudo-terminal of 24 rows and 80 columns.
type Terminal struct {
	t      testing.TB
	Cmd    *exec.Cmd
	Master *os.File
	ended  chan struct{}

	mu     sync.Mutex
	output bytes.Buffer
	seen   int // Expect looks only past here
}

// Terminal starts a program on a terminal. It is killed when the test ends.
func (m *Machine) Terminal(cmd *exec.Cmd) *Terminal {
	m.T.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	Must(m.T, err)
	term := &Terminal{t: m.T, Cmd: cmd, Master: master, ended: make(chan struct{})}
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := master.Read(buffer)
			term.mu.Lock()
			term.output.Write(buffer[:n])
			term.mu.Unlock()
			if err != nil {
				_ = cmd.Wait()
				close(term.ended)
				return
			}
		}
	}()
	m.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = master.Close()
	})
	return term
}

// Type sends keys.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	_, err := term.Master.WriteString(keys)
	Must(term.t, err)
}

// Expect waits for text that comes after what the last Expect found.
func (term *Terminal) Expect(text string) {
	term.t.Helper()
	for deadline := time.Now().Add(Patience); ; time.Sleep(5 * time.Millisecond) {
		output := term.Output()
		if i := strings.Index(output[term.seen:], text); i >= 0 {
			term.seen += i + len(text)
			return
		}
		if time.Now().After(deadline) {
			term.t.Fatalf("gave up waiting for %q after %q", text, output)
		}
	}
}

// Output is all that the program has shown.
func (term *Terminal) Output() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.output.String()
}

// Resize changes the window's size.
func (term *Terminal) Resize(rows, columns uint16) {
	Must(term.t, pty.Setsize(term.Master, &pty.Winsize{Rows: rows, Cols: columns}))
}

// Wait returns the program's exit status.
func (term *Terminal) Wait() int {
	term.t.Helper()
	select {
	case <-term.ended:
	case <-time.After(Patience):
		term.t.Fatalf("gave up waiting for the end after %q", term.Output())
	}
	return term.Cmd.ProcessState.ExitCode()
}
