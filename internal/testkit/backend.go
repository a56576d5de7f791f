package testkit

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const (
	backendVariable  = "LINDE_TEST_SANDBOX"
	landlockVariable = "LINDE_LANDLOCK_VERSION"
)

// Backend is the sandbox that a Machine's `linde run` asks for, or empty for the default.
func Backend() string { return os.Getenv(backendVariable) }

// RerunOnLandlock runs the named tests again with `--sandbox landlock`, using at most that version.
func RerunOnLandlock(t *testing.T, version string, tests ...string) {
	cmd := exec.Command("/proc/self/exe", "-test.run=^("+strings.Join(tests, "|")+")$", "-test.v")
	cmd.Env = append(os.Environ(), binVariable+"="+binDir, backendVariable+"=landlock", landlockVariable+"="+version)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, name := range tests {
		if !strings.Contains(string(out), "=== RUN   "+name+"\n") {
			t.Errorf("there is no test %s", name)
		}
	}
}
