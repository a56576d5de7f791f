package gitconfig

import "testing"

func TestHarmlessURL(t *testing.T) {
	for want, urls := range map[bool][]string{
		true:  {"origin", ".", "../a::b", "/srv/x.git", "https://u:p%40@h/x", "git@h:a/b.git", "ssh://git@[::1]:22/x", "[::1]:x", "git@[fe80::1]:x", "file:///x"},
		false: {"ext::sh -c x", "fd::3", "hg::https://h", "s3://b", "HTTPS://h", "-u", "-oX=y:z", "ssh://-oX/y", "ssh://a@-b/y", "ssh://%2doX/y", "ssh://`x`/y", "https://h/\nx"},
	} {
		for _, url := range urls {
			if harmlessURL(url) != want {
				t.Errorf("%q: got %v", url, !want)
			}
		}
	}
}
