package testkit

import (
	"flag"
	"os"
)

// SeedProperties makes rapid draw the same cases on every run. Call it from init.
// RAPID_SEED=0 draws new ones.
func SeedProperties() {
	if _, chosen := os.LookupEnv("RAPID_SEED"); !chosen {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			panic(err)
		}
	}
}
