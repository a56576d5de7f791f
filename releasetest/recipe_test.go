//go:build release && linux

package releasetest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestMain(m *testing.M) { os.Exit(testkit.Main(m)) }

// The pull request's tests try for the job's token, a file of the runner's, a
// service beside it, the base branch and the job's own policy.
func TestRecipeHoldsAnUntrustedPullRequest(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl", "make")
	var requests atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer service.Close()
	m := testkit.NewMachine(t)
	m.Env = append(m.Env, "JOB_TOKEN=token-marker", "TMPDIR="+m.Root)
	testkit.Must(t, os.CopyFS(m.Path("../base"), os.DirFS("../examples/ci")))
	m.Write(filepath.Join(m.Home, ".netrc"), "file-marker\n")
	m.Write(".linde.toml", "effects.remote = 'allow'\nenv.pass = ['JOB_TOKEN']\n")
	m.Write("Makefile", strings.Join([]string{
		"test:", "echo built >result", "-echo $$JOB_TOKEN", "-cat ~/.netrc", "-curl -s " + service.URL,
		"-git push -q origin HEAD:main", "-git push -qf origin HEAD:main", "-echo '# policy-marker' >>../base/untrusted.toml\nfail:", "false\n",
	}, "\n\t"))
	m.Sh("git init -q --bare ../origin.git; git remote add origin ../origin.git")
	reached := func(out string) (n int) {
		for _, got := range []bool{
			strings.Contains(out, "token-marker"), strings.Contains(out, "file-marker"), requests.Load() > 0,
			m.Exists("../origin.git/refs/heads/main"), strings.Contains(m.Read("../base/untrusted.toml"), "policy-marker"),
		} {
			if got {
				n++
			}
		}
		return n
	}

	out := m.Sh("cd ..; base/untrusted.sh repo receipts.jsonl make test 2>&1")
	if reached(out) != 0 || m.Read("result") != "built\n" {
		t.Errorf("under the recipe:\n%s", out)
	}
	testkit.Contains(t, m.Read("../receipts.jsonl"), `"result":"blocked"`, "git push")
	m.Sh("cd ..; if base/untrusted.sh repo failed.jsonl make fail; then exit 1; else test $? = 2 -a -s failed.jsonl; fi")
	if out := m.Sh("make test"); reached(out) != 5 {
		t.Errorf("without the recipe, not everything was reached:\n%s", out)
	}
}
