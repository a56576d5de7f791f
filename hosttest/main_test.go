//go:build hosts && linux

// Package hosttest runs the real agent hosts against a scripted model:
//
//	go test -tags hosts ./hosttest
package hosttest

import (
	"os"
	"path/filepath"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "alegra" {
		os.Exit(alegraMain(os.Args[1:]))
	}
	os.Exit(testkit.Main(m))
}
