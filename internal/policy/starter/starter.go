// Package starter writes an operator's first policy, with the package
// registries that their own tools are set to use.
package starter

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"linde.example/linde/internal/action"
)

//go:embed starter.toml
var template string

// Text returns a commented policy that allows the registries.
func Text(registries []Registry) string {
	var public, private strings.Builder
	for _, r := range registries {
		list := &public
		if r.isLocal() {
			list = &private
		}
		if r.Unconfirmed {
			fmt.Fprintf(list, "  # %q,  # %s has used it, perhaps at a repository's request\n", r.Host, r.Tool)
		} else {
			fmt.Fprintf(list, "  %q,  # %s\n", r.Host, r.Tool)
		}
	}
	return strings.NewReplacer(
		"{{allow}}", renderList("allow", public.String(), `"api.example.com", "*.example.org", "git.example.com:22"`),
		"{{private}}", renderList("private", private.String(), `"localhost:5432"`),
	).Replace(template)
}

// renderList leaves an empty list commented out, since one that is set is a ceiling.
func renderList(key, entries, example string) string {
	if entries == "" {
		return "# " + key + " = [" + example + "]"
	}
	return key + " = [\n" + entries + "]"
}

// isLocal reports whether the registry is plainly on this machine or its network.
func (r Registry) isLocal() bool {
	host, _ := r.Host.Sample()
	addr, _ := netip.ParseAddr(host)
	return host == "localhost" || addr.IsLoopback() || addr.IsPrivate()
}

// Create writes a new policy file. It never touches one that exists.
func Create(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return action.WithHint(fmt.Errorf("%s exists, and is left as it is", file),
			"edit it, or see what would be written with `linde policy init --print`")
	}
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	if err = errors.Join(err, f.Close()); err != nil {
		os.Remove(file)
	}
	return err
}
