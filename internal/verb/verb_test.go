package verb

import (
	"strings"
	"testing"
)

func TestEffect(t *testing.T) {
	for want, names := range map[string]string{
		"irreversible": "void comment-delete deleteRepository DELETE DBDelete alegra_invoices_void db:drop list-delete get_and_delete_item batch-delete-image",
		"read":         "list invoices_list get-delete-status describe-change-set list-deleted batch-get-item getCommit",
		"remote":       "create update-list create-view get-or-create-user log-write",
		"unknown":      "invoices deleted closet avoid 12",
	} {
		for name := range strings.FieldsSeq(names) {
			effect, known := Effect(name)
			got := effect.String()
			if !known {
				got = "unknown"
			}
			if got != want {
				t.Errorf("%s is %s, want %s", name, got, want)
			}
		}
	}
}

func FuzzEffect(f *testing.F) {
	f.Add("getÉDelete")
	f.Fuzz(func(t *testing.T, name string) {
		if !Irreversible(name + "-delete") {
			t.Errorf("%q hides a final verb", name)
		}
	})
}
