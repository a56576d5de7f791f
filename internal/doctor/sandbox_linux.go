package doctor

import (
	"fmt"
	"os"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/view"
)

// examineSandbox tries both backends. Only the one that policy chooses can be broken.
func examineSandbox(dirs operator.Dirs, landlock bool) []Finding {
	chosen := sandbox.Namespaces
	if landlock {
		chosen = sandbox.Landlock
	}
	version, _ := sandbox.LandlockVersion() // trying it gives the same error
	var findings, details []Finding
	for _, b := range []struct {
		backend     sandbox.Backend
		name, works string
	}{
		{sandbox.Namespaces, "sandbox", "namespaces and seccomp work on Linux " + sandbox.KernelRelease()},
		{sandbox.Landlock, "landlock", fmt.Sprintf("version %d works, for `--sandbox landlock`", version)},
	} {
		switch keepsRoot, err := try(dirs, b.backend, sandbox.Limits{}); {
		case err != nil && b.backend == chosen:
			findings = append(findings, failure(b.name, Broken, err))
		case err != nil:
			findings = append(findings, failure(b.name, Limited, err))
		default:
			findings = append(findings, Finding{Name: b.name, State: OK, Detail: b.works})
			if b.backend == chosen {
				details = examineBackend(dirs, chosen, keepsRoot)
			}
		}
	}
	return append(findings, details...)
}

func examineBackend(dirs operator.Dirs, backend sandbox.Backend, keepsRoot bool) (findings []Finding) {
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
		if _, err := try(dirs, backend, limit.limits); err != nil {
			findings = append(findings, failure(limit.name, Limited, err))
		} else {
			findings = append(findings, Finding{Name: limit.name, State: OK, Detail: "can be enforced"})
		}
	}
	return findings
}

// try runs `true` in a real sandbox.
func try(dirs operator.Dirs, backend sandbox.Backend, limits sandbox.Limits) (keepsRoot bool, err error) {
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
	box, err := sandbox.Start(sandbox.Spec{Backend: backend, Argv: []string{"true"}, Env: v.Env, Dir: "/", Mounts: mounts, Limits: limits})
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
