package catalog

import (
	"net/url"
	"slices"
	"strings"
)

// sendsTo adds to the hosts that an approval of the call would cover.
func (l *line) sendsTo(hosts ...string) {
	a := &l.result.Action
	for _, host := range hosts {
		if host != "" && l.call.Site == Here && !slices.Contains(a.Hosts, host) {
			a.Hosts = append(a.Hosts, host)
		}
	}
}

// destination returns a URL's one host, with its port unless that is the web's,
// or "" if that is in doubt.
func destination(address string) string {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	end := strings.Index(address, "://") + len("://")
	if i := strings.IndexAny(address[end:], "/?#"); i >= 0 {
		address = address[:end+i]
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || !isName(u.Hostname(), "._:"):
		return ""
	case u.Port() == "" && u.Scheme == "ssh":
		return strings.ToLower(u.Host) + ":22"
	case u.Port() != "" || u.Scheme == "http" || u.Scheme == "https":
		return strings.ToLower(u.Host)
	default:
		return ""
	}
}

// gitDestination also reads git's [USER@]HOST:PATH.
func gitDestination(remote string) string {
	switch host, _, _ := strings.Cut(remote, ":"); {
	case strings.Contains(remote, "://"):
		return destination(remote)
	case onOtherMachine(remote):
		return destination("ssh://" + host)
	default:
		return ""
	}
}
