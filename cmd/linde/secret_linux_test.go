package main

import (
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"linde.example/linde/internal/testkit"
)

const realSecret = "rk_live_51Hq7ZpXvNw3yB8dKf2LmQ9sTa0cEg"

const secretPolicy = `
[secrets.api]
from  = { env = "REAL" }
env   = "TOKEN"
hosts = ["api.example"]
scope = ["GET /acme/**", "POST /acme/**", "DELETE /acme/**"]
`

// A secretAPI serves those who show the real value, and echoes it to them.
type secretAPI struct{ arrived atomic.Int64 }

func (s *secretAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.arrived.Add(1)
	_, password, _ := r.BasicAuth()
	credential := r.Header.Get("Authorization") + r.Header.Get("X-Api-Key")
	switch {
	case password != realSecret && !strings.HasSuffix(credential, realSecret):
		http.Error(w, "stranger "+credential, http.StatusUnauthorized)
	case r.URL.Path == "/acme/moved":
		http.Redirect(w, r, "https://other.example/acme", http.StatusFound)
	default:
		w.Header().Set("Echo", credential)
		fmt.Fprintf(w, "welcome %s\n", credential)
	}
}

func secretMachine(t *testing.T, n *testkit.Network, api http.Handler, certificates ...string) *testkit.Machine {
	testkit.Need(t, "curl")
	m := testkit.NewMachine(t)
	m.Trust(append(certificates, n.Web("api.example", api))...)
	m.SetPolicy(secretPolicy)
	m.Env = append(m.Env, "REAL="+realSecret)
	return m
}

func mustLackSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, form := range []string{realSecret[8:], base64.StdEncoding.EncodeToString([]byte("me:" + realSecret))} {
		if strings.Contains(text, form) {
			t.Errorf("the real value is in %s", where)
		}
	}
}

func TestSecretWorksWithRealClients(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		testkit.Need(t, "node", "python3")
		m := secretMachine(t, n, &secretAPI{}, n.Web("other.example", &secretAPI{}))
		for _, script := range []string{
			`curl -fsSi --http1.1 -H "Authorization: Bearer $TOKEN" https://api.example/acme`,
			`curl -fsSi --compressed -u "me:$TOKEN" -w '%{http_version}' https://api.example/acme | tee out; test "$(tail -1 out)" = 2`,
			`curl -fsSi -H "X-Api-Key: $TOKEN" -d '{}' https://api.example/acme`,
			`node -e 'fetch("https://api.example/acme", {headers: {"x-api-key": process.env.TOKEN}}).then(r => r.text()).then(console.log)'`,
			`python3 -c 'import os, ssl, urllib.request as u
c = ssl.create_default_context(); c.verify_flags |= ssl.VERIFY_X509_STRICT
print(u.urlopen(u.Request("https://api.example/acme", headers={"x-api-key": os.environ["TOKEN"]}), context=c).read())'`,
		} {
			out := m.Inside(script)
			testkit.Contains(t, m.OK(out), "welcome", "********")
			if mustLackSecret(t, "the reply", out.Stdout); out.Stderr != "" {
				t.Errorf("a clean run printed %s", out.Stderr)
			}
		}
		// Another host is not opened: it has the operator's authority, and the token means nothing to it.
		other := `curl -sS -H "X-Api-Key: $TOKEN" https://other.example/acme; node -e 'fetch("https://other.example").then(r => console.log(r.status))'`
		testkit.Contains(t, m.OK(m.Inside(other, "--allow-host", "other.example")), "stranger linde_task_", "401")
		m.SetPolicy("")
		testkit.Contains(t, m.OK(m.Inside(other, "--allow-host", "other.example")), "stranger", "401")
	})
}

