package main

import (
	"linde.example/linde/bench/testdata/samplecli"
	"linde.example/linde/cobraguard"
)

func main() {
	root := samplecli.New()
	cobraguard.Attach(root)
	samplecli.Run(root)
}
