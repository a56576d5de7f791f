package cobraguard

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"linde.example/linde/internal/display"
)

// maxShownBody is the size of the largest body that is printed.
const maxShownBody = 16 << 20

// ErrDryRun is what a [Transport] returns in place of a response. A RunE that
// returns it, wrapped or not, has succeeded.
var ErrDryRun = errors.New("dry run: the request was not sent")

// previewing is the command that runs with --dry-run, if one does. It is not in
// a context, since a request that was made without that context would be sent.
var previewing atomic.Pointer[cobra.Command]

// SupportDryRun promises that cmd and all beneath it change nothing under
// --dry-run: they act only through a [Transport], or they read the flag. Any other
// command refuses the flag, unless it defines a --dry-run switch of its own.
func SupportDryRun(cmd *cobra.Command) { annotate(cmd, dryRunKey, "true") }

func usesTransport(cmd *cobra.Command) bool {
	return !isOwn(cmd) && slices.ContainsFunc(pathTo(cmd), func(at *cobra.Command) bool { return at.Annotations[dryRunKey] != "" })
}

func honoursDryRun(cmd *cobra.Command) bool {
	for _, flag := range flagsOf(cmd) {
		if flag.Name == dryRunFlag {
			return isSwitch(flag) && !cmd.DisableFlagParsing && (usesTransport(cmd) || !isPersistent(cmd, flag))
		}
	}
	return false
}

// Transport returns a RoundTripper that passes requests to base, or to
// [http.DefaultTransport] if base is nil. Under --dry-run it prints each one
// to the command's output instead, and returns [ErrDryRun].
//
// It hides the URL's user, and the headers, query parameters and JSON or form
// fields that are named like credentials. Each of secrets is hidden wherever it appears.
func Transport(base http.RoundTripper, secrets ...string) http.RoundTripper {
	if base == nil {
		base = http.DefaultTransport
	}
	return &transport{base: base, secrets: secrets}
}

type transport struct {
	base    http.RoundTripper
	secrets []string
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	cmd := previewing.Load()
	if cmd == nil {
		return t.base.RoundTrip(r)
	}
	text, err := describeRequest(r)
	if err != nil {
		return nil, err
	}
	var shown strings.Builder
	for line := range strings.Lines(redactValues(text, t.secrets)) {
		shown.WriteString(display.Text(strings.TrimSuffix(line, "\n")) + "\n")
	}
	_, err = io.WriteString(cmd.OutOrStdout(), shown.String())
	return nil, cmp.Or(err, ErrDryRun)
}

func describeRequest(r *http.Request) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s %s\n", cmp.Or(r.Method, http.MethodGet), redactURL(*r.URL))
	if r.Host != "" && r.Host != r.URL.Host {
		fmt.Fprintf(&text, "Host: %s\n", r.Host)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		for _, value := range r.Header[name] {
			fmt.Fprintf(&text, "%s: %s\n", name, redactHeader(name, value))
		}
	}
	if r.Body == nil {
		return text.String(), nil
	}
	defer r.Body.Close()
	body, err := io.ReadAll(io.LimitReader(r.Body, maxShownBody+1))
	switch {
	case len(body) > maxShownBody:
		fmt.Fprintf(&text, "\n(more than %d MiB)\n", maxShownBody>>20)
	case !utf8.Valid(body):
		fmt.Fprintf(&text, "\n(%s, not text)\n", display.Count(len(body), "byte"))
	case len(body) > 0:
		fmt.Fprintf(&text, "\n%s\n", redactBody(r.Header.Get("Content-Type"), string(body)))
	}
	return text.String(), err
}
