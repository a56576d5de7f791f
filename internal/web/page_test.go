package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/approval"
	"linde.example/linde/internal/receipt"
	"linde.example/linde/internal/testkit"
)

func TestPageAnswersRequests(t *testing.T) {
	s := newSite(t)
	if s.approvals.Attended() {
		t.Error("attended before the page is open")
	}
	p := s.open(s.URL())
	p.says("Nothing is waiting")
	p.look("empty")
	if !s.approvals.Attended() {
		t.Error("the open page is no approver")
	}
	issue := command(action.Remote, "gh issue create")
	issue.Command.Flags = []action.Flag{{Names: []string{"--title"}, Value: "Totals are off by one cent"}}
	issue.Hosts, issue.Resolved, issue.Why = []string{"api.github.com"}, "acme/shop", "changes something outside this machine"
	first, second := s.ask("5f0c19ab", issue), s.ask("5f0c19ab", connection("cdn.example.com"))
	p.has(".primary:enabled", 2)
	p.says(`--title="Totals are off by one cent"`, "acme/shop", "remote", "5f0c19ab")
	p.look("requests")

	// The second takes the first's place, and must not take a click meant for it.
	p.value(`new MutationObserver(() => window.armed ??= document.querySelectorAll('.approve:enabled').length)
		.observe(document.querySelector('.request').parentElement, {childList: true})`)
	p.press("aja") // the first key finds nothing selected
	if got := s.answer(first).Scope; got != approval.Once || s.waiting() != 1 {
		t.Errorf("approved %q, and %d wait", got, s.waiting())
	}
	p.until("window.armed === 0")
	p.click("[data-scope=always]:enabled")
	if got := s.answer(second).Scope; got != approval.Always {
		t.Errorf("approved %q", got)
	}
	policyFile := s.options.Dirs.Config + "/policy.toml"
	testkit.Contains(t, s.Read(policyFile), "cdn.example.com")
	p.has(".revoke", 2) // the policy's rule, and the running task's
	p.click("li:first-child > .revoke")
	p.has(".revoke", 0)
	if strings.Contains(s.Read(policyFile), "cdn.example.com") {
		t.Error("the rule is still there")
	}

	third := s.ask("5f0c19ab", connection("other.example.com"))
	p.click(".deny")
	if got := s.answer(third).Scope; got != "" {
		t.Errorf("approved %q", got)
	}
	p.close()
	testkit.Eventually(t, "the closed page is no approver", func() bool { return !s.approvals.Attended() })
}

func TestPageBrowsesTheRecord(t *testing.T) {
	s := newSite(t)
	p := s.open(s.URL())
	p.says("Nothing is waiting")
	p.press("2")
	p.says("No tasks yet")

	long := s.begin("blog", "make")
	for i := range pageSize + 20 {
		long.do(command(action.Write, fmt.Sprint("cc step", i)))
	}
	long.end(action.Failed)
	s.begin("billing", "codex").do(command(action.Write, "go test"), command(action.Irreversible, "terraform destroy")).end(action.Allowed)
	s.begin("shop", "npm test").do(command(action.Write, "node")).end(action.Allowed)
	live := s.begin("shop", "claude").do(command(action.Read, "git status"), command(action.Write, "npm install"))
	allowed := action.Ruling{Verdict: action.Allow}
	download := live.record(receipt.Decision{Action: connection("packages.example.com"), Ruling: allowed})
	testkit.Must(t, download.Done(receipt.Outcome{Result: action.Allowed, Sent: 48_200, Received: 19 << 20}))
	p.has(".task", 4)
	p.click(".task:first-child")
	push := command(action.Irreversible, "git push")
	push.Command.Flags, push.Why = []action.Flag{{Names: []string{"--force"}}}, "rewrites the remote's history"
	live.do(connection("telemetry.example.net"), command(action.Write, "npm test"), command(action.Write, "git commit"), push)
	live.record(receipt.Decision{
		Action: command(action.Remote, "gh pr create"), Approval: receipt.Approval{ID: "7c41e09a", Approver: "page", Scope: "once"}, Result: action.Allowed,
		Ruling: action.Ruling{Verdict: action.Ask, Rule: defaultRule(connection(""))},
	})
	s.ask(live.ID(), connection("cdn.example.com"))
	p.says("gh pr create", "19.0 MiB received", "running", "1 request waits")
	p.click("nav [data-key=record]")
	p.click(".check")
	p.says("The record is intact", "Not sealed yet")
	p.look("record")
	p.press("2")
	p.has(".receipt", 9)
	p.look("tasks")

	p.press("tlj\r")
	p.says("policy_digest")
	live.do(command(action.Read, "ls"))
	p.has(".receipt", 10)
	p.has(".receipt[open] > summary:focus + .facts", 1)
	p.look("tasks-dark")

	p.search("TERRA")
	p.has(".task", 1)
	p.says("terraform destroy")
	p.search("blog step")
	p.says("1–100 of 120")
	p.click(".timeline .pager a")
	p.has(".receipt", 20)
	p.search("nothing-like-it")
	p.says("No receipt matches")
	p.value("location.hash = 'tasks?result=blocked&effect=irreversible'")
	p.has(".task", 2)
	p.has(".receipt", 1)
	p.click(".timeline [data-key=policy]")
	p.says("1 rule was narrowed", "a repository can only narrow", ".linde.toml:4")
	p.look("policy")

	p.do(chromedp.EmulateViewport(380, 640))
	p.look("narrow-policy")
	p.press("1")
	p.has(".request", 1)
	p.look("narrow-requests")
	p.press("2")
	p.has(".task", 4)
	p.click(".task:first-child")
	p.says("← Tasks", "git push --force")
	p.look("narrow-tasks")

	log := s.State() + "/receipts/tasks/" + long.ID() + ".jsonl"
	s.Write(log, strings.Replace(s.Read(log), "step7", "step8", 1))
	p.press("4")
	p.click(".check")
	p.says("The record is damaged in 1 place", "was edited")
	testkit.Must(t, os.Rename(s.State()+"/receipts", s.State()+"/evidence"))
	p.press("2")
	p.says("No tasks yet")
}

