package catalog

// special returns the Go code that a "special" line names, or nil. It runs after
// the command's rules and roles, a subcommand's before its parent's, and not for a preview.
func special(name string) func(*line) {
	switch name {
	}
	return nil
}
