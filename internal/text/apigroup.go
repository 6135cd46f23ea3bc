package text

import (
	"regexp"
	"strings"
)

// versionSuffix matches the version in "v1" or "apps/v1beta2".
var versionSuffix = regexp.MustCompile(`(^|/)v\d+((alpha|beta)\d+)?$`)

// APIGroup returns the API group that a person means by a group or an
// apiVersion: "apps" for "apps/v1", and "" for "v1" or "core".
func APIGroup(typed string) string {
	group := versionSuffix.ReplaceAllString(strings.ToLower(strings.TrimSpace(typed)), "")
	if group == "core" {
		return ""
	}
	return group
}
