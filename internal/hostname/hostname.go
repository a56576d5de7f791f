// Package hostname gives every host one spelling, so that the name that policy
// matches is the name that is dialled.
package hostname

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"unicode/utf8"
)

// The limits of RFC 1035.
const (
	maxName  = 253
	maxLabel = 63
)

// Canonical returns a name in lower case without its final dot, or an address
// in its shortest form without brackets. It refuses whatever a resolver might
// read differently: zones, control bytes, and numbers such as 0x7f.1.
func Canonical(name string) (string, error) {
	if len(name) > maxName+1 {
		return "", fmt.Errorf("a host name has at most %d characters", maxName)
	}
	canonical, err := canonical(name)
	if err != nil {
		return "", fmt.Errorf("%q is not a host: %w", name, err)
	}
	return canonical, nil
}

func canonical(name string) (string, error) {
	if strings.Contains(name, ":") {
		if strings.HasPrefix(name, "[") && strings.HasSuffix(name, "]") {
			name = name[1 : len(name)-1]
		}
		addr, err := netip.ParseAddr(name)
		if err != nil || addr.Zone() != "" {
			return "", errors.New("only an IPv6 address without a zone may hold a colon")
		}
		return addr.Unmap().String(), nil
	}
	name = strings.TrimSuffix(name, ".")
	if len(name) > maxName {
		return "", errors.New("it is too long")
	}
	for label := range strings.SplitSeq(name, ".") {
		if err := checkLabel(label); err != nil {
			return "", err
		}
	}
	name = strings.ToLower(name)
	if endsInNumber(name) {
		if _, err := netip.ParseAddr(name); err != nil {
			return "", errors.New("write an IPv4 address as four decimal numbers")
		}
	}
	return name, nil
}

func checkLabel(label string) error {
	for _, r := range label {
		switch {
		case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '-', r == '_':
		case r >= utf8.RuneSelf:
			return fmt.Errorf("it holds %+q; write an international name in its xn-- form", r)
		default:
			return fmt.Errorf("it holds %q", r)
		}
	}
	switch {
	case label == "":
		return errors.New("it has an empty label")
	case len(label) > maxLabel:
		return errors.New("it has a label that is too long")
	case label[0] == '-':
		return errors.New("it has a label that starts with a hyphen")
	}
	return nil
}

// endsInNumber reports whether inet_aton or a URL parser would take name for an address.
func endsInNumber(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	if digits, ok := strings.CutPrefix(last, "0x"); ok {
		return strings.Trim(digits, "0123456789abcdef") == ""
	}
	return strings.Trim(last, "0123456789") == ""
}

// isAddress tells a canonical address from a canonical name.
func isAddress(host string) bool { return strings.Contains(host, ":") || endsInNumber(host) }
