package policy

import (
	"path/filepath"
	"slices"
)

// DenyPatterns returns the entries of files.deny as absolute paths, whether or
// not they name a file yet. The last name may hold a *.
func (p *Policy) DenyPatterns() (patterns []string) {
	for _, l := range p.layers() {
		for _, entry := range l.denyFiles.all() {
			patterns = append(patterns, filepath.Join(entry.value.path, entry.value.name))
		}
	}
	return patterns
}

// DeniedNow is Effective's Deny for the files that exist now, rather than at
// launch. The slice is the caller's own.
func (p *Policy) DeniedNow() []string { return p.findDenied().Deny }

// RunsCode reports whether every layer leaves shell on.
func (p *Policy) RunsCode() bool {
	return !slices.ContainsFunc(p.layers(), func(l *layer) bool { return l.shell != nil && !l.shell.value })
}
