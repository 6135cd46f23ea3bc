package text

import "testing"

func TestLine(t *testing.T) {
	for in, want := range map[string]string{
		"  a\r\n\tb  ":   "a b",
		"\x1b[31mred":    "[31mred",
		"a\u202eb\u009b": "a b",
		"a\xffb":         "a\ufffdb",
		"0123456789":     "0123456789",
		"0123456789a":    "0123456…",
		"ééééééé":        "ééé…",
	} {
		if got := Line(in, 10); got != want {
			t.Errorf("Line(%q) = %q, want %q", in, got, want)
		}
	}
	if got := Line("abc", 0); got != "" {
		t.Errorf("with no room: %q", got)
	}
}