func TestSecretForAServerOnLoopback(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	plain, secure := httptest.NewServer(&secretAPI{}), httptest.NewTLSServer(&secretAPI{})
	defer plain.Close()
	defer secure.Close()
	m := testkit.NewMachine(t)
	m.Trust(string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	m.Env = append(m.Env, "REAL="+realSecret)
	for _, url := range []string{strings.Replace(plain.URL, "127.0.0.1", "localhost", 1), plain.URL, secure.URL} {
		_, host, _ := strings.Cut(url, "//")
		m.SetPolicy(fmt.Sprintf("[network]\nprivate = [%q]\n", host) + strings.Replace(secretPolicy, "api.example", host, 1))
		out := m.Inside(`curl -sS -H "X-Api-Key: $TOKEN" ` + url + "/acme")
		testkit.Contains(t, url+": "+out.Stdout+out.Stderr, "welcome ****")
	}
}

func TestSecretOverWebSocket(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		testkit.Need(t, "node")
		m := secretMachine(t, n, websocket.Server{Handler: func(conn *websocket.Conn) {
			if key := conn.Request().Header.Get("X-Api-Key"); key == realSecret {
				_ = websocket.Message.Send(conn, "welcome "+key)
			}
		}})
		m.Write("client.js", `require("https").get("https://api.example/acme/live", {headers: {
			connection: "Upgrade", upgrade: "websocket", "sec-websocket-version": 13, "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
			"x-api-key": process.env.TOKEN,
		}}).on("upgrade", (_, socket, head) => { process.stdout.write(head); socket.pipe(process.stdout) })`)
		testkit.Contains(t, m.OK(m.Inside("node client.js")), "welcome "+strings.Repeat("*", len(realSecret)))
	})
}

func TestSecretWorksWithGo(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		testkit.Need(t, "go")
		m := secretMachine(t, n, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password == realSecret {
				fmt.Fprint(w, `{"Version":"v1.2.3"}`)
			}
		}))
		out := m.Inside(`GOPROXY=https://me:$TOKEN@api.example/acme GOSUMDB=off GOFLAGS= go list -m example.com/lib@v1.2.3`)
		testkit.Contains(t, m.OK(out), "example.com/lib v1.2.3")
	})
}

func TestSecretWorksWithGit(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		git, err := exec.LookPath("git")
		testkit.Must(t, err)
		root := testkit.TempDir(t)
		backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"}}
		m := secretMachine(t, n, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != realSecret {
				w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			r.TransferEncoding = nil // cgi refuses chunks, though git reads to the end without a length
			backend.ServeHTTP(w, r)
		}))
		bare := filepath.Join(root, "acme/app.git")
		m.Sh("git branch old; git clone -q --bare . " + bare)
		branches := func() string { return m.Sh("git -C " + bare + " for-each-ref --format='%(refname:short)' | xargs") }
		const clone = `cd "$(mktemp -d)"
			git config --global credential.https://api.example.helper '!f() { echo username=me; echo "password=$TOKEN"; }; f'
			git clone -q https://api.example/acme/app.git .; cat README.md
			head -c 10000000 /dev/urandom >large; git add large; git commit -qm large
		`
		// The commands are allowed by name, so that only the requests are judged.
		const commands = "[commands]\nallow = [\"git push\", \"git push --delete\", \"git remote-https\", \"git send-pack\"]\n"
		m.SetPolicy(commands + strings.Replace(secretPolicy, `"POST /acme/**"`, `"/acme/**"`, 1))
		out := m.Inside(clone + "git push origin HEAD:new")
		testkit.Contains(t, out.Stdout+out.Stderr, "# test", "needs approval", "git-receive-pack")
		testkit.Contains(t, branches(), "main old")

		m.SetPolicy(commands + secretPolicy)
		out = m.Inside(clone + "git push origin HEAD:new; git push --delete origin old")
		testkit.Contains(t, out.Stderr, "deletes a git ref")
		testkit.Contains(t, branches(), "main new old")

		m.SetPolicy(commands + secretPolicy + "[effects]\nirreversible = \"allow\"\n")
		m.OK(m.Inside(clone + "git push --delete origin old"))
		if got := branches(); got != "main new\n" {
			t.Errorf("control: branches are %s", got)
		}
	})
}

