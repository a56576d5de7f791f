package secret

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestFileAsUsersSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	for content, want := range map[string]string{
		realValue: "", "\ufeff" + realValue + "\r\n\r\n": "", " " + realValue + " \n": "", "\n": "empty",
		"# mine\n" + realValue: "more than one line", "\xff\xfea\x00": "UTF-8", strings.Repeat("a", maxValue+1): "longer",
	} {
		testkit.Must(t, os.WriteFile(path, []byte(content), 0o600))
		value, err := Source{File: path}.read(t.Context(), Outside{})
		if want == "" && value != realValue || want != "" && (err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), realValue)) {
			t.Errorf("%.60q: %q, %v", content, value, err)
		}
	}
}

func TestCommandTakesNothingFromTheWorkspace(t *testing.T) {
	root := testkit.TempDir(t)
	workspace, ran := filepath.Join(root, "repo"), filepath.Join(root, "ran")
	planted := filepath.Join(workspace, "vault")
	testkit.Must(t, os.Mkdir(workspace, 0o755))
	testkit.Must(t, os.WriteFile(planted, []byte("#!/bin/sh\n: >"+ran+"; echo value\n"), 0o755))
	testkit.Must(t, os.Symlink(planted, filepath.Join(root, "link")))
	t.Chdir(workspace)
	outside := Outside{Environ: []string{"HOME=" + root, "PATH=.::" + workspace + ":/usr/bin:/bin"}, Untrusted: []string{workspace}}
	for _, argv := range [][]string{
		{"vault"}, {"./vault"}, {planted}, {root + "/link"}, {"sh", planted}, {"sh", "vault"}, {"sh", "-c", "vault"},
		{"sh", "-c", "true; ~/repo/vault | cat"}, {"false"}, {"true"}, {"yes"},
	} {
		if _, err := (Source{Command: argv}).read(t.Context(), outside); err == nil {
			t.Errorf("%q gave a value", argv)
		}
	}
	if _, err := os.Stat(ran); err == nil {
		t.Fatal("the workspace's program ran")
	}
	outside.Untrusted = nil
	if value, err := (Source{Command: []string{"vault"}}).read(t.Context(), outside); value != "value" {
		t.Errorf("control: %q, %v", value, err)
	}
}

func TestTrustCopiesOnlyCertificates(t *testing.T) {
	ca, err := newAuthority(nil)
	testkit.Must(t, err)
	path := filepath.Join(t.TempDir(), "both.pem")
	const key = "-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n"
	testkit.Must(t, os.WriteFile(path, []byte(key+string(ca.pem)+key), 0o600))
	trust, err := LoadTrust(Outside{Environ: []string{"SSL_CERT_FILE=" + path, "SSL_CERT_DIR=" + filepath.Dir(path)}}, false)
	testkit.Must(t, err)
	if bundles := trust.Bundles(nil); len(bundles) != 1 || !bytes.Equal(bundles[0].PEM, ca.pem) {
		t.Errorf("got %s", bundles)
	}
	if trust, err = LoadTrust(Outside{}, false); err != nil || trust.files != nil || trust.Bundles(nil) != nil {
		t.Errorf("with no secret and no setting there is nothing to do: %v, %v", trust.files, err)
	}
}
