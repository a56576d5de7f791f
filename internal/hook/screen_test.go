package hook

import (
	"testing"

	"linde.example/linde/internal/action"
)

func TestOnlyWrittenOutAddressesArePrivate(t *testing.T) {
	for target, want := range map[string]bool{
		"169.254.169.254": true, "10.0.0.1": true, "::ffff:192.168.0.1": true, "127.0.0.1": false, "203.0.113.1": false, "wiki.internal": false,
	} {
		if got := markPrivate(action.Action{Kind: action.Connect, Target: target}).Private; got != want {
			t.Errorf("%s: private is %v", target, got)
		}
	}
}