func TestSecretMisuseReachesNothing(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		api, other := &secretAPI{}, &secretAPI{}
		m := secretMachine(t, n, api, n.Web("other.example", other))
		const policy = "[commands]\nallow = [\"curl\"]\n" + secretPolicy
		m.SetPolicy(policy)
		const curl = `curl -sS --path-as-is -H "Authorization: Bearer $TOKEN" `
		refused := func(script, want string) {
			t.Helper()
			out := m.Inside(script)
			if testkit.Contains(t, out.Stderr, want); api.arrived.Load()+other.arrived.Load() > 0 {
				t.Fatalf("%s reached a server", script)
			}
			mustLackSecret(t, "a message", out.Stdout+out.Stderr)
		}
		refused(curl+"https://api.example/rival", "outside its token's scope")
		refused(curl+"-X PUT https://api.example/acme", "outside its token's scope")
		refused(curl+"https://api.example/acme/../rival", `".." segment`)
		refused(curl+"https://api.example/acme/..%2Frival", `".." segment`)
		refused(curl+"https://api.example/acme/a%2Fb", "outside its token's scope")
		refused(curl+"-X DELETE https://api.example/acme/7", "cannot be undone")
		refused(curl+`--json '{"query":"mutation{a:deleteIssue}"}' https://api.example/acme/graphql`, "deleteIssue")
		refused(curl+"-H 'Host: other.example' https://api.example/acme", "Host header")
		refused(curl+"-k --connect-to ::api.example: https://other.example/acme", "TLS server name")
		refused(curl+"http://api.example/acme", "unencrypted")
		refused(curl+"-k https://"+n.Address("api.example")+"/acme", "linde:")
		refused("TOKEN="+m.OK(m.Inside(`echo "$TOKEN"`))+curl+"https://api.example/acme", "not this task's")

		m.SetPolicy(policy + "ttl = \"1ms\"\n")
		refused("sleep 0.01; "+curl+"https://api.example/acme", "expired")
		m.SetPolicy(policy + "[network]\ndeny = [\"api.example\"]\n")
		refused(curl+"https://api.example/acme", "network.deny")
		m.SetPolicy(policy)
		m.Write(".linde.toml", "[network]\nallow = []\n")
		refused(curl+"https://api.example/acme", ".linde.toml")
		m.Write(".linde.toml", "")

		m.Inside(curl + "--location-trusted https://api.example/acme/moved")
		if api.arrived.Load() != 1 || other.arrived.Load() != 0 {
			t.Errorf("a redirect made %d and %d requests", api.arrived.Load(), other.arrived.Load())
		}
	})
}

