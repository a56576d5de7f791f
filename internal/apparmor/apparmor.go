// Package apparmor makes and installs the profile that lets one linde binary
// use user namespaces where AppArmor restricts them, as on Ubuntu 24.04.
package apparmor

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

// Packaged is where the Debian package puts linde.
const Packaged = "/usr/bin/linde"

const (
	profiles = "/etc/apparmor.d"
	// features came with the userns rule. An older parser fails on the profile, at every boot.
	features = profiles + "/abi/4.0"
	// kernel is absent where AppArmor is off, and in an image that is being built.
	kernel = "/sys/kernel/security/apparmor"
)

const text = `# Lets linde make the user namespaces of its sandbox. It confines nothing.
# Written by "linde apparmor"; put your own rules in local/%[1]s.

abi <abi/4.0>,
include <tunables/global>

profile %[1]s "%[2]s" flags=(unconfined) {
  userns,

  include if exists <local/%[1]s>
}
`

// A Profile is the profile of one binary.
type Profile struct {
	Name, Text string
}

// For returns the profile of the binary at a resolved, absolute path.
func For(binary string) (Profile, error) {
	// A pattern would attach the profile to other programs too.
	if strings.ContainsAny(binary, `*?[]{}^"\`) || display.Text(binary) != binary {
		return Profile{}, action.WithHint(fmt.Errorf("AppArmor would not read %s as a plain path", binary), "move linde to /usr/local/bin")
	}
	name := "linde"
	if binary != Packaged {
		digest := sha256.Sum256([]byte(binary))
		name = fmt.Sprintf("linde-%x", digest[:4])
	}
	return Profile{Name: name, Text: fmt.Sprintf(text, name, binary)}, nil
}

// Path is the file from which AppArmor loads the profile at boot.
func (p Profile) Path() string { return filepath.Join(profiles, p.Name) }

// Install checks the profile and writes it. If AppArmor is running, it loads it too.
func (p Profile) Install() (loaded bool, err error) {
	if !exists(features) {
		return false, action.WithHint(errors.New("this machine has no AppArmor 4, so it needs no profile"), "`linde doctor` says what it does need")
	}
	if err := p.parse("--skip-kernel-load"); err != nil {
		return false, err
	}
	if err := os.WriteFile(p.Path(), []byte(p.Text), 0o644); err != nil {
		return false, suggestRoot(err)
	}
	if !exists(kernel) {
		return false, nil
	}
	return true, p.parse("--replace")
}

// Remove deletes and unloads the profile, and reports whether it was installed.
func (p Profile) Remove() (found bool, err error) {
	if !exists(p.Path()) {
		return false, nil
	}
	if err := os.Remove(p.Path()); err != nil || !exists(kernel) {
		return true, suggestRoot(err)
	}
	return true, p.parse("--remove")
}

func (p Profile) parse(mode string) error {
	parser := exec.Command("/sbin/apparmor_parser", "--skip-cache", mode)
	parser.Stdin = strings.NewReader(p.Text)
	if out, err := parser.CombinedOutput(); err != nil {
		return fmt.Errorf("apparmor_parser %s: %w: %s", mode, err, bytes.TrimSpace(out))
	}
	return nil
}

func suggestRoot(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return action.WithHint(err, "run the same command with sudo")
	}
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
