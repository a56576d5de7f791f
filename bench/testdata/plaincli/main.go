package main

import "linde.example/linde/bench/testdata/samplecli"

func main() { samplecli.Run(samplecli.New()) }
