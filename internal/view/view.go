// Package view works out what a task sees of the machine: the system's
// programs, the toolchains on the operator's PATH, a private HOME with the
// operator's settings less their secrets, and a nearly empty environment.
package view

import (
	"os"
	"slices"
	"strings"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/sandbox"
)

// Options say what a task gets beyond the system and the toolchains. Paths are absolute and hold no links.
type Options struct {
	Dirs      operator.Dirs
	Workspace string   // where the task works; may be empty
	GitDir    string   // selects the conditional parts of the operator's git settings
	Read      []string // the workspace is in one of these two
	Write     []string
	Deny      []string
	HomeID    string // tasks with the same id share a HOME; without one it is empty and not kept
	UID, GID  int
}

// A View is the mounts and the environment of a sandbox.
type View struct {
	Mounts []sandbox.Mount
	Env    []string
	Home   string // as seen inside
	// Private is the host's folder behind Home, or empty if that is not kept.
	Private string

	Options
	installDirs []installDir
}

// New makes the View, and brings the private HOME up to date.
func New(o Options) (*View, error) {
	v := &View{Options: o, Home: o.Dirs.Home}
	if v.Home == "/" {
		v.Home = "/home/linde"
	}
	v.addSystem()
	path := v.addToolchains(os.Getenv("PATH"))
	if err := v.addHome(); err != nil {
		return nil, err
	}
	for _, dir := range o.Read {
		v.add(sandbox.Mount{Kind: sandbox.Bind, Target: dir, Source: dir})
	}
	for _, dir := range o.Write {
		v.add(sandbox.Mount{Kind: sandbox.Bind, Target: dir, Source: dir, Writable: true})
	}
	// A read grant beneath a write grant would otherwise take the writing away.
	v.Mounts = slices.DeleteFunc(v.Mounts, func(m sandbox.Mount) bool {
		return m.Kind == sandbox.Bind && !m.Writable && withinAny(o.Write, m.Target)
	})
	v.Hide(o.Dirs.State, o.Dirs.Config)
	v.Hide(o.Deny...)
	v.addEnvironment(path)
	return v, nil
}

func (v *View) add(m sandbox.Mount) { v.Mounts = append(v.Mounts, m) }

// Hide takes paths of the host out of the view, with all that is beneath them.
func (v *View) Hide(paths ...string) {
	for _, path := range paths {
		v.Mounts = slices.DeleteFunc(v.Mounts, func(m sandbox.Mount) bool {
			return m.Kind == sandbox.Bind && operator.Within(path, m.Source)
		})
		for _, m := range v.Mounts {
			if m.Kind == sandbox.Bind && operator.Within(m.Source, path) {
				v.add(sandbox.Mount{Kind: sandbox.Hide, Target: m.Target + strings.TrimPrefix(path, m.Source)})
			}
		}
	}
}

// Shows reports whether the host's path is mounted under its own name.
func (v *View) Shows(path string) bool {
	return slices.ContainsFunc(v.Mounts, func(m sandbox.Mount) bool {
		return m.Kind == sandbox.Bind && m.Source == m.Target && operator.Within(m.Source, path)
	})
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return operator.Within(dir, path) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
