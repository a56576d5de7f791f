package web

import (
	"context"
	"errors"
	"testing"
	"time"

	"linde.example/linde/internal/gate"
)

func TestPageRunsTheGate(t *testing.T) {
	s := newSite(t)
	reports := make(chan *gate.Report, 1)
	s.options.Gate = func(context.Context) (*gate.Report, error) {
		select {
		case report := <-reports:
			return report, nil
		default:
			return nil, errors.New("the policy does not load")
		}
	}
	reports <- &gate.Report{
		Result: gate.Fail, Time: time.Now(), Workspace: s.Repo, Sandbox: "namespaces", Caveat: "Passing proves only what was tried.",
		Questions: []gate.Answer{
			{Number: 1, Question: "Is the origin classified?", Result: gate.Pass, Checks: []gate.Check{{Claim: "it starts untrusted", Result: gate.Pass}}},
			{Number: 2, Question: "Is the identity minimal?", Result: gate.Fail, Checks: []gate.Check{{
				Claim: "no grant holds a credential folder", Result: gate.Fail, Evidence: "the grant of <b>keys</b> reaches .ssh",
				Remedy: "remove the grant", Receipts: []string{"receipt:5f0c19ab/0"},
			}}},
		},
	}
	p := s.open(s.URL())
	p.says("Nothing is waiting")
	p.click(`a[href="#gate"]`)
	p.says("Not run yet")
	p.click("button.check")
	p.says("1 of 2 pass", "only what was tried", "<b>keys</b>", "remove the grant", "receipt:5f0c19ab/0")
	p.look("gate")
	p.click("button.check")
	p.says("the policy does not load", "Not run yet")
}
