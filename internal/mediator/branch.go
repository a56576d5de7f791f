package mediator

// Branch returns a Mediator for one part of m's task. It decides, asks and
// records as m does, and keeps its refusals apart. Only m is to be closed.
func (m *Mediator) Branch() *Mediator {
	return &Mediator{judge: m.judge, log: m.log, approver: m.approver}
}
