package text

import (
	"slices"
	"strings"
	"testing"
)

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

func TestLinesKeepTheirIndentAndNothingThatATerminalObeys(t *testing.T) {
	got := Lines("\x1b[31mpanic:\x1b[0m no\r\n\n\tat main\x1b]0;x\a\n  \xff"+strings.Repeat("y", 30), 20)
	if want := []string{"panic: no", "  at main ]0;x", "  \ufffd" + strings.Repeat("y", 14) + "…"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
