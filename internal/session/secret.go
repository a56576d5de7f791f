package session

import (
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/secret"
)

// Secrets returns the granted secrets as the broker takes them.
func Secrets(granted policy.Effective) []secret.Spec {
	var specs []secret.Spec
	for _, s := range granted.Secrets {
		specs = append(specs, secret.Spec{
			Name: s.Name, From: secret.Source{Env: s.From.Env, File: s.From.File, Command: s.From.Command},
			Env: s.Env, Hosts: s.Hosts, Scope: s.Scope, TTL: s.TTL, Rule: s.Rule,
		})
	}
	return specs
}
