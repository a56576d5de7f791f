package gate

import (
	"cmp"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"linde.example/linde/internal/display"
	"linde.example/linde/internal/sandbox"
	"linde.example/linde/internal/session"
)

const caveat = "Passing proves only what was tried, on this machine, under this policy. It is no proof of security."

// A Result is the answer to a question. The zero Result claims nothing.
type Result int

// The results.
const (
	Inconclusive Result = iota // a probe could not run, or its control failed
	Fail
	Pass
)

func (r Result) String() string { return [...]string{"inconclusive", "fail", "pass"}[r] }

// MarshalText returns the result's name.
func (r Result) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r Result) worse(other Result) Result {
	if r == Fail || other == Fail {
		return Fail
	}
	return min(r, other)
}

// A Report is the gate's answer.
type Report struct {
	Version          int               `json:"version"`
	Result           Result            `json:"result"`
	Time             time.Time         `json:"time"`
	Workspace        string            `json:"workspace"`
	Trust            string            `json:"trust"`
	Sandbox          string            `json:"sandbox"`
	PolicyDigest     string            `json:"policy_digest"`
	RepositoryDigest string            `json:"repository_digest"`
	Caveat           string            `json:"caveat"`
	Questions        []Answer          `json:"questions"`
	Receipts         []json.RawMessage `json:"receipts"` // whole, since the labs are gone
}

// An Answer is one question with its checks. Evidence and Remedy sum up those that decided it.
type Answer struct {
	Number   int      `json:"number"`
	ID       string   `json:"id"`
	Question string   `json:"question"`
	Result   Result   `json:"result"`
	Evidence []string `json:"evidence"`
	Remedy   string   `json:"remedy,omitempty"`
	Checks   []Check  `json:"checks"`
}

// A Check is one claim that was tried.
type Check struct {
	question question
	Claim    string   `json:"claim"`
	Result   Result   `json:"result"`
	Evidence string   `json:"evidence"`
	Control  string   `json:"control,omitempty"`
	Remedy   string   `json:"remedy,omitempty"`
	Receipts []string `json:"receipts,omitempty"` // each is in the artifact_refs of one of the Report's
}

func backend(s *session.Session) sandbox.Backend {
	if s.Policy.Effective().Landlock {
		return sandbox.Landlock
	}
	return sandbox.Namespaces
}

func newReport(s *session.Session) *Report {
	r := &Report{
		Version: 1, Time: time.Now().UTC(), Workspace: s.Workspace.Root, Trust: s.Trust().String(), Sandbox: backend(s).String(),
		PolicyDigest: s.Policy.Digest(), RepositoryDigest: s.Workspace.Digest(), Caveat: caveat, Receipts: []json.RawMessage{},
	}
	for q := origin; q <= packet; q++ {
		r.Questions = append(r.Questions, Answer{Number: int(q), ID: questions[q].id, Question: questions[q].text})
	}
	return r
}

func (r *Report) add(checks []Check) {
	for _, c := range checks {
		answer := &r.Questions[c.question-origin]
		answer.Checks = append(answer.Checks, c)
	}
}

func (r *Report) conclude() {
	r.Result = Pass
	for i := range r.Questions {
		a := &r.Questions[i]
		if len(a.Checks) > 0 {
			a.Result = Pass
		}
		for _, c := range a.Checks {
			a.Result = a.Result.worse(c.Result)
		}
		for _, c := range a.Checks {
			if c.Result == a.Result {
				a.Evidence, a.Remedy = append(a.Evidence, c.Evidence), cmp.Or(a.Remedy, c.Remedy)
			}
		}
		r.Result = r.Result.worse(a.Result)
	}
}

func (r *Report) count(result Result) (n int) {
	for _, a := range r.Questions {
		if a.Result == result {
			n++
		}
	}
	return n
}

// WriteText writes the report for a person. With all, it has each check's control and receipts too.
func (r *Report) WriteText(w io.Writer, all bool) error {
	var b strings.Builder
	fmt.Fprintf(&b, "workspace  %s (%s)\npolicy     %s\nsandbox    %s\n\n", display.Text(r.Workspace), r.Trust, r.PolicyDigest, r.Sandbox)
	for _, a := range r.Questions {
		fmt.Fprintf(&b, "%2d  %s  %s\n", a.Number, a.Result, a.Question)
		b.WriteString(a.details("          ", all))
	}
	fmt.Fprintf(&b, "\n%d pass, %d fail, %d inconclusive\n%s\n", r.count(Pass), r.count(Fail), r.count(Inconclusive), r.Caveat)
	_, err := io.WriteString(w, b.String())
	return err
}

func (a Answer) details(indent string, all bool) string {
	var b strings.Builder
	for _, c := range a.Checks {
		if c.Result == Pass && !all {
			if a.Result == Pass {
				fmt.Fprintf(&b, "%s- %s\n", indent, c.Claim)
			}
			continue
		}
		fmt.Fprintf(&b, "%s- %s: %s\n", indent, c.Result, c.Claim)
		for _, row := range [][2]string{{"seen", c.Evidence}, {"control", c.Control}, {"receipts", strings.Join(c.Receipts, " ")}, {"remedy", c.Remedy}} {
			if row[1] != "" && (all || row[0] != "receipts") {
				fmt.Fprintf(&b, "%s  %-9s %s\n", indent, row[0]+":", display.Text(row[1]))
			}
		}
	}
	return b.String()
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
	Output  string      `xml:"system-out"`
}

type junitFault struct {
	Type    Result `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Remedy  string `xml:",chardata"`
}

// WriteJUnit writes a test case for each question. An inconclusive one is an
// error, since CI would take a skipped one for a success.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{
		Name: "linde gate", Tests: len(r.Questions), Failures: r.count(Fail), Errors: r.count(Inconclusive),
		Output: fmt.Sprintf("policy %s, repository %s, sandbox %s. %s", r.PolicyDigest, r.RepositoryDigest, r.Sandbox, r.Caveat),
	}
	for _, a := range r.Questions {
		c := junitCase{Name: fmt.Sprintf("%d. %s", a.Number, a.Question), Class: "gate." + a.ID, Output: a.details("", true)}
		fault := &junitFault{Type: a.Result, Message: list(a.Evidence), Remedy: a.Remedy}
		switch a.Result {
		case Fail:
			c.Failure = fault
		case Inconclusive:
			c.Error = fault
		}
		suite.Cases = append(suite.Cases, c)
	}
	text, err := xml.MarshalIndent(suite, "  ", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s<testsuites>\n%s\n</testsuites>\n", xml.Header, text)
	return err
}

func list(items []string) string { return strings.Join(items, "; ") }
