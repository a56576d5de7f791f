package request

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A Scope is one entry of a token's scope: "GET /repos/acme/**", or only a path.
// The zero Scope covers nothing.
type Scope struct {
	Method  string // empty if the entry names none
	pattern string
}

// ParseScope reads an entry. In its path, * is any part of one segment and ** any number of segments.
func ParseScope(text string) (Scope, error) {
	var s Scope
	fields := strings.Fields(text)
	if len(fields) == 2 && strings.Trim(strings.ToUpper(fields[0]), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
		s.Method, fields = strings.ToUpper(fields[0]), fields[1:]
	}
	if len(fields) != 1 {
		return Scope{}, errors.New(`write one method and one path, such as "GET /repos/acme/**", or only a path`)
	}
	if strings.ContainsAny(fields[0], "?#[]{}") {
		return Scope{}, errors.New("a scope has no query, and its only wildcards are * and **")
	}
	var err error
	if s.pattern, err = Normalize(fields[0]); err != nil {
		return Scope{}, fmt.Errorf("the path %w", err)
	}
	for segment := range strings.SplitSeq(s.pattern, "/") {
		if segment != "**" && strings.Contains(segment, "**") {
			return Scope{}, errors.New(`** must be a whole segment, as in "/repos/acme/**"`)
		}
	}
	return s, nil
}

// Covers reports whether the entry includes a normalized path. GET includes HEAD.
func (s Scope) Covers(method, path string) bool {
	if s.pattern == "" || s.Method != "" && s.Method != method && (s.Method != "GET" || method != "HEAD") {
		return false
	}
	// Some servers split a path at these and some do not, so no wildcard stands for one.
	for _, separator := range []string{"%2F", ";"} {
		if strings.Count(path, separator) != strings.Count(s.pattern, separator) {
			return false
		}
	}
	return doublestar.MatchUnvalidated(s.pattern, path)
}

// Tenant is the fixed start of an entry such as "/repos/acme/app/**".
func (s Scope) Tenant() string {
	if !strings.HasSuffix(s.pattern, "/**") {
		return ""
	}
	fixed, _, _ := strings.Cut(s.pattern, "*")
	return fixed
}
