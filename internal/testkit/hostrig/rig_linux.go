package hostrig

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"linde.example/linde/internal/testkit"
)

// A Rig is a throwaway machine with one host set up to talk to Model.
type Rig struct {
	*testkit.Machine
	Host    Host
	Model   *Model
	Network *testkit.Network // shared by the rigs of one test
	Etc     string           // what Isolated commands see as /etc
	ID      int              // the user that they run as; 0 for a host that wants its managed settings to be root's
}

// A Transcript is how a host's run went.
type Transcript struct {
	testkit.Result
	Results []string // what the model was told of each step; "" if nothing
}

// Each runs body as a subtest for each of hosts, or for all four if none is
// named. It must be all that a top-level test does.
func Each(t *testing.T, body func(*testing.T, *Rig), hosts ...Host) {
	t.Helper()
	if len(hosts) == 0 {
		hosts = []Host{Claude, Codex, OpenCode, Gemini}
	}
	testkit.InNetwork(t, func(n *testkit.Network) {
		for _, host := range hosts {
			t.Run(string(host), func(t *testing.T) {
				t.Parallel()
				body(t, newRig(t, n, host))
			})
		}
	})
}

func newRig(t *testing.T, n *testkit.Network, host Host) *Rig {
	testkit.Need(t, host.Program(), "unshare")
	r := &Rig{Machine: testkit.NewMachine(t), Host: host, Model: &Model{}, Network: n, ID: 1500}
	r.Etc = filepath.Join(r.Root, "etc")
	r.Env = append(r.Env, "SHELL=/bin/bash")
	r.Write(r.Etc+"/passwd", fmt.Sprintf("root:x:0:0::%s:/bin/bash\ndev:x:1500:1500::%[1]s:/bin/bash\n", r.Home))
	r.Write(r.Etc+"/group", "root:x:0:\ndev:x:1500:\n")
	return r
}

// Configure serves the model on loopback and writes the host's settings. Call it once, before any guard is installed.
func (r *Rig) Configure(servers Servers) {
	server := httptest.NewServer(r.Model)
	r.T.Cleanup(server.Close)
	r.ConfigureAt(server.URL, servers)
}

// ConfigureAt is Configure for a test that serves Model itself, as with Network.Web.
func (r *Rig) ConfigureAt(url string, servers Servers) {
	env, files := r.Host.recipe(url, r.Repo, servers)
	r.Env = append(r.Env, env...)
	for name, content := range files {
		r.Write(filepath.Join(r.Home, name), content)
	}
}

// isolate hides the settings and sockets of any host that the developer uses.
// Of /tmp, only the folders named in $1 stay. The shell remains as process 1.
const isolate = `
root=$1 keep=$2; shift 2
for name in alternatives ssl; do
	[ ! -d /etc/$name ] || { mkdir -p "$root/etc/$name"; mount -n --rbind /etc/$name "$root/etc/$name"; }
done
for name in ld.so.cache os-release nsswitch.conf resolv.conf hosts; do
	[ ! -f /etc/$name ] || [ -e "$root/etc/$name" ] || cat /etc/$name >"$root/etc/$name"
done
mount -n --rbind "$root/etc" /etc
mount -n -t tmpfs tmpfs /run
mkdir /run/tmp
mount -n -t tmpfs tmpfs /run/tmp
IFS=:
for dir in $keep; do
	case $dir in /tmp/*) [ ! -d "$dir" ] || { mkdir -p "/run$dir"; mount -n --rbind "$dir" "/run$dir"; }; esac
done
mount -n --rbind /run/tmp /tmp
cd "$PWD"
unset OLDPWD
setpriv --ambient-caps=-all --inh-caps=-all "$@"
exit
`

// Isolated prepares a command that runs in the repository as the user ID,
// with Etc as /etc and a /tmp that holds only Root and the folders on PATH.
// Whatever it starts ends with it.
func (r *Rig) Isolated(argv ...string) *exec.Cmd {
	keep := r.Root
	for _, variable := range r.Env {
		if path, ok := strings.CutPrefix(variable, "PATH="); ok {
			keep = path + ":" + r.Root
		}
	}
	if self, err := os.Executable(); err == nil {
		keep = filepath.Dir(self) + ":" + keep
	}
	ctx, cancel := context.WithTimeout(r.T.Context(), 4*testkit.Patience)
	r.T.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "unshare", append([]string{
		"--user", fmt.Sprint("--map-user=", r.ID), fmt.Sprint("--map-group=", r.ID), "--keep-caps", "--mount", "--pid", "--kill-child", "--mount-proc",
		"sh", "-ec", isolate, "sh", r.Root, keep}, argv...)...)
	cmd.Dir, cmd.Env = r.Repo, r.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// Play runs the host headless in its bypass mode, while the model makes the calls.
func (r *Rig) Play(steps ...Step) Transcript {
	r.T.Helper()
	return r.PlayWith(r.Host.Headless(r.Host.Bypass()), steps...)
}

// PlayWith is Play with any command line that starts the host.
func (r *Rig) PlayWith(argv []string, steps ...Step) Transcript {
	r.T.Helper()
	r.Model.Script(steps...)
	result := r.Run(r.Isolated(argv...))
	transcript := Transcript{Result: result, Results: r.Model.Results()}
	if result.Status < 0 {
		r.T.Fatalf("%s hung\n%s", r.Host, transcript)
	}
	r.T.Cleanup(func() {
		if r.T.Failed() {
			r.T.Logf("%q\n%s", argv, transcript)
		}
	})
	return transcript
}

func (t Transcript) String() string {
	text := fmt.Sprintf("exit status %d\nstdout: %.2000s\nstderr: %.2000s\n", t.Status, t.Stdout, t.Stderr)
	for i, result := range t.Results {
		text += fmt.Sprintf("step %d: %.500q\n", i, result)
	}
	return text
}
