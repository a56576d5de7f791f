package session

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/policy"
	"linde.example/linde/internal/testkit"
)

// judgeUnder classifies a command, which is never run, and judges it under a user's policy.
func judgeUnder(t *testing.T, rules, command string) action.Ruling {
	t.Helper()
	home := testkit.TempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("XDG_STATE_HOME", "")
	file, root := filepath.Join(home, "policy.toml"), filepath.Join(home, "repo")
	testkit.Must(t, os.Mkdir(root, 0o755))
	testkit.Must(t, os.WriteFile(file, []byte(rules), 0o644))
	s, err := Load(Options{Dir: root, Flags: policy.Flags{Policy: file}})
	testkit.Must(t, err)
	defer s.Close()
	return s.Policy.Judge(classifier(s.Dirs, root)(strings.Fields(command)))
}

func TestRulesMatchEverySpelling(t *testing.T) {
	for _, c := range []struct {
		list, rule, command string
		want                action.Verdict
	}{
		{"deny", "alegra invoice list", "alegra --profile a invoices list", action.Deny},
		{"deny", "alegra invoices list", "alegra invoice list", action.Deny},
		{"deny", "docker container list", "docker container ls", action.Deny},
		{"deny", "kubectl get -n prod", "kubectl --namespace=prod get pods", action.Deny},
		{"deny", "kubectl get -n prod", "kubectl get pods -n dev", action.Allow},
		{"deny", "kubectl --context=prod*", "kubectl get pods --context prod-eu", action.Deny},
		{"deny", "kubectl get secrets", "kubectl get pods", action.Allow},
		{"deny", "terraform plan", "terraform -chdir=a plan", action.Deny},
		{"deny", "make deploy", "make -j4 test deploy", action.Deny},
		{"deny", "make deploy", "make test", action.Allow},
		{"allow", "alegra contact create", "alegra contacts create --name a", action.Allow},
		{"allow", "alegra invoices void", "alegra invoice void 7", action.Allow},
		{"allow", "alegra", "alegra invoices void 7", action.Deny},
		{"allow", "terraform destroy", "terraform destroy -auto-approve", action.Allow},
		{"allow", "gh api", "gh api -X DELETE repos/a/b", action.Deny},
		{"allow", "gh api -X DELETE", "gh api --method=DELETE repos/a/b", action.Allow},
		{"allow", "git push", "git push origin main", action.Allow},
		{"allow", "git push", "git push -f", action.Deny},
		{"allow", "git push origin", "git push origin +main", action.Deny},
		{"allow", "git push --force", "git -C . push origin -f", action.Allow},
		{"allow", "git reset --hard", "git reset --hard HEAD~1", action.Allow},
		{"allow", "curl", "curl -X DELETE https://api.example.com/a", action.Deny},
	} {
		if got := judgeUnder(t, "commands."+c.list+" = ['"+c.rule+"']", c.command); got.Verdict != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestFollowingAHintWorks(t *testing.T) {
	edit := regexp.MustCompile(`add (".*") to (\S+) in`)
	for _, command := range []string{"gh pr create -t a", "./gh pr create", "git push -f", "kubectl -n a delete pod b", "terraform destroy -auto-approve", "alegra invoice void 7"} {
		for _, rules := range []string{"", "effects.irreversible = 'ask'\n"} {
			before := judgeUnder(t, rules, command)
			parts := edit.FindStringSubmatch(before.Hint)
			if parts == nil {
				t.Fatalf("%s: %+v", command, before)
			}
			if after := judgeUnder(t, rules+parts[2]+" = ["+parts[1]+"]", command); after.Verdict != before.Verdict+1 {
				t.Errorf("%s: %+v, then %+v", command, before, after)
			}
		}
	}
}
