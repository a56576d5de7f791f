package main

import (
	"os"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestAsRootRepeatAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		testkit.Missing(t, "root")
	}
	testkit.RerunAsOrdinaryUser(t)
}
