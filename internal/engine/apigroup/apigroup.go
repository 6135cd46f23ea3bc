// Package apigroup parses and classifies API group names.
package apigroup

import (
	"regexp"
	"slices"
	"strings"
)

// versionSuffix matches the version in "v1" or "apps/v1beta2".
var versionSuffix = regexp.MustCompile(`(^|/)v\d+((alpha|beta)\d+)?$`)

// Of normalizes a hand-written group or apiVersion to an API group: "apps" for "apps/v1", and "" for "v1" or "core".
func Of(typed string) string {
	group := versionSuffix.ReplaceAllString(strings.ToLower(strings.TrimSpace(typed)), "")
	if group == "core" {
		return ""
	}
	return group
}

// MayBeCustom is false for the API groups that are built into Kubernetes. A CRD's
// group has a dot, and some under k8s.io, such as the Gateway API's, are CRDs too.
func MayBeCustom(group string) bool {
	name, official := strings.CutSuffix(group, ".k8s.io")
	isBuiltIn := official && slices.Contains([]string{
		"admissionregistration", "apiextensions", "apiregistration", "authentication", "authorization", "certificates", "coordination",
		"discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking", "node", "rbac.authorization",
		"resource", "scheduling", "storage", "storagemigration",
	}, name)
	return strings.Contains(group, ".") && !isBuiltIn
}
