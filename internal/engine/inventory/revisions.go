package inventory

import (
	"regexp"
	"strings"
)

// Revisions says where a GitOps source is in the history of its repository. One revision may have several names.
type Revisions struct {
	// Tried names the revision that the source's state is about. Next names the revision that has been fetched for the source,
	// and Earlier the revisions that were tried before.
	Tried, Next, Earlier []string
	// Digest identifies the manifests of the revision that was tried, once they are built.
	Digest string
}

// minCommit is the length to which Git shortens a commit. Anything shorter is more likely a build number.
const minCommit = 7

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]+$`)

// hashOf drops the algorithm from "ALGORITHM:HASH".
func hashOf(revision string) string { return revision[strings.LastIndex(revision, ":")+1:] }

func isCommit(revision string) bool {
	hash := hashOf(revision)
	return len(hash) >= minCommit && hexadecimal.MatchString(hash)
}

// hasRevision reports whether revisions has what a user asked for: a full or short commit, a tag, a digest or a chart version.
func hasRevision(revisions []string, wanted string) bool {
	for _, revision := range revisions {
		for _, name := range namesOf(revision) {
			if name != "" && isSameRevision(name, wanted) {
				return true
			}
		}
	}
	return false
}

// namesOf returns a revision, and the names in "TAG@ALGORITHM:HASH" and "VERSION+HASH".
func namesOf(revision string) []string {
	ref, digest, _ := strings.Cut(revision, "@")
	version, build, _ := strings.Cut(ref, "+")
	return []string{revision, ref, digest, strings.TrimPrefix(strings.TrimPrefix(ref, "refs/tags/"), "refs/heads/"), version, build}
}

func isSameRevision(name, wanted string) bool {
	if !isCommit(name) || !isCommit(wanted) {
		return strings.TrimPrefix(name, "v") == strings.TrimPrefix(wanted, "v")
	}
	hash, wantedHash := strings.ToLower(hashOf(name)), strings.ToLower(hashOf(wanted))
	// Flux shortens the commit in a chart's version to 12 digits.
	isShortened := len(name) == 12 && strings.HasPrefix(wantedHash, hash)
	return isShortened || strings.HasPrefix(hash, wantedHash)
}
