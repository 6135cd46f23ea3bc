package text

import (
	"regexp"
	"slices"
)

var (
	fullDisk = regexp.MustCompile(`(?i)no space left|ENOSPC|disk (is )?full|disk quota exceeded|out of disk|not enough (disk )?space`)
	// frame matches a line of a stack trace in most languages, and an option in a usage text.
	frame = regexp.MustCompile(`^(\s|at |#\d|from |goroutine \d|created by |-|\S+\(.*\)$|stack (back)?trace)`)
	usage = regexp.MustCompile(`(?i)^\s*usage( of \S+)?:`)
	// errorLines are the surest first: how a runtime begins a trace, and then any complaint.
	errorLines = []*regexp.Regexp{
		regexp.MustCompile(`(Error|Exception)( \[\w+\])?(:|$)|^(panic|fatal error|Caused by): |panicked at `),
		regexp.MustCompile(`(?i)\b(errors?|fatal|fail\w*|cannot|can't|could not|unable|invalid|unknown|unrecognized|denied|refused|` +
			`missing|must|required|not (found|defined|set)|no such|no space)\b`),
	}
)

// SaysDiskIsFull reports whether a program's message does.
func SaysDiskIsFull(message string) bool { return fullDisk.MatchString(message) }

// ErrorLine returns the index of the line of a log that most likely says why its program has stopped, or -1.
func ErrorLine(lines []string) int {
	// A usage text has the words of an error too, and follows the error.
	usageAt := slices.IndexFunc(lines, usage.MatchString)
	if usageAt >= 0 {
		lines = lines[:usageAt]
	}
	for _, pattern := range errorLines {
		for i, line := range slices.Backward(lines) {
			if !frame.MatchString(line) && pattern.MatchString(line) {
				return i
			}
		}
	}
	if usageAt >= 0 {
		return usageAt - 1
	}
	return lineBeforeTrace(lines)
}

// lineBeforeTrace returns the index of the line that the last run of frames follows, or -1.
func lineBeforeTrace(lines []string) int {
	const leastFrames = 3
	frames := 0
	for i, line := range slices.Backward(lines) {
		switch {
		case frame.MatchString(line):
			frames++
		case frames >= leastFrames:
			return i
		default:
			frames = 0
		}
	}
	return -1
}
