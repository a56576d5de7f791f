package web

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"linde.example/linde/internal/testkit"
)

var screenshots = flag.String("screenshots", "", "keep pictures of the page in this `folder`")

var closeBrowser = func() {}

// browser is shared by all tests. It resolves no name, so it reaches nothing but their servers.
var browser = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
		chromedp.StartTimeout(testkit.Patience), chromedp.WSURLReadTimeout(testkit.Patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	for _, name := range []string{"disable-quic", "disable-background-networking", "disable-component-update", "disable-sync", "no-proxy-server"} {
		options = append(options, chromedp.Flag(name, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() { cancel(); release() }
	return ctx, chromedp.Do(ctx)
})

func TestMain(m *testing.M) {
	m.Run()
	closeBrowser()
}

// A tab is one open page. An exception, or a breach of the content security policy, fails its test.
type tab struct {
	t     testing.TB
	ctx   context.Context
	close func()
}

func (s *site) open(url string) *tab {
	testkit.Need(s.T, "chromium")
	root, err := browser()
	testkit.Must(s.T, err)
	ctx, cancel := chromedp.NewContext(root, chromedp.WithNewWindow(true))
	p := &tab{s.T, ctx, cancel}
	testkit.Must(s.T, chromedp.Do(ctx))
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for m, err := range messages {
			if err == nil && (m.Type == chromedp.ConsoleException || strings.Contains(m.Text, "Content Security Policy")) {
				s.T.Errorf("console: %s", m.Text)
			}
		}
	})
	s.T.Cleanup(func() { cancel(); listening.Wait() })
	p.do(chromedp.EmulateViewport(1120, 640), chromedp.Navigate(url))
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, testkit.Patience)
	defer cancel()
	testkit.Must(p.t, chromedp.Do(ctx, steps...))
}

func (p *tab) press(keys string) { p.do(chromedp.KeyEvent(keys)) }

// search types over the slash, which chromedp inserts although the page has consumed its key.
func (p *tab) search(text string) {
	p.press("/")
	p.value("document.activeElement.select()")
	p.press(text + "\r")
}

func (p *tab) click(selector string) {
	p.t.Helper()
	p.has(selector, 1)
	// By position, because the page may draw the element anew at any time.
	at, err := chromedp.Run(p.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: 'nearest'});
		const box = element.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2] }`, selector)))
	testkit.Must(p.t, err)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (p *tab) value(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	testkit.Must(p.t, err)
	return value
}

func (p *tab) until(condition string) {
	p.t.Helper()
	for deadline := time.Now().Add(testkit.Patience); p.value(condition) != "true"; time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("gave up waiting until %s; the page says:\n%s", condition, p.value("document.body.innerText"))
		}
	}
}

func (p *tab) has(selector string, n int) {
	p.t.Helper()
	p.until(fmt.Sprintf("document.querySelectorAll(%q).length === %d", selector, n))
}

func (p *tab) says(texts ...string) {
	p.t.Helper()
	for _, text := range texts {
		p.until(fmt.Sprintf("document.body.innerText.includes(%q)", text))
	}
}

// look checks that the page fits its window.
func (p *tab) look(name string) {
	p.t.Helper()
	if p.value("[...document.querySelectorAll('html, main, .card')].some(e => e.scrollWidth > e.clientWidth)") != "false" {
		p.t.Errorf("%s is too wide for its window", name)
	}
	if *screenshots != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		testkit.Must(p.t, err)
		testkit.Must(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}
