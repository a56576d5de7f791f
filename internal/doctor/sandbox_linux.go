package doctor

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/view"
)

func examineSandbox(dirs operator.Dirs) []Finding {
	var system unix.Utsname
	_ = unix.Uname(&system)
	keepsRoot, err := try(dirs, sandbox.Limits{})
	if err != nil {
		return []Finding{failure("sandbox", Broken, err)}
	}
	findings := []Finding{{Name: "sandbox", State: OK, Detail: "namespaces and seccomp work on Linux " + unix.ByteSliceToString(system.Release[:])}}
	if keepsRoot {
		findings = append(findings, Finding{
			Name: "root", State: Limited,
			Detail: "without ID-mapped mounts, a task can read root's files in the system's folders",
			Remedy: "run linde as an ordinary user",
		})
	}
	for _, limit := range []struct {
		name   string
		limits sandbox.Limits
	}{
		{"process limit", sandbox.Limits{Processes: 64}},
		{"memory limit", sandbox.Limits{Memory: 1 << 30}},
	} {
		if _, err := try(dirs, limit.limits); err != nil {
			findings = append(findings, failure(limit.name, Limited, err))
		} else {
			findings = append(findings, Finding{Name: limit.name, State: OK, Detail: "can be enforced"})
		}
	}
	return findings
}

// try runs `true` in a real sandbox.
func try(dirs operator.Dirs, limits sandbox.Limits) (keepsRoot bool, err error) {
	v, err := view.New(view.Options{Dirs: dirs})
	if err != nil {
		return false, err
	}
	// A writable mount shows whether root can shed its id.
	probe, err := os.MkdirTemp("", "linde-doctor-")
	if err != nil {
		return false, err
	}
	defer os.Remove(probe)
	mounts := append(v.Mounts, sandbox.Mount{Kind: sandbox.Bind, Target: "/probe", Source: operator.Resolve(probe), Writable: true})
	box, err := sandbox.Start(sandbox.Spec{Argv: []string{"true"}, Env: v.Env, Dir: "/", Mounts: mounts, Limits: limits})
	if err != nil {
		return false, err
	}
	defer box.Close()
	exit, err := box.Wait()
	if err == nil && exit.Status != 0 {
		err = fmt.Errorf("`true` ended with status %d", exit.Status)
	}
	return box.KeepsRoot(), err
}
