package task

import (
	"os"
	"path/filepath"
	"slices"

	"linde.example/linde/internal/secret"
)

// passSystemTrust passes on the operator's CA settings if they name only the
// system's own certificates, which the task has already. Copying those would
// add a quarter to start-up.
func (t *task) passSystemTrust() bool {
	for _, variable := range secret.TrustVariables() {
		path := os.Getenv(variable)
		if path != "" && !slices.Contains([]string{"/etc/ssl/certs", "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"}, filepath.Clean(path)) {
			return false
		}
	}
	t.view.Pass(secret.TrustVariables()...)
	return true
}
