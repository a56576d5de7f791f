package main

import (
	"testing"

	"linde.example/linde/cobraguard"
)

func TestNoEffectIsAGuess(t *testing.T) { cobraguard.CheckEffects(t, newRoot()) }
