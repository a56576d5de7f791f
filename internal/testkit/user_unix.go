//go:build unix

package testkit

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// ordinaryID is the user and group of the second run. It needs no account.
const ordinaryID = 1500

// RerunAsOrdinaryUser runs the package's tests again without privilege, so
// that one run as root covers both. Tests with "AsRoot" in their name are left out.
func RerunAsOrdinaryUser(t *testing.T) {
	// The checkout and the test binary may be where only root can read.
	dir := TempDir(t)
	self, err := os.ReadFile("/proc/self/exe")
	Must(t, err)
	Must(t, os.WriteFile(filepath.Join(dir, "tests"), self, 0o755))
	Must(t, os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("testdata")))
	Must(t, os.Chown(dir, ordinaryID, ordinaryID))

	// With `-run 'Foo|OrdinaryUser'`, Foo runs as both users.
	pattern := flag.Lookup("test.run").Value.String()
	cmd := exec.Command(filepath.Join(dir, "tests"), "-test.run="+pattern, "-test.skip=AsRoot", "-test.timeout=40m")
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + publicPath(), "HOME=" + dir, "CI=" + os.Getenv("CI"), binVariable + "=" + binDir, backendVariable + "=" + Backend(), landlockVariable + "=" + os.Getenv(landlockVariable)}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryID, Gid: ordinaryID}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("as user %d: %v\n%s", ordinaryID, err, out)
	}
}

// publicPath is PATH without the folders that only root can enter.
func publicPath() string {
	var public []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && anyoneCanEnter(dir) {
			public = append(public, dir)
		}
	}
	return strings.Join(public, ":")
}

func anyoneCanEnter(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&0o001 != 0 && (dir == "/" || anyoneCanEnter(filepath.Dir(dir)))
}
