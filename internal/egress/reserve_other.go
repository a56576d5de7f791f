//go:build !linux

package egress

// Reserve has nothing to do where there is no sandbox.
func Reserve(uint16) (release func(), err error) { return func() {}, nil }

func isReserved(uint16) bool { return false }
