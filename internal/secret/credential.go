package secret

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
)

// isCredentialHeader names the only places where a token is swapped. Anywhere
// else, such as in Idempotency-Key, a server might store the value and show it later.
func isCredentialHeader(name string) bool {
	name = strings.ReplaceAll(plainName(name), "-", "")
	switch strings.TrimPrefix(name, "x") {
	case "authorization", "token", "authkey", "privatetoken", "jobtoken", "deploytoken", "circletoken", "vaulttoken",
		"consultoken", "nomadtoken", "figmatoken", "postmarkservertoken", "honeycombteam", "jfrogartapi", "functionskey":
		return true
	}
	return slices.ContainsFunc([]string{"apikey", "apitoken", "authtoken", "accesstoken", "applicationkey", "subscriptionkey"},
		func(suffix string) bool { return strings.HasSuffix(name, suffix) })
}

// editCredentials passes each credential in h through edit, a Basic one in its decoded form.
func editCredentials(h http.Header, edit func(string) string) {
	for name, values := range h {
		for i, value := range values {
			scheme, rest, _ := strings.Cut(value, " ")
			basic := strings.EqualFold(scheme, "Basic")
			if !basic && !strings.Contains(value, tokenPrefix) || !isCredentialHeader(name) {
				continue
			}
			plain, err := base64.RawStdEncoding.DecodeString(strings.Trim(rest, " ="))
			if !basic || err != nil {
				values[i] = edit(value)
			} else if edited := edit(string(plain)); edited != string(plain) {
				values[i] = "Basic " + base64.StdEncoding.EncodeToString([]byte(edited))
			}
		}
	}
}

// presented lists the task tokens in a request's credential headers, whoever issued them.
func presented(h http.Header) (tokens []string) {
	editCredentials(h, func(credential string) string {
		for _, rest := range strings.Split(credential, tokenPrefix)[1:] {
			tokens = append(tokens, tokenPrefix+rest[:min(len(rest), tokenRandom)])
		}
		return credential
	})
	slices.Sort(tokens)
	return slices.Compact(tokens)
}

// misplaced finds a token of this task in the query or in a header where it is not swapped.
func (b *Broker) misplaced(r *http.Request) (t *token, where string) {
	for _, t := range b.tokens {
		if strings.Contains(r.URL.RawQuery, t.text) {
			return t, "the query"
		}
		for name, values := range r.Header {
			if slices.ContainsFunc(values, func(v string) bool { return strings.Contains(v, t.text) }) {
				return t, "the " + name + " header"
			}
		}
	}
	return nil, ""
}
