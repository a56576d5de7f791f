// Package fleet carries the rsyslog files of docs/fleet.md into their test,
// which also runs as a user who cannot read the checkout.
package fleet

import "embed"

// Files holds ship.conf and collect.conf.
//
//go:embed *.conf
var Files embed.FS
