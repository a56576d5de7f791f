package policy

import (
	"linde.example/linde/internal/action"
	"linde.example/linde/internal/hostname"
)

// Admit takes the launch of a known agent as approval in advance for its model's
// hosts. Like a flag, that lifts ask and never deny. The operator wrote the
// addresses in chosen, so they may be private. Call it before any other method.
func (p *Policy) Admit(agent string, standard, chosen []hostname.Pattern) {
	p.agent = agent
	add := func(into **list[hostname.Pattern], key string, hosts []hostname.Pattern) {
		for _, host := range hosts {
			if *into == nil {
				*into = &list[hostname.Pattern]{}
			}
			at := origin{key: key, written: host.String(), rule: action.Rule{Layer: Flag, Text: "the model of " + agent}}
			(*into).entries = append((*into).entries, setting[hostname.Pattern]{at, host})
		}
	}
	add(&p.flags.allowHosts, "network.allow", standard)
	add(&p.flags.privateHosts, "network.private", chosen)
}
