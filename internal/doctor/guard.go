package doctor

import (
	"context"
	"fmt"
	"os/exec"

	"linde.example/linde/internal/hook"
	"linde.example/linde/internal/host"
	"linde.example/linde/internal/operator"
)

// examineGuards says, for each host, whether a guard is installed, current and live.
func examineGuards(dirs operator.Dirs) (findings []Finding) {
	for _, h := range host.All() {
		absent := Finding{Name: h.Name, State: OK, Detail: "no guard is installed, and " + h.Programs[0] + " is not on PATH"}
		if _, err := exec.LookPath(h.Programs[0]); err == nil {
			absent.State, absent.Detail = Limited, "no guard is installed"
			absent.Remedy = "to use it outside `linde run`, run `linde guard --host " + h.Name + " --write`"
		}
		before := len(findings)
		for _, scope := range host.Scopes() {
			if g, err := hook.Place(h, scope, dirs); err == nil {
				findings = append(findings, examineGuard(g, dirs)...)
			}
		}
		if len(findings) == before {
			findings = append(findings, absent)
		}
	}
	return findings
}

func examineGuard(g *host.Guard, dirs operator.Dirs) []Finding {
	options, recorded, err := g.Installed()
	if err == nil && !recorded && !g.Present() {
		return nil
	}
	if err == nil {
		err = hook.Configure(g, options, dirs)
	}
	if err != nil {
		return []Finding{failure(g.Host.Name, Broken, err)}
	}
	f := Finding{Name: g.Host.Name, State: Broken, Remedy: "run `" + g.Again + "`"}
	installed := fmt.Sprintf("the %s guard is installed", g.Scope)
	switch stale, off := g.Current(), g.SwitchedOff(); {
	case off != nil:
		f.Detail, f.Remedy = fmt.Sprintf("%s, but not live: %v", installed, off), "change that setting, or install the guard with --scope managed"
	case !recorded:
		f.State, f.Detail = Limited, installed+", by someone else or by hand, so it cannot be compared"
		f.Remedy = "whoever installed it can check it with `linde doctor`"
	case stale != nil:
		f.Detail = fmt.Sprintf("%s, but not current: %v", installed, stale)
	default:
		if err := g.SelfTest(context.Background()); err != nil {
			f.Detail = fmt.Sprintf("%s and current, but not live: %v", installed, err)
		} else {
			f.State, f.Detail, f.Remedy = OK, installed+", current and live", ""
		}
	}
	return []Finding{f}
}
