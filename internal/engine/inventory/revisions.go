package inventory

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Revision is one state of what a source is made from.
type Revision struct {
	// ID tells it from the source's other revisions, and is shown. From is the object that has fetched it, if there is one.
	ID, From string
	// Names are those by which a user may ask for it: a commit, a tag, a digest or a chart version.
	Names []Name
	// Digests identify its manifests. Two revisions that share one are the same to this source.
	Digests []string
}

// Name is a revision's name in one feed.
type Name struct {
	Feed Feed
	Text string
}

// Feed is a line of revisions: a branch of a repository, or the versions of a chart.
type Feed string

// address takes the host and the path from a URL, or from Git's "user@host:path".
var address = regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^/@]*@)?([^/:]*)(?::\d+/|[:/])?(.*?)(?:\.git)?/*$`)

// FeedOf is the same for each way to write a repository's URL. Nothing says which branch HEAD is, so it stands for the usual ones.
func FeedOf(url, ref string) Feed {
	ref = strings.TrimPrefix(ref, "refs/heads/")
	if slices.Contains([]string{"HEAD", "main", "master"}, ref) {
		ref = ""
	}
	return Feed(address.ReplaceAllString(strings.ToLower(url), "$1/$2") + "#" + ref)
}

// Named returns the revision with more names. It skips those that are empty.
func (r Revision) Named(feed Feed, names ...string) Revision {
	r.Names = slices.Clip(r.Names)
	for _, name := range names {
		if name != "" {
			r.Names = append(r.Names, Name{feed, name})
		}
	}
	return r
}

// And returns the revision with the names and digests of another, which has the same manifests.
func (r Revision) And(same Revision) Revision {
	r.Names, r.Digests = slices.Concat(r.Names, same.Names), slices.Concat(r.Digests, same.Digests)
	return r
}

// In returns the revision with all its names in one feed.
func (r Revision) In(feed Feed) Revision {
	r.Names = slices.Clone(r.Names)
	for i := range r.Names {
		r.Names[i].Feed = feed
	}
	return r
}

// Has reports whether it is the revision that a user has asked for.
func (r Revision) Has(asked string) bool {
	return slices.ContainsFunc(r.Names, func(name Name) bool { return name.Is(asked) })
}

// HasDigest reports whether it has any of some digests.
func (r Revision) HasDigest(digests []string) bool {
	return slices.ContainsFunc(r.Digests, func(digest string) bool { return slices.Contains(digests, digest) })
}

// Commits returns those of its names that are commits or digests, without their branch.
func (r Revision) Commits() (commits []Name) {
	for _, name := range r.Names {
		if IsCommit(name.Text) {
			commits = append(commits, Name{name.Feed, hashOf(name.Text)})
		}
	}
	return commits
}

var longHash = regexp.MustCompile(`\b([0-9a-f]{12})[0-9a-f]{28,}\b`)

// Shorten cuts each hash in some text to 12 digits.
func Shorten(text string) string { return longHash.ReplaceAllString(text, "$1") }

func (r Revision) String() string {
	id := Shorten(cmp.Or(r.ID, "no revision"))
	if r.From == "" {
		return id
	}
	return id + " of " + r.From
}

// Is reports whether a user means this name, by all or a part of "TAG@ALGORITHM:HASH" or "VERSION+HASH".
func (n Name) Is(asked string) bool {
	ref, digest, _ := strings.Cut(n.Text, "@")
	version, build, _ := strings.Cut(ref, "+")
	parts := []string{n.Text, ref, digest, strings.TrimPrefix(strings.TrimPrefix(ref, "refs/tags/"), "refs/heads/"), version, build}
	return slices.ContainsFunc(parts, func(part string) bool { return part != "" && isSameRevision(part, asked) })
}

// minCommit is the length to which Git shortens a commit. Anything shorter is more likely a build number.
const minCommit = 7

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]+$`)

// hashOf drops all but the hash from "BRANCH@ALGORITHM:HASH".
func hashOf(revision string) string { return revision[strings.LastIndex(revision, ":")+1:] }

// IsCommit reports whether a revision is named by a hash.
func IsCommit(revision string) bool {
	hash := hashOf(revision)
	return len(hash) >= minCommit && hexadecimal.MatchString(hash)
}

// ErrBranch refuses a revision that would let a wait pass on the previous commit.
var ErrBranch = errors.New("it is a branch or a tag that moves, so it names the previous commit too; pass the commit")

// CanBeFixed reports whether a name may stand for one revision for good. Such as main, HEAD and latest have no digit.
func CanBeFixed(name string) bool { return IsCommit(name) || strings.ContainsAny(name, "0123456789") }

func isSameRevision(name, asked string) bool {
	if !IsCommit(name) || !IsCommit(asked) {
		return strings.TrimPrefix(name, "v") == strings.TrimPrefix(asked, "v")
	}
	hash, askedHash := strings.ToLower(hashOf(name)), strings.ToLower(hashOf(asked))
	// Flux shortens the commit in a chart's version to 12 digits.
	isShortened := len(name) == 12 && strings.HasPrefix(askedHash, hash)
	return isShortened || strings.HasPrefix(hash, askedHash)
}