func TestPageShowsThePolicyInForce(t *testing.T) {
	s := newSite(t)
	s.Write(".linde.toml", "[effects]\nirreversible = \"allow\"\n")
	p := s.open(s.URL())
	p.says("Nothing is waiting")
	p.press("3")
	p.says("1 rule was narrowed", ".linde.toml:2", "effects.irreversible")
	p.look("policy-now")
	s.Write(".linde.toml", "[efects]\n")
	p.do(chromedp.Reload())
	p.says("efects")
}

func TestPageShowsHostileTextAsText(t *testing.T) {
	const hostile = "<img/src=x/onerror=alert(1)>\x1b[2J\u202eexe.txt\u200b\u3164\U000e0041"
	const shown = `<img/src=x/onerror=alert(1)>\x1b[2J\u202eexe.txt\u200b\u3164\U000e0041`
	s := newSite(t)
	a := command(action.Remote, hostile)
	a.Why, a.Given = hostile, []action.Given{{Label: hostile, Text: "one\ntwo " + strings.Repeat("W", 400)}}
	s.ask(s.begin(hostile, hostile).do(a).ID(), a)
	p := s.open(s.URL())
	for _, key := range []string{"1", "2"} {
		p.has("nav [aria-current]", 1)
		p.press(key)
		p.has(map[string]string{"1": ".request", "2": ".task"}[key], 1)
		p.says(shown)
		p.has("main img", 0)
		if text := p.value("document.body.textContent"); strings.ContainsAny(text, "\x1b\u202e\u200b\u3164\U000e0041") {
			t.Errorf("unseen characters in %q", text)
		}
		p.look("hostile-" + key)
	}
}

func TestPageKeepsItsToken(t *testing.T) {
	s := newSite(t)
	p := s.open("http://" + s.host())
	p.says("This page needs its token")
	p = s.open(s.URL())
	p.says("Nothing is waiting")
	if address := p.value("location.href"); strings.Contains(address, s.token) {
		t.Errorf("the address is still %s", address)
	}
	p.do(chromedp.Reload())
	p.says("Nothing is waiting")

	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		fmt.Fprintf(w, "neighbour got %s", request)
	}))
	defer neighbour.Close()
	_, err := chromedp.RunResponse(p.ctx, chromedp.Evaluate[chromedp.Void](fmt.Sprintf("location.href = %q", neighbour.URL)))
	testkit.Must(t, err)
	p.says("neighbour got")
	seen := p.value("JSON.stringify([document.body.innerText, document.cookie, document.referrer, sessionStorage, localStorage])")
	if strings.Contains(seen, s.token) || strings.Contains(seen, s.host()) {
		t.Errorf("another port learnt %s", seen)
	}
	testkit.Eventually(t, "a page that was left is no approver", func() bool { return !s.approvals.Attended() })

	p = s.open(s.URL())
	p.says("Nothing is waiting")
	s.stop()
	p.says("linde ui has stopped")
}
