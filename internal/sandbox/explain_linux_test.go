package sandbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"linde.example/linde/internal/testkit"
)

func init() { testkit.SeedProperties() }

const (
	cloneRefused = "cannot make a user namespace: operation not permitted"
	cloneDenied  = "cannot make a user namespace: permission denied"
	cloneLimited = "cannot make a user namespace: no space left on device"
	noCapability = "cannot use a user namespace: operation not permitted\noperation not permitted"
	procRefused  = "cannot mount /proc: operation not permitted"
	mountDenied  = "cannot mount in a user namespace: permission denied"
	filterFailed = "cannot install the seccomp filter: invalid argument"
)

func TestDiagnoseTellsTheCausesApart(t *testing.T) {
	ubuntu := func(m *machine) { m.restricted = true }
	docker := func(m *machine) {
		m.engine, m.filtered, m.profile, m.covered, m.restricted = "docker", true, "docker-default", "/proc/bus", true
	}
	for _, c := range []struct {
		name          string
		change        func(*machine)
		failure       string
		cause, remedy string
	}{
		{"Ubuntu 24.04", ubuntu, noCapability, "AppArmor restricts", "`sudo /usr/bin/linde apparmor --write`; without root, use `linde run --sandbox landlock`"},
		{"Ubuntu 23.10", ubuntu, cloneDenied, "AppArmor restricts", "apparmor --write"},
		{"Ubuntu, in a filtered service", func(m *machine) { ubuntu(m); m.filtered = true }, noCapability, "AppArmor restricts", "apparmor --write"},
		{"Ubuntu, an odd path", func(m *machine) { ubuntu(m); m.binary = "/it's here/linde" }, noCapability, "AppArmor", `sudo '/it'\''s here/linde' apparmor`},
		{"Ubuntu, from a container", func(m *machine) { ubuntu(m); m.engine = "docker" }, noCapability, "container's host", "--sandbox landlock"},
		{"Docker", docker, cloneRefused, "seccomp", "landlock`, or start this one container with `docker run --user 1000 --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`"},
		{"Docker without seccomp", func(m *machine) { docker(m); m.filtered = false }, mountDenied, "docker-default", "1000 --security-opt apparmor=unconfined"},
		{"Podman", func(m *machine) { m.engine, m.filtered, m.covered = "podman", true, "/proc/acpi" }, procRefused, "masked, at /proc/acpi", "unmask=ALL"},
		{"Debian's switch", func(m *machine) { m.rootOnly, m.filtered = true, true }, cloneRefused, "unprivileged_userns_clone", "--sandbox landlock"},
		{"Debian's switch spares root", func(m *machine) { m.rootOnly, m.filtered, m.admin = true, true, true }, cloneRefused, "seccomp", "--sandbox landlock"},
		{"a limit of 0", func(m *machine) { m.zeroLimit = "user.max_net_namespaces" }, cloneLimited, "user.max_net_namespaces is 0", "--sandbox landlock"},
		{"a limit further out", ubuntu, cloneLimited, "used up", "--sandbox landlock"},
		{"a chroot", func(m *machine) { m.chrooted = true }, cloneRefused, "chroot", "--sandbox landlock"},
		{"no namespaces", func(m *machine) { m.userNamespaces = false }, "cannot make a user namespace: invalid argument", "built without", "--sandbox landlock"},
		{"no /proc", func(m *machine) { *m = machine{} }, "cannot make a user namespace: no such file or directory", "not mounted", "mount -t proc"},
		{"Ubuntu 22.04", func(m *machine) { m.release = "5.15.0-91-generic" }, filterFailed, "5.15.0-91-generic is too old", "5.19"},
		{"Debian 11", func(m *machine) { m.release = "5.10.0-28-amd64" }, "cannot mount /usr: function not implemented", "too old", "5.19"},
		{"5.19 is new enough", func(m *machine) { m.release = "5.19.0" }, filterFailed, "no seccomp notifications", "virtual machine"},
		{"another supervisor", ubuntu, "cannot install the seccomp filter: device or resource busy", "another seccomp supervisor", "outside"},
		{"SELinux", func(*machine) {}, mountDenied, "SELinux", "dmesg"},
		{"the Spec's fault", docker, "cannot mount /src/seccomp/proc/namespace: permission denied", "", ""},
		{"out of processes", docker, "cannot make a user namespace: resource temporarily unavailable", "", ""},
	} {
		m := machine{binary: "/usr/bin/linde", release: "6.8.0-31-generic", userNamespaces: true, landlock: true}
		c.change(&m)
		cause, remedy := m.diagnose(c.failure)
		if !strings.Contains(cause, c.cause) || !strings.Contains(remedy, c.remedy) || (cause == "") != (c.cause == "") {
			t.Errorf("%s: got %q, %q", c.name, cause, remedy)
		}
	}
}

