package control

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/testkit"
)

func TestConversationInADeepFolder(t *testing.T) {
	state := filepath.Join(t.TempDir(), strings.Repeat("deep", 50))
	stop, err := Listen(state, "one", func(r Request) (Status, error) {
		if r.Publish != nil {
			return Status{}, action.WithHint(errors.New("taken"), "try another")
		}
		return Status{Task: "one"}, nil
	})
	testkit.Must(t, err)
	if status, err := Ask(state, "one", Request{}); err != nil || status.Task != "one" {
		t.Errorf("got %v, %v", status, err)
	}
	_, err = Ask(state, "one", Request{Publish: &Port{1, 1}})
	if hinted, ok := errors.AsType[*action.Hinted](err); !ok || hinted.Error() != "taken" || hinted.Hint != "try another" {
		t.Errorf("got %v", err)
	}
	stop()
	if left, _ := os.ReadDir(filepath.Join(state, folder)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestDeadTasksAreSwept(t *testing.T) {
	state := testkit.TempDir(t)
	stop, err := Listen(state, "alive", nil)
	testkit.Must(t, err)
	defer stop()
	path := filepath.Join(state, folder, "dead"+suffix)
	dead, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	testkit.Must(t, err)
	dead.SetUnlinkOnClose(false)
	dead.Close()

	if tasks, err := Tasks(state); err != nil || !slices.Equal(tasks, []string{"alive"}) {
		t.Errorf("got %v, %v", tasks, err)
	}
	if _, err := os.Lstat(path); err == nil {
		t.Error("the dead task's socket is still there")
	}
}

func TestParsePort(t *testing.T) {
	for text, want := range map[string]Port{
		"3000": {3000, 3000}, "8080:80": {Inside: 80, Host: 8080},
		"": {}, "0": {}, "65536": {}, "-1": {}, "80:": {}, "0.0.0.0:80": {}, "1:2:3": {},
	} {
		if got, err := ParsePort(text); got != want || (err == nil) != (want != Port{}) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}
