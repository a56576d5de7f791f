package receipt

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

func (r record) rewrite(path string, change func(lines []string) []string) {
	r.t.Helper()
	testkit.Must(r.t, os.WriteFile(path, []byte(strings.Join(change(r.lines(path)), "")), 0o600))
}

func (r record) remove(paths ...string) {
	r.t.Helper()
	for _, path := range paths {
		testkit.Must(r.t, os.Remove(path))
	}
}

func replace(line int, from, to string) func([]string) []string {
	return func(lines []string) []string {
		lines[line] = strings.Replace(lines[line], from, to, 1)
		return lines
	}
}

func without(text string) func([]string) []string {
	return func(lines []string) []string {
		return slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, text) })
	}
}

func keep(order ...int) func([]string) []string {
	return func(lines []string) (kept []string) {
		for _, i := range order {
			kept = append(kept, lines[i])
		}
		return kept
	}
}

func TestVerifyFindsDamageAndLaterWorkDoesNotHideIt(t *testing.T) {
	t.Parallel()
	type tasks struct{ session, older, newest string }
	inNewest := func(change func([]string) []string) func(record, tasks) {
		return func(r record, id tasks) { r.rewrite(r.taskPath(id.newest), change) }
	}
	inFile := func(name string, change func([]string) []string) func(record, tasks) {
		return func(r record, _ tasks) { r.rewrite(r.path(name), change) }
	}
	policy := "policies/" + policyName(digestOf(sampleTask("").Policy))
	for name, c := range map[string]struct {
		tamper func(record, tasks)
		want   string
	}{
		"edited line":     {inNewest(replace(1, `"allowed"`, `"blocked"`)), "line 2 was edited"},
		"dropped line":    {inNewest(keep(0, 2)), "line 2 is out of place"},
		"dropped first":   {inNewest(keep(1, 2)), "line 1 is out of place"},
		"reordered lines": {inNewest(keep(0, 2, 1)), "line 2 is out of place"},
		"doubled line":    {inNewest(keep(0, 1, 2, 2)), "line 4 is out of place"},
		"added line":      {inNewest(replace(2, "\n", "\n{}\n")), "line 4 was edited"},
		"CRLF":            {inNewest(replace(0, "\n", "\r\n")), "line 1 was edited"},
		"cut at a line":   {inNewest(keep(0, 1)), "2 of 3 sealed lines"},
		"cut in a line":   {inNewest(replace(2, "}\n", "")), "2 of 3 sealed lines"},
		"emptied":         {inNewest(keep()), "0 of 3 sealed lines"},
		"cut session":     {func(r record, id tasks) { r.rewrite(r.taskPath(id.session), keep(0)) }, "cut short"},
		"removed session": {func(r record, id tasks) { r.remove(r.taskPath(id.session)) }, "was removed"},
		"removed task":    {func(r record, id tasks) { r.remove(r.taskPath(id.older)) }, "was removed"},
		"removed newest":  {func(r record, id tasks) { r.remove(r.taskPath(id.newest)) }, "was removed"},
		"another's log": {func(r record, id tasks) {
			r.rewrite(r.taskPath(id.newest), func([]string) []string { return r.lines(r.taskPath(id.older)) })
		}, "belongs to another task"},
		"edited with the digest key": {func(r record, id tasks) {
			key, err := r.store().readDigestKey()
			testkit.Must(r.t, err)
			r.rewrite(r.taskPath(id.newest), func(lines []string) []string {
				open, _, _ := strings.Cut(strings.Replace(lines[1], "allowed", "blocked", 1), macOpen)
				return []string{lines[0], string(key.closeLine([]byte(open))), lines[2]}
			})
		}, "not those that were sealed"},
		"older task and its entries": {func(r record, id tasks) {
			r.remove(r.taskPath(id.older))
			r.rewrite(r.path(ledgerName), without(id.older))
		}, "were signed"},
		"newest and its entries": {func(r record, id tasks) {
			r.remove(r.taskPath(id.newest))
			r.rewrite(r.path(ledgerName), without(id.newest))
		}, "were signed"},
		"newest, its entries and the checkpoint": {func(r record, id tasks) {
			r.remove(r.taskPath(id.newest), r.path(checkpointName))
			r.rewrite(r.path(ledgerName), without(id.newest))
		}, "checkpoint was removed"},
		"ledger and checkpoint": {func(r record, _ tasks) { r.remove(r.path(ledgerName), r.path(checkpointName)) }, "is not in the ledger"},
		"edited ledger":         {inFile(ledgerName, replace(0, `"time":"2`, `"time":"1`)), "not what was signed"},
		"reordered ledger":      {inFile(ledgerName, keep(0, 1, 4, 5, 2, 3)), "not what was signed"},
		"path in the ledger":    {inFile(ledgerName, replace(5, "\n", "\n"+`{"version":1,"event":"begin","task_id":"../x"}`+"\n")), "not a task's id"},
		"edited checkpoint":     {inFile(checkpointName, replace(1, "6", "4")), "cannot be trusted"},
		"removed signing key":   {func(r record, _ tasks) { r.remove(r.path(signingKeyName)) }, "cannot be trusted"},
		"removed digest key":    {func(r record, _ tasks) { r.remove(r.path(digestKeyName)) }, "no receipt can be checked"},
		"changed policy":        {inFile(policy, replace(0, "1", "2")), "was changed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRecord(t)
			session := r.task("session", 3)
			testkit.Must(t, r.store().SealIdle())
			id := tasks{session, r.task("", 3), r.task("", 3)}
			r.intact()
			c.tamper(r, id)
			testkit.Contains(t, fmt.Sprint(r.verify().Damage), c.want)

			r.task("session", 5)
			r.task("", 1)
			_ = r.store().SealIdle()
			if len(r.verify().Damage) == 0 {
				t.Error("later tasks hid the damage")
			}
		})
	}
}

