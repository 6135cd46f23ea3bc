package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// decodeText returns data as UTF-8 with Unix line ends and no byte order marks.
func decodeText(data []byte) (string, error) {
	fallback := encoding.Nop
	// UTF-16 without a mark gives itself away, since manifests start in ASCII.
	switch {
	case len(data) > 1 && data[0] != 0 && data[1] == 0:
		fallback = textunicode.UTF16(textunicode.LittleEndian, textunicode.IgnoreBOM)
	case len(data) > 1 && data[0] == 0 && data[1] != 0:
		fallback = textunicode.UTF16(textunicode.BigEndian, textunicode.IgnoreBOM)
	}
	decoded, _, err := transform.Bytes(textunicode.BOMOverride(fallback.NewDecoder()), data)
	if err != nil {
		return "", fmt.Errorf("cannot decode the text: %w", err)
	}
	// Joining files with cat leaves their marks at the start of lines.
	content := strings.NewReplacer("\r\n\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n").Replace(string(decoded))
	if !utf8.ValidString(content) {
		line := slices.IndexFunc(strings.Split(content, "\n"), func(line string) bool { return !utf8.ValidString(line) })
		return "", fmt.Errorf("line %d is not UTF-8 or UTF-16; save the file as UTF-8", line+1)
	}
	return content, nil
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// jsonAsYAML respells a series of JSON values as YAML documents. JSON is nearly
// YAML already, but for surrogate pairs, tabs, and values that follow each other.
func jsonAsYAML(content string) (documents string, isJSON bool) {
	if trimmed := strings.TrimSpace(content); !strings.HasPrefix(trimmed, "{") && !strings.HasPrefix(trimmed, "[") {
		return "", false
	}
	var values []string
	for decoder := json.NewDecoder(strings.NewReader(content)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return strings.Join(values, "\n---\n"), errors.Is(err, io.EOF)
		}
		values = append(values, jsonString.ReplaceAllStringFunc(strings.ReplaceAll(string(value), "\t", " "), func(literal string) string {
			var s string
			_ = json.Unmarshal([]byte(literal), &s) // The decoder has checked it.
			return strconv.Quote(s)
		}))
	}
}
