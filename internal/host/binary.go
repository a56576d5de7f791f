package host

import (
	"os"
	"os/exec"
	"path/filepath"

	"linde.example/linde/internal/operator"
)

// StableBinary returns the path of this program. It prefers the name on PATH,
// which outlasts a package manager's upgrade.
func StableBinary(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath(name); err == nil && filepath.IsAbs(named) && operator.Resolve(named) == operator.Resolve(self) {
		return named, nil
	}
	return self, nil
}
