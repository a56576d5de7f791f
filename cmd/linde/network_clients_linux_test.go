package main

import (
	"archive/zip"
	"fmt"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestNetworkGitClone(t *testing.T) {
	inNetwork(t, "git", func(m *testkit.Machine, n *testkit.Network) {
		git, _ := exec.LookPath("git")
		m.Sh("git clone -q --bare . ../served/project.git")
		m.Trust(n.Web("git.example", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + m.Root + "/served"}}))
		const clone = "git clone -q https://git.example/project.git ${TMPDIR:-/tmp}/copy; cat ${TMPDIR:-/tmp}/copy/README.md"
		if r := m.Inside(clone); r.Status == 0 || n.LookedUp("git.example") {
			t.Errorf("without a grant: %+v", r)
		}
		testkit.Contains(t, m.OK(m.Inside(clone, "--allow-host", "git.example")), "# test")
	})
}

func TestNetworkNpmInstall(t *testing.T) {
	inNetwork(t, "npm tar", func(m *testkit.Machine, n *testkit.Network) {
		m.Write(m.Root+"/package/package.json", `{"name": "tiny", "version": "1.0.0"}`)
		m.Write(m.Root+"/served/tiny", `{"name": "tiny", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "tiny", "version": "1.0.0", "dist": {"tarball": "https://npm.example/tiny.tgz"}}}}`)
		m.Sh("cd .. && tar czf served/tiny.tgz package")
		m.Trust(n.Web("npm.example", http.FileServer(http.Dir(m.Root+"/served"))))
		m.Write("package.json", "{}")
		const install = "npm install --no-audit --fetch-retries 0 --no-update-notifier --registry https://npm.example tiny"
		if r := m.Inside(install); r.Status == 0 || m.Exists("node_modules/tiny") {
			t.Errorf("without a grant: %+v", r)
		}
		m.OK(m.Inside(install, "--allow-host", "npm.example"))
		testkit.Contains(t, m.Read("node_modules/tiny/package.json"), "1.0.0")
	})
}

func TestNetworkGoModDownload(t *testing.T) {
	inNetwork(t, "go", func(m *testkit.Machine, n *testkit.Network) {
		const module = "module lib.example/tiny\n"
		m.Trust(n.Web("go.example", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch filepath.Ext(r.URL.Path) {
			case ".info":
				fmt.Fprint(w, `{"Version": "v1.0.0"}`)
			case ".mod":
				fmt.Fprint(w, module)
			case ".zip":
				archive := zip.NewWriter(w)
				file, _ := archive.Create("lib.example/tiny@v1.0.0/go.mod")
				fmt.Fprint(file, module)
				archive.Close()
			}
		})))
		m.Write("go.mod", "module app\nrequire lib.example/tiny v1.0.0\n")
		m.OK(m.Inside("GOPROXY=https://go.example GOSUMDB=off go mod download lib.example/tiny", "--allow-host", "go.example"))
		testkit.Contains(t, m.Read("go.sum"), "lib.example/tiny v1.0.0 h1:")
	})
}

func TestNetworkRuntimes(t *testing.T) {
	inNetwork(t, "node java javac python3 curl", func(m *testkit.Machine, n *testkit.Network) {
		n.Point("six.example", "2001:db8::6")
		m.Trust(n.Web("a.example", &witness{name: "a"}), n.Web("six.example", &witness{name: "six"}))
		n.Web("2001:db8::7", &witness{name: "seven"})
		m.SetPolicy("[network]\nallow = ['a.example', 'six.example', '2001:db8::7']\n")
		// Java's sockets are IPv6 with mapped addresses: the first here blocks, and the second does not.
		m.Write("Get.java", `import java.net.*; import java.net.http.*;
		class Get { public static void main(String[] a) throws Exception {
			var uri = URI.create("http://a.example");
			uri.toURL().openStream().transferTo(System.out);
			System.out.print(HttpClient.newHttpClient().send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString()).body());
		}}`)
		for script, want := range map[string]string{
			"java Get.java": "hello from a\nhello from a\n",
			`node -e 'fetch("https://a.example").then(r => r.text()).then(t => process.stdout.write(t))'`:            "hello from a\n",
			`node -e 'http.get("http://six.example", {autoSelectFamily: true}, r => r.pipe(process.stdout))'`:        "hello from six\n",
			`node -e 'http.get("http://a.example", {family: 4}, r => r.pipe(process.stdout))'`:                       "hello from a\n",
			`python3 -c 'import urllib.request as u; print(u.urlopen("https://a.example").read().decode(), end="")'`: "hello from a\n",
			"curl -fsS 'http://[2001:db8::7]'": "hello from seven\n",
		} {
			if r := m.Inside(script); r.Stdout != want || r.Stderr != "" {
				t.Errorf("%s: %+v", script, r)
			}
		}
	})
}

