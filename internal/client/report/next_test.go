package report

import "testing"

func TestQuoteLeavesAShellNothingToExpand(t *testing.T) {
	for word, want := range map[string]string{
		"pod/web-0": "pod/web-0", "a=b:c@d_e.F": "a=b:c@d_e.F",
		"": "''", "a b": "'a b'", "a$b": "'a$b'", "a\n": "'a\n'", "é": "'é'", "it's": `'it'\''s'`,
	} {
		if got := Quote(word); got != want {
			t.Errorf("%q is quoted as %s, and not as %s", word, got, want)
		}
	}
}
