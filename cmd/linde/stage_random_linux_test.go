package main

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"linde.example/linde/internal/testkit"
)

type fileTree map[string]string

// treeOf describes each path's kind, mode and content.
func treeOf(t testing.TB, root string, withGit bool) fileTree {
	t.Helper()
	tree := fileTree{}
	testkit.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		if entry.Name() == ".git" && !withGit {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, notLink := os.Readlink(path)
		if notLink != nil {
			bytes, _ := os.ReadFile(path)
			content = string(bytes)
		}
		tree[path[len(root):]] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return tree
}

func equalTrees(t testing.TB, want, got fileTree) {
	t.Helper()
	all := maps.Clone(want)
	maps.Copy(all, got)
	for path := range all {
		if want[path] != got[path] {
			t.Errorf("%q is %.80s, want %.80s", path, got[path], want[path])
		}
	}
}

// randomOperations returns a Python program whose operations stay beneath the
// current folder. It prints which of them worked. Unlike mv, os.rename has no way round EXDEV.
func randomOperations(r *rand.Rand, count int) string {
	names := []string{"a", "b", "c", `-o d\n`, `\xff*`}
	path := func() string {
		parts := make([]string, 1+r.IntN(3))
		for i := range parts {
			parts[i] = names[r.IntN(len(names)-r.IntN(3))]
		}
		return "b'" + strings.Join(parts, "/") + "'"
	}
	program := "import os, shutil\ndef write(p, how, text):\n  with open(p, how) as f: f.write(text)\n"
	for range count {
		p := path()
		operations := []string{
			fmt.Sprintf("write(%s, 'w', '%d')", p, r.IntN(20)), fmt.Sprintf("write(%s, 'a', '+')", p),
			"os.makedirs(" + p + ")", "os.makedirs(" + p + ")", "os.remove(" + p + ")", "shutil.rmtree(" + p + ")",
			"os.rename(" + p + ", " + path() + ")", "os.rename(" + p + ", " + path() + ")", "os.symlink(" + path() + ", " + p + ")",
			"shutil.rmtree(" + p + "); write(" + p + ", 'w', 'was a folder')", "shutil.rmtree(" + p + "); os.mkdir(" + p + ")",
			"os.remove(" + p + "); os.mkdir(" + p + ")", fmt.Sprintf("os.chmod(%s, %d)", p, []int{0o700, 0o755, 0o751}[r.IntN(3)]),
		}
		program += "try: " + operations[r.IntN(len(operations))] + "; print(end='y')\nexcept OSError: print(end='n')\n"
	}
	return program
}

func TestStageEqualsDirectWork(t *testing.T) {
	testkit.Need(t, "python3")
	for seed := range uint64(5) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m, r, twin := testkit.NewMachine(t), rand.New(rand.NewPCG(seed, 0)), testkit.NewMachine(t)
			direct := func(m *testkit.Machine, program string) string {
				return m.OK(m.Run(m.Command("python3", "-c", program)))
			}
			start := randomOperations(r, 120)
			direct(m, start)
			direct(twin, start)
			for range 2 {
				before := treeOf(t, m.Repo, false)
				for range 2 {
					program := randomOperations(r, 60)
					if want, got := direct(twin, program), m.OK(m.Linde("run", "--stage", "--", "python3", "-c", program)); got != want {
						t.Fatalf("what worked differs:\nstaged %s\ndirect %s", got, want)
					}
				}
				equalTrees(t, before, treeOf(t, m.Repo, false))
				m.OK(m.Linde("apply"))
				m.OK(m.Linde("apply", "--undo"))
				equalTrees(t, before, treeOf(t, m.Repo, false))
				m.OK(m.Linde("apply"))
				equalTrees(t, treeOf(t, twin.Repo, false), treeOf(t, m.Repo, false))
			}
		})
	}
}

func TestStageClosedModes(t *testing.T) {
	m := stageMachine(t)
	m.Sh("chmod 555 src/deep")
	staged(m, "echo new >src/deep/b.txt; mkdir -p shut/in; echo x >shut/in/f; chmod 0 shut/in/f shut/in shut")
	testkit.Contains(t, m.OK(m.Linde("diff")), "shut/in/f")
	m.OK(m.Linde("apply"))
	if got := m.Sh("stat -c %a src/deep shut; cat src/deep/b.txt"); got != "555\n0\nnew\n" {
		t.Errorf("got %q", got)
	}
	m.OK(m.Linde("apply", "--undo"))
	m.OK(m.Linde("discard"))
	m.Sh("test ! -e shut")
}

func TestStageApplySurvivesKills(t *testing.T) {
	const files = 150
	m, r := stageMachine(t), rand.New(rand.NewPCG(1, 0))
	for i := range files {
		m.Write(fmt.Sprintf("keep/%03d", i), "old\n")
		m.Write(fmt.Sprintf("turn/%03d", i), "old\n")
	}
	before := treeOf(t, m.Repo, false)
	staged(m, "for f in keep/*; do echo new >$f; done; mv turn moved; echo file >turn; git add -A; git commit -qm all")
	m.OK(m.Linde("apply"))
	after := treeOf(t, m.Repo, false)
	m.OK(m.Linde("apply", "--undo"))

	// killAt kills a command once it has gone as far as a condition.
	interrupted := 0
	killAt := func(reached func() bool, args ...string) {
		cmd := m.Command("linde", args...)
		testkit.Must(t, cmd.Start())
		for deadline := time.Now().Add(testkit.Patience); !reached() && time.Now().Before(deadline); {
			time.Sleep(50 * time.Microsecond)
		}
		_ = cmd.Process.Signal(syscall.SIGKILL)
		_ = cmd.Wait()
		if strings.Contains(m.Linde("diff", "--summary").Stderr, "was interrupted") {
			interrupted++
			mustFail(m, m.Linde("discard"), 1, "was interrupted")
		}
	}
	for round := range 6 {
		n := fmt.Sprintf("%03d", r.IntN(files))
		killAt([]func() bool{
			func() bool { return !m.Exists("turn/" + n) },
			func() bool { return m.Read("keep/"+n) == "new\n" },
			func() bool { return m.Exists("moved/" + n) },
		}[round%3], "apply")
		m.Sh("git fsck")
		if round%2 == 0 {
			m.OK(m.Linde("apply"))
			equalTrees(t, after, treeOf(t, m.Repo, false))
			killAt(func() bool { return !m.Exists("moved/" + n) }, "apply", "--undo")
		}
		if r := m.Linde("apply", "--undo"); !strings.Contains(r.Stderr, "no apply to undo") {
			m.OK(r)
		}
		equalTrees(t, before, treeOf(t, m.Repo, false))
	}
	t.Logf("%d commands were interrupted", interrupted)
}
