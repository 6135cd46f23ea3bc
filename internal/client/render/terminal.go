package render

import (
	"io"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// The escape sequences that we write ourselves.
const (
	red         = "\x1b[31m"
	green       = "\x1b[32m"
	yellow      = "\x1b[33m"
	bold        = "\x1b[1m"
	faint       = "\x1b[2m"
	reset       = "\x1b[0m"
	clearLine   = "\r\x1b[K"
	clearScreen = "\x1b[H\x1b[2J"
)

// Screen is where output goes. Its zero value is a file or a CI log.
type Screen struct {
	// Live is whether text can be redrawn.
	Live   bool
	colour bool
	// width is zero if there is no limit.
	width int
}

// ScreenOf describes an output. Call it before each drawing, since a terminal can be resized.
func ScreenOf(out io.Writer) Screen {
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return Screen{}
	}
	columns, _, _ := term.GetSize(int(file.Fd())) // Zero, on an error, is no limit.
	return Screen{Live: true, colour: os.Getenv("NO_COLOR") == "", width: max(columns, 0)}
}

// Redraw returns the text that replaces the previous drawing or, if the screen is not live, follows it.
func (s Screen) Redraw(drawn string, first bool) string {
	switch {
	case s.Live:
		return clearScreen + drawn
	case first:
		return drawn
	default:
		return "\n" + drawn
	}
}

func (s Screen) paint(style, text string) string {
	if !s.colour {
		return text
	}
	return style + text + reset
}

func (s Screen) fits(columns int) bool { return s.width == 0 || columns <= s.width }

// wrap breaks plain text into lines that fit after indent columns, at spaces where it can.
func (s Screen) wrap(text string, indent int) []string {
	room := max(s.width-indent, 8)
	var lines []string
	for s.width > 0 && runewidth.StringWidth(text) > room {
		end := len(runewidth.Truncate(text, room, ""))
		if space := strings.LastIndexByte(text[:end+1], ' '); space > 0 {
			end = space
		}
		lines, text = append(lines, text[:end]), strings.TrimLeft(text[end:], " ")
	}
	return append(lines, text)
}