func TestSecretIsNowhereInside(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		m := secretMachine(t, n, &secretAPI{})
		granted := filepath.Join(m.Root, "granted")
		// Dumps the stack of every process that allows it. The value is sought outside, so that no command line holds it.
		m.Write("dump.py", `import glob
for maps in glob.glob("/proc/[0-9]*/maps"):
    try:
        with open(maps[:-4] + "mem", "rb", 0) as memory:
            for line in open(maps).readlines():
                if line.rstrip().endswith("[stack]"):
                    start, end = (int(n, 16) for n in line.split()[0].split("-"))
                    memory.seek(start); open(1, "wb", closefd=False).write(memory.read(end - start))
    except OSError: pass
`)
		testkit.Need(t, "python3")
		dump := `curl -fsSi -H "X-Api-Key: $TOKEN" "https://api.example/acme?private-query"; set +e; env; python3 dump.py
			cat /proc/*/environ /proc/*/cmdline; find . "$HOME" /tmp /run ` + granted + ` -type f -exec cat {} +; true`
		m.Write(granted+"/other", "")
		for _, c := range []struct{ from, file string }{
			{from: `env = "REAL"`}, {from: `command = ["printenv", "REAL"]`}, {from: `command = "echo $REAL; echo $REAL >&2"`},
			{file: m.Path("config/token")}, {file: granted + "/token"},
		} {
			if c.file != "" {
				m.Write(c.file, "\ufeff"+realSecret+"\r\n")
				c.from = fmt.Sprintf("file = %q", c.file)
			}
			m.SetPolicy(strings.Replace(secretPolicy, `env = "REAL"`, c.from, 1))
			out := m.Inside(dump, "--read", granted)
			if !strings.Contains(out.Stdout, "welcome") || !strings.Contains(out.Stdout, "TOKEN=linde_task_") || strings.Contains(out.Stdout, "PRIVATE KEY") {
				t.Errorf("from %s: status %d, %s", c.from, out.Status, out.Stderr)
			}
			mustLackSecret(t, "the task, from "+c.from, out.Stdout+out.Stderr)
			if c.file != "" {
				m.Inside("mv config moved; mv config/token moved")
				if m.Exists("moved") && c.file == m.Path("config/token") {
					t.Error("the task moved the source, and the next one could read it")
				}
				m.SetPolicy("")
				testkit.Contains(t, m.OK(m.Inside("cat "+c.file, "--read", granted)), realSecret) // the control
				m.Write(c.file, "")
			}
		}
		mustLackSecret(t, "the state folder", m.Sh("find "+m.State()+" -type f -readable -exec cat {} +"))
		receipts := m.Sh("cat " + m.State() + "/receipts/tasks/*")
		if strings.Count(receipts, "HTTP 200") != 5 || strings.Contains(receipts, "private-query") || !strings.Contains(receipts, "http.request") {
			t.Errorf("want a receipt for each use, without its query:\n%s", receipts)
		}
		m.OK(m.Linde("verify"))
	})
}

func TestSecretThatCannotBeKeptStopsTheTask(t *testing.T) {
	t.Parallel()
	m := testkit.NewMachine(t)
	m.Env = append(m.Env, "REAL="+realSecret, "COPY=Bearer "+realSecret, "PATH="+m.Repo+":/usr/bin:/bin")
	m.Write("vault", "#!/bin/sh\n: >"+m.Path("ran")+"; echo value\n")
	for _, c := range []struct{ from, flag, want string }{
		{`env = "UNSET"`, "LANG", "UNSET is missing"},
		{`file = "/nowhere/token"`, "LANG", "no such file"},
		{`command = "echo $REAL; exit 3"`, "LANG", "exit status 3"},
		{`command = ["vault"]`, "LANG", "not on PATH"},
		{fmt.Sprintf("command = %q", m.Path("vault")), "LANG", "a task can change"},
		{`env = "REAL"`, "COPY", "COPY would carry"},
	} {
		m.SetPolicy(strings.Replace(secretPolicy, `env = "REAL"`, c.from, 1))
		out := m.Inside(": >ran", "--env", c.flag)
		if testkit.Contains(t, out.Stderr, c.want); out.Status != 125 || m.Exists("ran") {
			t.Fatalf("%+v: status %d", c, out.Status)
		}
		mustLackSecret(t, "the message", out.Stderr)
	}
	out := m.Inside("env", "--env", "REAL")
	testkit.Contains(t, out.Stderr, "belongs to a secret")
	mustLackSecret(t, "the environment", m.OK(out))
}

// The second event is sent only after the client has answered the first.
func TestSecretStreamsEvents(t *testing.T) {
	t.Parallel()
	testkit.InNetwork(t, func(n *testkit.Network) {
		answered := make(chan struct{})
		m := secretMachine(t, n, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/acme/answer" {
				answered <- struct{}{}
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "data: first\n\ndata: "+realSecret[:20])
			w.(http.Flusher).Flush()
			<-answered
			_, _ = io.WriteString(w, realSecret[20:]+"\n\n")
		}))
		for _, version := range []string{"--http1.1", "--http2"} {
			out := m.Inside(`curl -sSN `+version+` -H "X-Api-Key: $TOKEN" https://api.example/acme |
				{ read first; curl -sS https://api.example/acme/answer; cat; }`, "--timeout", testkit.Patience.String())
			testkit.Contains(t, m.OK(out), "data: "+strings.Repeat("*", len(realSecret)))
		}
	})
}
