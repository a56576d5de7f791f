//go:build !linux

package egress

import "net"

// spliceBurst moves nothing here, so pump copies everything.
func spliceBurst(_, _ net.Conn, _ gate, _ int64) (int64, error) { return 0, nil }
