package policy

import "linde.example/linde/internal/operator"

// CredentialFiles returns the files that secrets and brokered tools are read from, without links.
func (e Effective) CredentialFiles() (paths []string) {
	for _, s := range e.Secrets {
		if s.From.File != "" {
			paths = append(paths, operator.Resolve(s.From.File))
		}
	}
	for _, t := range e.Tools {
		for _, file := range t.Files {
			paths = append(paths, file.Resolved)
		}
	}
	return paths
}