func TestRemediesAreSafeAndPossible(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		flag := func() bool { return rapid.Bool().Draw(t, "flag") }
		oneOf := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
		m := machine{
			binary: "/usr/bin/linde", release: oneOf("6.1.0", "5.15.0"), userNamespaces: flag(), zeroLimit: oneOf("", "user.max_user_namespaces"),
			rootOnly: flag(), restricted: flag(), admin: flag(), profile: oneOf("", "docker-default"), filtered: flag(), chrooted: flag(),
			covered: oneOf("", "/proc/sys"), engine: oneOf("", "docker", "podman"), landlock: flag(),
		}
		failure := oneOf(cloneRefused, cloneDenied, cloneLimited, noCapability, procRefused, mountDenied, filterFailed)
		_, remedy := m.diagnose(failure)
		landlockWorks := m.landlock && !m.tooOld() && failure != filterFailed
		if remedy == "" || strings.Contains(remedy, "sysctl") || strings.Contains(remedy, "privileged") || strings.Contains(remedy, "landlock") && !landlockWorks {
			t.Fatalf("%+v, %s: %q", m, failure, remedy)
		}
	})
}

func TestReadMachine(t *testing.T) {
	const mounts = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n23 22 0:5 / /proc rw - proc proc rw\n24 23 0:9 / /proc/sys/fs/binfmt_misc rw - autofs systemd-1 rw\n25 22 0:7 / /process rw - tmpfs tmpfs rw\n"
	for want, files := range map[machine]map[string]string{
		{userNamespaces: true, restricted: true}: {
			"proc/self/ns/user": "", "proc/self/mountinfo": mounts, "proc/self/attr/apparmor/current": "linde (unconfined)\n",
			"proc/self/status":                          "CapEff:\t0000000000000000\nCapBnd:\t000001ffffffffff\nSeccomp:\t0\nSeccomp_filters:\t2\n",
			"proc/sys/kernel/unprivileged_userns_clone": "1\n", "proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n",
		},
		{engine: "docker", profile: "docker-default", filtered: true, admin: true, covered: "/proc/bus"}: {
			".dockerenv": "", "proc/self/attr/apparmor/current": "docker-default (enforce)\n", "proc/self/status": "CapEff:\t00000000a82425fb\nSeccomp:\t2\n",
			"proc/self/mountinfo": mounts + "26 23 0:5 /bus /proc/bus ro - proc proc rw\n",
		},
		{chrooted: true, rootOnly: true, zeroLimit: "user.max_pid_namespaces"}: {
			"proc/self/mountinfo": "23 22 0:5 / /proc rw - proc proc rw\n", "proc/sys/kernel/unprivileged_userns_clone": "0\n", "proc/sys/user/max_pid_namespaces": "0\n",
		},
	} {
		root := t.TempDir() + "/"
		for name, content := range files {
			_ = os.MkdirAll(filepath.Dir(root+name), 0o755)
			if err := os.WriteFile(root+name, []byte(content), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got := readMachine(root); got != want {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}