// serveSSH runs a real sshd, which lets the test's own user in with the key.
func serveSSH(m *testkit.Machine, n *testkit.Network, publicKey string, addresses ...string) {
	m.Sh("ssh-keygen -qN '' -t ed25519 -f ../host_key")
	if os.Getuid() == 0 {
		// sshd wants /run/sshd. This mount is in the test network's own namespace.
		m.Sh("mount -nt tmpfs -o mode=755 none /run; mkdir /run/sshd")
	}
	for _, address := range addresses {
		n.TCP(address, func(conn *net.TCPConn) {
			socket, _ := conn.File()
			defer socket.Close()
			server := exec.Command("/usr/sbin/sshd", "-i", "-f", "/dev/null", "-h", m.Root+"/host_key", "-oStrictModes=no",
				"-oPermitUserRC=no", "-oSetEnv=HOME="+m.Home, "-oAuthorizedKeysFile="+publicKey, "-oAcceptEnv=GIT_PROTOCOL")
			server.Env, server.Stdin, server.Stdout = []string{}, socket, socket
			_ = server.Run()
		})
	}
}

func TestNetworkSSH(t *testing.T) {
	inNetwork(t, "ssh ssh-keygen /usr/sbin/sshd", func(m *testkit.Machine, n *testkit.Network) {
		m.Sh("ssh-keygen -qN '' -t ed25519 -f key")
		serveSSH(m, n, m.Path("key.pub"), "git.example:22")
		ssh := "ssh -F /dev/null -i key -oBatchMode=yes -oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null -l " +
			strings.TrimSpace(m.Sh("id -un")) + " git.example echo logged in"
		testkit.Contains(t, m.Inside(ssh+" 2>&1", "--allow-host", "git.example").Stdout, "Permission denied", "--allow-host git.example:22")
		testkit.Contains(t, m.OK(m.Inside(ssh, "--allow-host", "git.example:22")), "logged in")
	})
}

// servePostgres starts a real server. Its rules, as in pg_hba.conf, must trust postgres on localhost.
func servePostgres(m *testkit.Machine, rules, addresses string) {
	t := m.T
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if len(servers) == 0 {
		testkit.Missing(t, "a PostgreSQL server")
	}
	data := testkit.TempDir(t)
	command := func(program string, args ...string) *exec.Cmd {
		cmd := m.Command(filepath.Join(servers[0], program), append(args, "-D", data)...)
		if os.Getuid() == 0 {
			const nobody = 65534
			testkit.Must(t, os.Chown(data, nobody, nobody))
			cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		}
		return cmd
	}
	m.OK(m.Run(command("initdb", "--no-sync", "-U", "postgres", "-A", "trust")))
	m.Write(data+"/pg_hba.conf", rules)
	server := command("postgres", "-F", "-k", "", "-h", addresses)
	testkit.Must(t, server.Start())
	t.Cleanup(func() { _ = server.Process.Signal(syscall.SIGQUIT); _ = server.Wait() })
	testkit.Eventually(t, "the server is ready", func() bool {
		return m.Run(m.Command("psql", "-U", "postgres", "-h", "localhost", "-c", "select 1")).Status == 0
	})
}

func TestNetworkPostgres(t *testing.T) {
	inNetwork(t, "psql", func(m *testkit.Machine, n *testkit.Network) {
		servePostgres(m, "host all all all trust\n", "127.0.0.1,"+n.Address("db.example"))
		const ask = "psql -U postgres -Atc 'select 6 * 7' -h "

		for _, host := range []string{"localhost", "db.example"} {
			m.SetPolicy("")
			if r := m.Inside(ask + host); r.Status == 0 {
				t.Errorf("%s, without a grant: %+v", host, r)
			}
			m.SetPolicy("[network]\nallow = ['db.example:5432']\nprivate = ['localhost:5432']\n")
			testkit.Contains(t, m.OK(m.Inside(ask+host)), "42")
		}
	})
}
