package cobraguard

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"linde.example/linde/internal/verb"
)

const redacted = "REDACTED"

// namesCredential knows "X-Api-Key", "client_secret" and "accessToken", and not "author".
func namesCredential(name string) bool {
	words := verb.Split(name)
	return !slices.Contains(words, "idempotency") && slices.ContainsFunc(words, func(word string) bool {
		switch word = strings.TrimSuffix(word, "s"); word {
		case "auth", "authorization", "authentication", "cookie", "credential", "jwt", "key", "otp", "passphrase", "passwd", "pwd", "session", "sig", "signature":
			return true
		}
		return slices.ContainsFunc([]string{"token", "secret", "password", "apikey", "accesskey", "privatekey", "sessionid"},
			func(end string) bool { return strings.HasSuffix(word, end) })
	})
}

func redactHeader(name, value string) string {
	if !namesCredential(name) {
		return value
	}
	if scheme, _, ok := strings.Cut(value, " "); ok && (scheme == "Bearer" || scheme == "Basic") {
		return scheme + " " + redacted
	}
	return redacted
}

func redactURL(address url.URL) string {
	if address.User != nil {
		address.User = url.User(redacted) // a token often stands as the user
	}
	address.RawQuery, address.Fragment = redactForm(address.RawQuery), ""
	return address.String()
}

// redactForm keeps the order and the spelling of what it does not hide.
func redactForm(form string) string {
	pairs := strings.Split(form, "&")
	for i, pair := range pairs {
		spelled, _, valued := strings.Cut(pair, "=")
		if name, err := url.QueryUnescape(spelled); valued && (err != nil || namesCredential(name)) {
			pairs[i] = spelled + "=" + redacted
		}
	}
	return strings.Join(pairs, "&")
}

func redactBody(contentType, body string) string {
	if strings.Contains(strings.ToLower(contentType), "x-www-form-urlencoded") {
		return redactForm(body)
	}
	return redactJSON(body)
}

// redactJSON leaves all else as it is, including text that is not JSON.
func redactJSON(body string) string {
	var out strings.Builder
	decoder, copied := jsontext.NewDecoder(strings.NewReader(body), jsontext.AllowDuplicateNames(true)), 0
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return out.String() + body[copied:]
		}
		if kind, read := decoder.StackIndex(decoder.StackDepth()); kind != '{' || read%2 == 0 || !namesCredential(token.String()) {
			continue
		}
		nameEnd := int(decoder.InputOffset())
		value, err := decoder.ReadValue()
		if err != nil {
			return out.String() + body[copied:nameEnd] + ":" + redacted
		}
		end := int(decoder.InputOffset())
		out.WriteString(body[copied:end-len(value)] + `"` + redacted + `"`)
		copied = end
	}
}

func redactValues(text string, secrets []string) string {
	// The longest go first, as one may hold another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" {
			text = strings.NewReplacer(secret, redacted, url.QueryEscape(secret), redacted, url.PathEscape(secret), redacted).Replace(text)
		}
	}
	return text
}
