package text

import (
	"slices"
	"strings"
	"testing"
)

// In each log, the line that is wanted begins with a star.
func TestErrorLineIsFoundAboveATraceOrAUsageText(t *testing.T) {
	for name, log := range map[string]string{
		"Node":       "boot|*TypeError: x is not a function|    at handleError (/a.js:1:1)|    at fail (/a.js:2:1)|Node.js v20",
		"Java":       "java.lang.IllegalStateException: no start|  at a.B.c(B.java:1)|*Caused by: java.io.IOException: no file|  ... 9 more",
		"Go":         "cannot read the cache, going on|*panic: nil map|goroutine 1 [running]:|main.fail(0x1)|  /src/error.go:7|exit status 2",
		"Python":     "Traceback (most recent call last):|  File a.py, line 1|    raise error|*KeyError: 'PORT'",
		"flags":      "*flag provided but not defined: -colour|Usage of shop:|  -strict|Errors are fatal unless it is off.",
		"no keyword": "boot|*PORT is 0|usage: shop [-v]|Options:|-v fail loudly",
		"bare trace": "boot|*PORT is 0|  a.rb:1|  a.rb:2|  a.rb:3",
		"no error":   "boot|listening|  on 80|bye",
		"only usage": "Usage: shop [-v]|an error is printed",
	} {
		lines := strings.Split(log, "|")
		want := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "*") })
		if got := ErrorLine(strings.Split(strings.ReplaceAll(log, "*", ""), "|")); got != want {
			t.Errorf("%s: got line %d, want %d", name, got, want)
		}
	}
}
