package catalog

// special returns the Go code that a "special" line names, or nil. It runs after
// the command's rules and roles, a subcommand's before its parent's, and not for a preview.
func special(name string) func(*line) {
	switch name {
	case "again":
		return again
	case "cargo":
		return cargo
	case "alegra-body":
		return alegraBody
	case "entrypoint":
		return entrypoint
	case "awk":
		return awk
	case "copy":
		return copyFiles
	case "curl":
		return curl
	case "database-file":
		return databaseFile
	case "dd":
		return dd
	case "fd":
		return fd
	case "find":
		return find
	case "git":
		return git
	case "git-checkout":
		return gitCheckout
	case "git-clean":
		return gitClean
	case "git-config":
		return gitConfig
	case "httpie":
		return httpie
	case "kill":
		return kill
	case "permissions":
		return permissions
	case "sed":
		return sed
	case "subprogram":
		return subprogram
	case "tar":
		return tar
	case "task":
		return task
	case "transfer":
		return transfer
	case "wget":
		return wget
	}
	return nil
}
