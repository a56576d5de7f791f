package secret

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"linde.example/linde/internal/testkit"
)

func TestJavaStoreKeepsWhatWasTrusted(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "keytool")
	var certificates [3][]byte
	for i := range certificates {
		a, err := newAuthority(nil)
		testkit.Must(t, err)
		certificates[i] = a.pem
	}
	trust, store := &Trust{bundle: certificates[0]}, filepath.Join(t.TempDir(), "cacerts")
	testkit.Must(t, os.WriteFile(store, []byte("another format"), 0o600))
	for _, authority := range certificates[1:] {
		testkit.Must(t, os.WriteFile(store, trust.JavaStore(store, authority), 0o600))
	}
	out, _ := exec.Command("keytool", "-J-Duser.language=en", "-list", "-storepass", "changeit", "-keystore", store).CombinedOutput()
	testkit.Contains(t, string(out), fmt.Sprintf("contains %d entries", len(certificates)))
}
