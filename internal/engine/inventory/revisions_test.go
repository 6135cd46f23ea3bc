package inventory

import (
	"strings"
	"testing"
)

func TestWaysToNameARevision(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for revision, c := range map[string]struct{ is, isNot string }{
		"main@sha1:" + commit:             {commit + " 0123456 0123456789ABC sha1:" + commit + " main@sha1:" + commit, "012345 1234567 mai sha1 " + commit[:39] + "8"},
		"refs/tags/v1.2.3@sha1:" + commit: {"v1.2.3 1.2.3 refs/tags/v1.2.3 0123456", "v1.2 v1.2.30"},
		"1.0.0@sha256:" + commit:          {"1.0.0 sha256:" + commit, "1.0"},
		"1.0.0+0123456789ab":              {"1.0.0 1.0.0+0123456789ab 0123456 " + commit, "1.0.0+1 1.0.0-rc.1"},
		"20260101@sha256:" + commit:       {"20260101", "202601011"},
		"":                                {"", "v"},
	} {
		for wanted := range strings.FieldsSeq(c.is + " " + c.isNot) {
			if got := (Revision{}).Named("", revision).Has(wanted); got != strings.Contains(" "+c.is+" ", " "+wanted+" ") {
				t.Errorf("%s as %s: %t", revision, wanted, got)
			}
		}
	}
}

func TestWaysToWriteAFeed(t *testing.T) {
	want := FeedOf("https://git.test/team/shop", "main")
	for written, isSame := range map[string]bool{
		"https://git.test/team/shop.git HEAD":                 true,
		"https://user@Git.Test:8443/Team/Shop/ ":              true,
		"ssh://git@git.test:22/team/shop.git refs/heads/main": true,
		"git@git.test:team/shop.git master":                   true,
		"https://git.test/team/shop staging":                  false,
		"https://git.test/team/shop2 main":                    false,
		"https://other.test/team/shop main":                   false,
	} {
		url, ref, _ := strings.Cut(written, " ")
		if got := FeedOf(url, ref); (got == want) != isSame {
			t.Errorf("%s gives %s, beside %s", written, got, want)
		}
	}
}
