package hostrig

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// RealToken begins every token that a Subscription issues.
const RealToken = "real-subscription-token"

// A Subscription stands in for the makers' OAuth servers, in front of a model.
// Its refresh tokens are good once, and only the latest access token is good.
type Subscription struct {
	Model http.Handler

	mu     sync.Mutex
	issued int
}

// Issued is how many pairs of tokens it has given out.
func (s *Subscription) Issued() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.issued
}

func (s *Subscription) token(kind string) string {
	return fmt.Sprintf("%s-%s-%d", RealToken, kind, s.issued)
}

func (s *Subscription) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/deviceauth/usercode"):
		fmt.Fprint(w, `{"device_auth_id":"d","user_code":"CODE","interval":"1"}`)
	case strings.HasSuffix(path, "/deviceauth/token"):
		fmt.Fprint(w, `{"authorization_code":"c","code_challenge":"c","code_verifier":"v"}`)
	case strings.HasSuffix(path, "/token"):
		s.grant(w, r)
	case strings.HasSuffix(path, "/hello"):
		fmt.Fprint(w, `{}`)
	case r.Header.Get("Authorization") != "Bearer "+s.token("access"):
		http.Error(w, `{"error":{"type":"authentication_error","message":"expired"}}`, http.StatusUnauthorized)
	case formatOf(path) != nil || strings.HasSuffix(path, ":generateContent"):
		s.Model.ServeHTTP(w, r)
	case strings.HasSuffix(path, "/accounts/check"):
		fmt.Fprint(w, `{"accounts":[{"id":"a","plan_type":"plus","structure":"personal","workspace_backend_origin":"https://chatgpt.com",
			"account_routing_override":"NO_CONSTRAINT"}],"account_ordering":["a"],"default_account_id":"a"}`)
	case strings.HasSuffix(path, "/models"):
		http.NotFound(w, r)
	default: // what any of the hosts asks about its account
		fmt.Fprint(w, `{"account":{"uuid":"a","email":"test@example.com"},"organization":{"uuid":"o","organization_type":"claude_max"},
			"currentTier":{"id":"standard-tier"},"cloudaicompanionProject":"p","expires_in":3600,"scope":"s"}`)
	}
}

func (s *Subscription) grant(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var asked struct {
		Type    string `json:"grant_type"`
		Refresh string `json:"refresh_token"`
	}
	if json.Unmarshal(body, &asked) != nil {
		form, _ := url.ParseQuery(string(body))
		asked.Type, asked.Refresh = form.Get("grant_type"), form.Get("refresh_token")
	}
	if asked.Type != "authorization_code" && asked.Refresh != s.token("refresh") {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	s.issued++
	claims := `{"email":"test@example.com","https://api.openai.com/auth":{"chatgpt_account_id":"a","chatgpt_plan_type":"plus"}}`
	fmt.Fprint(w, encode(Args{
		"access_token": s.token("access"), "refresh_token": s.token("refresh"), "token_type": "Bearer", "expires_in": 3600,
		"id_token": "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + "." + s.token("signature"),
		"scope":    "user:inference user:profile", "account": Args{"uuid": "a", "email_address": "test@example.com"}, "organization": Args{"uuid": "o"},
	}))
}
