package task

import (
	"linde.example/linde/internal/broker"
	"linde.example/linde/internal/sandbox"
)

// brokerTools stands a stub in for each brokered tool, and for git's ssh.
func (t *task) brokerTools() (err error) {
	// On Landlock, chooseBackend has refused any tools, and git is left its own ssh.
	if t.broker, err = broker.New(t.session, t.mediator); err != nil || t.inert() || t.spec.Backend == sandbox.Landlock {
		return err
	}
	if needed, err := t.broker.AddStubs(t.view); !needed {
		return err
	}
	t.whenBuilt = append(t.whenBuilt, func() error {
		wait, err := t.broker.Serve(t.ctx, t.box)
		if err == nil {
			t.whenEnded = append(t.whenEnded, t.broker.Close, wait)
		}
		return err
	})
	return nil
}