func TestVerifyFindsARemovedPolicy(t *testing.T) {
	t.Parallel()
	r := newRecord(t)
	r.task("", 1)
	r.remove(r.path("policies", policyName(digestOf(sampleTask("").Policy))))
	testkit.Contains(t, fmt.Sprint(r.verify().Damage), "is lost")
}

func TestUnsealedLinesAreProtectedToo(t *testing.T) {
	t.Parallel()
	for _, change := range []func([]string) []string{replace(2, `"allowed"`, `"blocked"`), keep(0, 2), keep(1, 0, 2)} {
		r := newRecord(t)
		id := r.task("session", 3)
		r.rewrite(r.taskPath(id), change)
		if err := r.store().SealIdle(); err == nil || len(r.verify().Damage) != 1 {
			t.Errorf("sealing gave %v, and verifying %v", err, r.verify())
		}
		if err := r.store().Read(id, func(*Receipt) error { return nil }); !errors.Is(err, ErrDamaged) {
			t.Errorf("reading gave %v", err)
		}
	}
}

func TestALaterTaskSealsKilledOnesAndLeavesRunningOnes(t *testing.T) {
	t.Parallel()
	r := newRecord(t)
	running, killed := r.open(""), r.open("")
	r.add(running, command(action.Inconclusive, "a"))
	r.add(killed, command(action.Inconclusive, "a"))
	kill(killed)
	stillRunning := Tail{TaskID: running.ID(), Lines: 1, Running: true}
	r.intact(stillRunning, Tail{TaskID: killed.ID(), Lines: 1})
	r.task("", 0)
	r.intact(stillRunning)
	r.wantResults(killed.ID(), "1 inconclusive")
	testkit.Must(t, running.Close())
	r.intact()
}

func TestASealedSessionGrows(t *testing.T) {
	t.Parallel()
	r := newRecord(t)
	id := r.task("session", 2)
	r.intact(Tail{TaskID: id, Lines: 2})
	testkit.Must(t, r.store().SealIdle())
	r.intact()
	r.rewrite(r.taskPath(id), replace(1, "\n", "\n"+strings.Repeat("torn", 1000)))
	r.intact(Tail{TaskID: id, Torn: true})
	entries := len(r.lines(r.path(ledgerName)))
	testkit.Must(t, r.store().SealIdle())
	if len(r.lines(r.path(ledgerName))) != entries {
		t.Error("sealed the same lines again")
	}
	r.task("session", 1)
	r.intact(Tail{TaskID: id, Lines: 1})
	testkit.Must(t, r.store().SealIdle())
	r.intact()
}

// Each case leaves what a process killed between two of its steps would.
func TestAKillAtAnyStepIsNotDamage(t *testing.T) {
	t.Parallel()
	const id = "00000000000000aa"
	touch := func(r record, paths ...string) {
		for _, path := range paths {
			testkit.Must(r.t, os.WriteFile(path, nil, 0o600))
		}
	}
	for name, leave := range map[string]func(record){
		"marked":  func(r record) { touch(r, r.path("running", id)) },
		"created": func(r record) { touch(r, r.path("running", id), r.taskPath(id)) },
		"torn ledger": func(r record) {
			r.rewrite(r.path(ledgerName), func(lines []string) []string { return append(lines, `{"version":1,"ti`) })
		},
		"begun": func(r record) { kill(r.open("")) },
		"empty checkpoint": func(r record) {
			r.remove(r.path(checkpointName))
			touch(r, r.path(checkpointName))
			r.rewrite(r.path(ledgerName), keep(0))
		},
		"sealed, not signed": func(r record) {
			before := r.lines(r.path(checkpointName))
			touch(r, r.path("running", r.task("", 2)))
			r.rewrite(r.path(checkpointName), func([]string) []string { return before })
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRecord(t)
			r.task("", 1)
			leave(r)
			if damage := r.verify().Damage; len(damage) > 0 {
				t.Fatal(damage)
			}
			r.task("", 1)
			testkit.Must(t, r.store().SealIdle())
			r.intact()
			if marks, _ := os.ReadDir(r.path("running")); len(marks) > 0 {
				t.Errorf("marks are left: %v", marks)
			}
		})
	}
}
