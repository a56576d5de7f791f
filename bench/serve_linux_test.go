package bench

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"linde.example/linde/internal/testkit"
	"linde.example/linde/internal/testkit/mcprig"
)

// BenchmarkServeList times a list of 1,000 tools of eight arguments each, in a new server every round.
func BenchmarkServeList(b *testing.B) {
	const resources, verbs = 200, 5
	m := testkit.NewMachine(b)
	var tree strings.Builder
	tree.WriteString("version 1\ntool acme\n  is remote\n  flags --profile= --output= --dry-run\n")
	for i := range resources {
		fmt.Fprintf(&tree, "command thing%d list,get: read\n  flags --limit=int --status= --all --param=list\n", i)
		fmt.Fprintf(&tree, "command thing%d create,update,sync: remote\n  flags --data= --draft --name= --set=list\n", i)
	}
	m.Write(m.Home+"/.config/linde/catalog/acme.tool", tree.String())
	times := map[string][]time.Duration{}
	for b.Loop() {
		start := time.Now()
		lap := func(name string) { times[name], start = append(times[name], time.Since(start)), time.Now() }
		client := mcprig.Start(b, m.Command("linde", "mcp", "serve", "--tool", "acme"))
		client.Request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
		lap("start-ms")
		var list []byte
		for _, name := range []string{"first-list-ms", "next-list-ms"} {
			client.Send(`{"jsonrpc":"2.0","id":"` + name + `","method":"tools/list"}`)
			list = client.ReadBytes()
			lap(name)
		}
		if got := bytes.Count(list, []byte(`"name":"acme_`)); got != resources*verbs {
			b.Fatalf("%d tools", got)
		}
		client.Close()
	}
	for name, all := range times {
		slices.Sort(all)
		b.ReportMetric(all[len(all)/2].Seconds()*1000, name)
	}
	b.ReportMetric(0, "ns/op")
}
