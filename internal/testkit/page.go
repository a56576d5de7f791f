package testkit

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"strings"
)

// A Page is a running `linde ui`.
type Page struct {
	Origin, Token string
	machine       *Machine
}

// StartPage runs `linde ui` until the test ends.
func (m *Machine) StartPage(flags ...string) *Page {
	m.T.Helper()
	cmd := m.Command("linde", append([]string{"ui"}, flags...)...)
	out, err := cmd.StdoutPipe()
	Must(m.T, err)
	Must(m.T, cmd.Start())
	m.T.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		Must(m.T, cmd.Wait())
	})
	url, err := bufio.NewReader(out).ReadString('\n')
	Must(m.T, err)
	origin, token, _ := strings.Cut(strings.TrimSpace(url), "/#token=")
	return &Page{origin, token, m}
}

// Open sends a request with the token, which must succeed. The caller closes the body.
func (p *Page) Open(method, path string) io.ReadCloser {
	t := p.machine.T
	t.Helper()
	request, err := http.NewRequest(method, p.Origin+path, nil)
	Must(t, err)
	request.Header.Set("Authorization", "Bearer "+p.Token)
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", method, path, response.Status)
	}
	return response.Body
}

// Call is Open, and returns the whole body.
func (p *Page) Call(method, path string) string {
	body := p.Open(method, path)
	defer body.Close()
	content, err := io.ReadAll(body)
	Must(p.machine.T, err)
	return string(content)
}
