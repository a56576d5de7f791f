package secret

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/operator"
)

const (
	maxBundle = 16 << 20 // a system's whole bundle is about 220 KB

	// Node adds this file to its own roots, and parses it at every start, so it gets a short one.
	nodeVariable = "NODE_EXTRA_CA_CERTS"
)

// bundleVariables each name a file that takes the place of a client's roots.
var bundleVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "REQUESTS_CA_BUNDLE", "PIP_CERT", "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO",
	"NIX_SSL_CERT_FILE", "DENO_CERT", "CODEX_CA_CERTIFICATE", "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
}

// systemBundles are where Debian, Fedora, openSUSE and Alpine keep their roots.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
}

// A Trust is the certificate authorities that the operator's own tools believe.
type Trust struct {
	files      []string // already read
	named      []string // the variables that the operator has set
	bundle     []byte
	nodeBundle []byte
}

// A Bundle is a file of certificates for the task, and the variables that must name it.
type Bundle struct {
	Name      string
	PEM       []byte
	Variables []string
}

// TrustVariables names every variable by which an operator chooses certificate authorities.
func TrustVariables() []string {
	return append(slices.Clip(bundleVariables), nodeVariable, "SSL_CERT_DIR")
}

// LoadTrust reads the operator's settings now, before a task could change them,
// and parses no certificate. Unless the
// task has secrets or the operator has such settings, it reads no file.
func LoadTrust(outside Outside, hasSecrets bool) (*Trust, error) {
	t := &Trust{}
	for _, variable := range append(slices.Clip(bundleVariables), nodeVariable) {
		path := outside.getenv(variable)
		// A stale setting is left out, as Node and Go leave it out.
		if _, err := os.Stat(path); path == "" || err != nil {
			continue
		}
		var err error
		if variable == nodeVariable {
			t.nodeBundle, err = readCertificates(path)
		} else {
			t.named, err = append(t.named, variable), t.add(path)
		}
		if err != nil {
			return nil, action.WithHint(fmt.Errorf("cannot read %s, which %s names: %w", path, variable, err), "correct or unset "+variable)
		}
	}
	replacesSystem := slices.Contains(t.named, "SSL_CERT_FILE")
	for _, dir := range filepath.SplitList(outside.getenv("SSL_CERT_DIR")) {
		if t.add(dir) == nil && !slices.Contains(t.named, "SSL_CERT_FILE") {
			t.named = append(t.named, "SSL_CERT_FILE")
		}
	}
	if (hasSecrets || len(t.named) > 0) && !replacesSystem {
		for _, path := range systemBundles {
			if t.add(path) == nil {
				break
			}
		}
	}
	return t, nil
}

// add reads a file of certificates, or a folder of them.
func (t *Trust) add(path string) error {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return t.addFile(path)
	}
	path = operator.Resolve(path)
	for _, bundle := range systemBundles {
		if filepath.Dir(bundle) == path && t.addFile(bundle) == nil {
			return nil // it repeats the few hundred files beside it
		}
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		_ = t.addFile(filepath.Join(path, entry.Name())) // what cannot be read is not trusted
	}
	return err
}

func (t *Trust) addFile(path string) error {
	if path = operator.Resolve(path); slices.Contains(t.files, path) {
		return nil
	}
	certificates, err := readCertificates(path)
	if err == nil {
		t.files, t.bundle = append(t.files, path), append(t.bundle, certificates...)
	}
	return err
}

// readCertificates returns only the certificates in a PEM file: people keep private keys beside them.
func readCertificates(path string) ([]byte, error) {
	const begin, end = "-----BEGIN CERTIFICATE-----", "-----END CERTIFICATE-----"
	text, err := readRegular(path, maxBundle)
	kept := make([]byte, 0, len(text)+1)
	for {
		block, rest, found := bytes.Cut(text, []byte(end))
		if !found {
			return kept, err
		}
		if i := bytes.Index(block, []byte(begin)); i >= 0 && bytes.IndexByte(block[i+len(begin):], '-') < 0 {
			kept = append(append(kept, block[i:]...), end+"\n"...)
		}
		text = rest
	}
}

// Bundles returns the files that give a task the operator's trust, and trust in authority if that is not nil.
func (t *Trust) Bundles(authority []byte) (bundles []Bundle) {
	variables := t.named
	if authority != nil {
		variables = bundleVariables
	}
	if len(variables) > 0 {
		bundles = append(bundles, Bundle{"bundle.pem", slices.Concat(authority, t.bundle), variables})
	}
	if extra := slices.Concat(authority, t.nodeBundle); len(extra) > 0 {
		bundles = append(bundles, Bundle{"extra.pem", extra, []string{nodeVariable}})
	}
	return bundles
}

// roots parses the certificates, which takes about 11 ms.
func (t *Trust) roots() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(t.bundle)
	pool.AppendCertsFromPEM(t.nodeBundle)
	return pool
}
