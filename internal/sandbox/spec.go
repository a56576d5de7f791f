// Package sandbox starts a process in new user, mount, PID, IPC, UTS and
// network namespaces, with no capabilities and a seccomp filter. It takes a
// Spec and knows nothing of policy.
//
// The calling process is the supervisor. It starts its own binary once more as
// the sandbox's PID 1, which builds the file system, starts the command and
// exits when the supervisor does; the kernel then ends everything inside.
package sandbox

import "time"

// Runtime is a folder that exists only inside a sandbox.
const Runtime = "/run/linde"

// A Backend is a way to confine.
type Backend int

// The backends. docs/backends.md says what each holds.
const (
	Namespaces Backend = iota
	Landlock           // with seccomp, for machines that give no user namespace
)

func (b Backend) String() string { return [...]string{"namespaces", "landlock"}[b] }

// A MountKind says what appears at a Mount's target.
type MountKind int

// The kinds of mount. Hide and Pin apply only where the target exists.
const (
	Hide    MountKind = iota // an empty, read-only file or folder
	Bind                     // the host's Source
	Pin                      // what is there already, so that it cannot be renamed or replaced
	Home                     // like Bind, for a folder of linde's in which mount points may be made
	Scratch                  // an empty folder in memory
	File                     // a read-only file whose content is Source
	Link                     // a symbolic link to Source
	Overlay                  // the host's Source, with every change kept in Layers instead
	Text                     // like File, but mounted on top, so also in a writable folder or over a file of the host's
)

// A Mount is one entry of the file allowlist. No link is followed in its
// paths. A deeper target goes on top of a shallower one; of two equal targets,
// the later wins.
type Mount struct {
	Kind     MountKind
	Target   string
	Source   string
	Writable bool // a writable Pin keeps the access that was there
	// System marks files that belong to the machine rather than to the
	// operator. Root gets only an ordinary user's access to them.
	System bool
	// NoLinks keeps the links beneath a Bind from being followed.
	NoLinks bool
	// Layers is the host's folder that holds an Overlay's "upper" and "work".
	Layers string
}

// Limits bound a sandbox. A zero field sets no bound.
type Limits struct {
	Time      time.Duration
	Memory    int64 // bytes
	Processes int   // threads count too
	// ProcessesOptional lets the sandbox start where Processes cannot be enforced.
	ProcessesOptional bool
}

// An Exit is how a sandbox ended.
type Exit struct {
	Status      int // as a shell reports it: 128+N for signal N
	TimedOut    bool
	OutOfMemory bool // the memory limit killed at least one process
}
