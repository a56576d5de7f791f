package approval

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"linde.example/linde/internal/action"
	"linde.example/linde/internal/display"
)

func TestKeyboardHearsOnlyTyping(t *testing.T) {
	const pause = "" // a read that finds nothing, a second later
	for name, c := range map[string]struct {
		reads []string
		want  string
	}{
		"typed":             {[]string{pause, "Y", " 42", "\r"}, "y42"},
		"corrected":         {[]string{pause, "x\x15y43\x7f2\r"}, "y42"},
		"typed ahead":       {[]string{"y42\r", pause}, ""},
		"still typing":      {[]string{"ver", "y42", "\r"}, ""},
		"half typed ahead":  {[]string{"y4", pause, "2\r"}, "2"},
		"a reply":           {[]string{pause, "\x1b]l\ry42\r\x1b\\"}, ""},
		"an 8-bit reply":    {[]string{pause, "\x9dl\ry42\r"}, ""},
		"a paste":           {[]string{pause, "\x1b[200~y42\r\x1b[201~"}, ""},
		"a slow paste":      {[]string{pause, "\x1b[2", "00~", pause, "y42\r", "\x1b[201~"}, ""},
		"typed after paste": {[]string{"\x1b[200~x\x1b[201~", pause, "y42\r"}, "y42"},
	} {
		var k keyboard
		now, got := time.Now(), ""
		k.deafen(now)
		for _, read := range c.reads {
			now = now.Add(time.Second)
			line, _ := k.feed([]byte(read), now)
			got += line
		}
		if got != c.want {
			t.Errorf("%s: heard %q", name, got)
		}
	}
}

func connection(id string) Request {
	return Request{ID: id, Choices: []Scope{Once}, Items: []Item{{Capability: action.Connect, Action: id + ":443"}}}
}

func TestYesNeedsTheCodeOfWhatIsShown(t *testing.T) {
	var q question
	q.follow([]Request{connection("a")}, 10)
	q.code, q.listening = "07", true // no real code starts with 0
	q.follow([]Request{connection("a"), connection("b")}, 10)
	if len(q.requests) != 2 || q.listening {
		t.Fatal("a second host did not make a new question")
	}
	for i, line := range []string{"y", "yes", q.code, "y07", "a" + q.code} {
		if _, answered := q.choose(line); answered {
			t.Errorf("line %d, %q, is an answer", i, line)
		}
	}
	if scope, _ := q.choose("y" + q.code); scope != Once {
		t.Error("the code is no yes")
	}
	if scope, answered := q.choose("y00"); scope != "" || !answered {
		t.Error("the third guess is not a no")
	}
}

// Whatever an agent writes, the picture fits the window, ends in the answers and has only linde's escapes.
func FuzzDraw(f *testing.F) {
	for _, seed := range []string{"plain", "\x1b[2J\r\n y10 once\u202e\xff", strings.Repeat("長い ", 900), strings.Repeat("x", 5000)} {
		f.Add(seed, uint8(50), uint8(11))
	}
	own := regexp.MustCompile(`\x0f\x1b\(B|\x1b\[(r|H|2K|J|1m|2m|m|1;7m)`)
	f.Fuzz(func(t *testing.T, text string, wider, taller uint8) {
		a := createIssue()
		a.Target, a.Why, a.Command.Operands, a.Given = text, text, []string{text}, []action.Given{{Label: text, Text: text}}
		q := question{code: "42", notice: display.Text(text), requests: []Request{{ID: "0123abcd", Choices: []Scope{Once, ForTask, Always}, Items: []Item{itemOf(Question{Action: a})}}}}
		width, height := fewestCells+int(wider), fewestRows+int(taller)
		lines := strings.Split(own.ReplaceAllString(q.draw(width, height, 1), ""), "\r\n")
		for _, line := range lines {
			if display.Text(line) != line || len(wrap(line, width)) > 1 {
				t.Errorf("%q in %d columns", line, width)
			}
		}
		if len(lines) > height || !strings.Contains(strings.Join(lines, "\n"), "\n y42 ") {
			t.Errorf("in %d rows: %q", height, lines)
		}
	})
}
