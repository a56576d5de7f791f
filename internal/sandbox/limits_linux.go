package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"linde.example/linde/internal/action"
)

const cgroupRoot = "/sys/fs/cgroup"

// initThreads is set aside for PID 1, which the kernel counts with the command.
const initThreads = 8

// limitProcesses sets RLIMIT_NPROC, which the kernel counts for each user namespace.
func (s *Sandbox) limitProcesses(pid int) error {
	if s.spec.Limits.Processes == 0 {
		return nil
	}
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NPROC, &limit); err != nil {
		return err
	}
	// The links of a task folder are its threads, plus two.
	var tasks unix.Stat_t
	if err := unix.Stat(fmt.Sprintf("/proc/%d/task", s.initPID), &tasks); err != nil {
		return err
	}
	others := int(tasks.Nlink) - 2
	if s.host != nil {
		// Here it counts all of this user's, so it only stops a runaway.
		var system unix.Sysinfo_t
		_ = unix.Sysinfo(&system)
		others = int(system.Procs)
	}
	most := min(limit.Max, uint64(s.spec.Limits.Processes+others))
	return unix.Prlimit(pid, unix.RLIMIT_NPROC, &unix.Rlimit{Cur: most, Max: most}, nil)
}

// joinCgroups enforces the limits that need a cgroup: memory, and processes
// for the machine's root, whom RLIMIT_NPROC does not bind, or without a user namespace.
func (s *Sandbox) joinCgroups() error {
	limits := s.spec.Limits
	if limits.Memory > 0 {
		if err := s.joinCgroup("memory", limits.Memory); err != nil {
			return action.WithHint(fmt.Errorf("cannot enforce limits.memory: %w", err),
				"start linde in a delegated cgroup, as with `systemd-run --user --scope linde run …`, or remove the limit")
		}
	}
	if limits.Processes > 0 && (s.host == nil && s.who.machineRoot || s.host != nil && !limits.ProcessesOptional) {
		if err := s.joinCgroup("pids", int64(limits.Processes+initThreads)); err != nil && !limits.ProcessesOptional {
			return action.WithHint(fmt.Errorf("cannot enforce limits.processes: %w", err), "use the default sandbox as an ordinary user, or remove the limit")
		}
	}
	return nil
}

// A cgroup is a folder that linde made for one sandbox.
type cgroup struct{ dir string }

func (s *Sandbox) joinCgroup(controller string, limit int64) error {
	parent, unified, err := delegatedCgroup(controller)
	if err != nil {
		return err
	}
	removeAbandoned(parent)
	group := &cgroup{dir: filepath.Join(parent, "linde-"+strconv.Itoa(s.pid))}
	if err := os.Mkdir(group.dir, 0o755); err == nil {
		s.groups = append(s.groups, group)
	} else if !errors.Is(err, os.ErrExist) { // one unified group serves both controllers
		return err
	}
	most, file := strconv.FormatInt(limit, 10), controller+".max"
	if controller == "memory" && !unified {
		file = "memory.limit_in_bytes"
	}
	if err := group.write(file, most); err != nil {
		return err
	}
	if controller == "memory" {
		// Without swap accounting these files are absent.
		_, _ = group.write("memory.swap.max", "0"), group.write("memory.memsw.limit_in_bytes", most)
	}
	return group.write("cgroup.procs", strconv.Itoa(s.pid))
}

// delegatedCgroup finds a folder in which this user may make a group with that controller.
func delegatedCgroup(controller string) (dir string, unified bool, err error) {
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return "", false, err
	}
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 {
			continue
		}
		if dir := filepath.Join(cgroupRoot, controller, fields[2]); fields[1] == controller && unix.Access(dir, unix.W_OK) == nil {
			return dir, false, nil
		}
		if fields[1] != "" {
			continue
		}
		// In the unified hierarchy only the root holds both processes and
		// controlled groups, so elsewhere ours goes beside the one we are in.
		dir := filepath.Join(cgroupRoot, filepath.Dir(fields[2]))
		enabled, _ := os.ReadFile(filepath.Join(dir, "cgroup.subtree_control"))
		if slices.Contains(strings.Fields(string(enabled)), controller) && unix.Access(dir, unix.W_OK) == nil {
			return dir, true, nil
		}
	}
	return "", false, fmt.Errorf("no cgroup with the %s controller is delegated to this user", controller)
}

// removeAbandoned clears the groups of supervisors that were killed.
func removeAbandoned(parent string) {
	dirs, _ := filepath.Glob(filepath.Join(parent, "linde-*"))
	for _, dir := range dirs {
		if pid, err := strconv.Atoi(strings.TrimPrefix(filepath.Base(dir), "linde-")); err == nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = unix.Rmdir(dir)
		}
	}
}

func (c *cgroup) write(file, value string) error {
	return writeKernelFile(unix.AT_FDCWD, filepath.Join(c.dir, file), value)
}

func (c *cgroup) remove() { _ = unix.Rmdir(c.dir) }

func (s *Sandbox) outOfMemory() bool {
	for _, group := range s.groups {
		for _, file := range []string{"memory.events", "memory.oom_control"} {
			events, _ := os.ReadFile(filepath.Join(group.dir, file))
			if _, count, found := strings.Cut(string(events), "\noom_kill "); found && !strings.HasPrefix(count, "0") {
				return true
			}
		}
	}
	return false
}
