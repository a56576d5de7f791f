package task

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"linde.example/linde/internal/operator"
	"linde.example/linde/internal/sandbox"
)

const (
	// The kernel reads this much of a "#!" line, and follows this many of them.
	shebangSize     = 256
	maxInterpreters = 5
)

// readings returns the command lines that an exec amounts to: under the name
// that it gives, the name of the file behind that, and those of the
// interpreters or the loader through which it runs, which make no exec of their own.
func (c *execCheck) readings(e *sandbox.Exec) (readings [][]string) {
	path, resolved := cmp.Or(e.Path, e.Resolved), e.Resolved
	args := e.Argv[min(1, len(e.Argv)):]
	add := func(name string) { readings = append(readings, append([]string{name}, args...)) }
	for range maxInterpreters {
		if strings.Contains(path, "/") {
			add(path)
		} else {
			add("./" + path)
		}
		// An installed link such as cargo -> rustup tells one program which tool to be.
		if filepath.Base(resolved) != filepath.Base(path) && !c.installed(path) {
			add(resolved)
		}
		// And so does argv[0], to busybox or git.
		if len(readings) <= 2 && len(e.Argv) > 0 && e.Argv[0] != "" && filepath.Base(e.Argv[0]) != filepath.Base(path) && multicall(resolved) {
			add(e.Argv[0])
		}
		next := c.through(e, path, resolved, args)
		if len(next) == 0 {
			break
		}
		var err error
		if resolved, err = e.Resolve(next[0]); err != nil {
			break
		}
		path, args = next[0], next[1:]
	}
	return readings
}

// through returns the command that the kernel or the loader runs in a program's place, if any.
func (c *execCheck) through(e *sandbox.Exec, path, resolved string, args []string) []string {
	if isLoader(resolved) {
		return loaded(args)
	}
	if c.installed(resolved) {
		return nil
	}
	if interpreter := shebang(e, resolved); interpreter != nil {
		return slices.Concat(interpreter, []string{path}, args)
	}
	return nil
}

// installed reports whether path is among the system's programs or the toolchains.
func (c *execCheck) installed(path string) bool {
	return c.box.ReadOnly(path) && !operator.Within(c.session.Workspace.Root, path)
}

func multicall(program string) bool {
	return slices.Contains([]string{"git", "busybox", "toybox", "coreutils"}, filepath.Base(program))
}

// shebang returns a script's interpreter and its one argument, or nil.
func shebang(e *sandbox.Exec, program string) []string {
	var head [shebangSize]byte
	_ = e.At(program, func(name string) error { // what cannot be read is no script
		if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.Read(head[:])
		return err
	})
	line, isScript := strings.CutPrefix(string(head[:]), "#!")
	if !isScript {
		return nil
	}
	line = strings.Trim(line[:strings.IndexAny(line+"\n", "\n\x00")], " \t")
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return []string{line[:i], strings.TrimLeft(line[i:], " \t")}
	}
	return []string{line}
}

func isLoader(program string) bool {
	name := filepath.Base(program)
	return name == "ld.so" || strings.HasPrefix(name, "ld-") && strings.Contains(name, ".so")
}

// loaded returns the command that the dynamic loader starts when it is given args.
func loaded(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "--") {
		switch args[0] {
		case "--list", "--verify":
			return nil
		case "--library-path", "--inhibit-rpath", "--audit", "--preload", "--argv0", "--glibc-hwcaps-prepend", "--glibc-hwcaps-mask":
			args = args[min(1, len(args)-1):]
		}
		args = args[1:]
	}
	return args
}
