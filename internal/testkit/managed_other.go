//go:build !linux

package testkit

// hideManagedSettings has no namespace to do it in here.
func hideManagedSettings() error { return nil }
