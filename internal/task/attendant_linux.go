package task

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// outputPipeSize lets a large reply cross in few turns. It is the most that an ordinary user gets.
const outputPipeSize = 1 << 20

func (t *task) attend() error {
	if t.Attendant == nil {
		return nil
	}
	p, err := newPipes()
	if err != nil {
		return err
	}
	_, _ = unix.FcntlInt(p.stdout.Fd(), unix.F_SETPIPE_SZ, outputPipeSize) // a smaller one is only slower
	t.spec.Stdio[0], t.spec.Stdio[1] = p.stdin, p.stdout
	var attending sync.WaitGroup
	t.whenStarted = append(t.whenStarted, func() {
		p.handOver()
		attending.Go(func() {
			t.failure = t.Attendant.Attend(Link{Session: t.session, Mediator: t.mediator, Input: p.input, Output: p.output, Kill: t.box.Kill})
			if t.failure != nil {
				t.box.Kill()
			}
			select {
			case <-t.ctx.Done():
			case <-time.After(exitPatience):
				t.box.Kill()
			}
		})
	})
	t.whenEnded = append(t.whenEnded, func() {
		attending.Wait()
		p.close()
	})
	return nil
}

// homeFor names the private HOME of a command that has no workspace, so that its caches stay warm.
func homeFor(argv []string) string {
	sum := sha256.Sum256([]byte(strings.Join(argv, "\x00")))
	return "command-" + hex.EncodeToString(sum[:8])
}
