package flux

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// artifact is what a repository or a chart offers to the objects that refer to it.
type artifact struct {
	revision inventory.Revision
	feed     inventory.Feed
	// branch is set if the feed is one.
	branch   string
	stored   time.Time
	interval time.Duration
	// isOfOldSpec is whether nothing has been fetched for the present spec, and isReported whether a controller has ever tried.
	isOfOldSpec, isReported bool
	// needsNewVersion is whether it is a chart that is built again only when its version changes.
	needsNewVersion bool
}

// chartVersionIn matches a HelmChart's success, which Flux writes before the artifact.
var chartVersionIn = regexp.MustCompile(`^(?:pulled|packaged) '.*' chart with version '([^']+)'`)

func (s status) artifact() *artifact {
	stored, ref := s.Child("artifact"), s.spec.Child("ref")
	revision := stored.Text("revision")
	if match := chartVersionIn.FindStringSubmatch(s.message); match != nil && s.ready.IsTrue() {
		revision = match[1]
	}
	// The first that is set counts.
	line := cmp.Or(ref.Text("commit"), ref.Text("digest"), ref.Text("name"), ref.Text("semver"), ref.Text("tag"), ref.Text("branch"))
	fetchedFor := cmp.Or(s.Condition("ArtifactInStorage").Count("observedGeneration"), s.Count("observedGeneration"), s.generation)
	a := &artifact{
		// An image or a chart may say which commit it was built from.
		revision: named(revision, stored.Child("metadata").Text("org.opencontainers.image.revision")),
		stored:   stored.Time("lastUpdateTime"), interval: durationOf(s.spec, "interval"),
		isOfOldSpec: fetchedFor < s.generation || revision == "", isReported: s.ready != nil,
	}
	if url := s.spec.Text("url"); url != "" {
		a.feed = inventory.FeedOf(url, line)
	}
	if isMovingRef := line == ref.Text("name") && !strings.HasPrefix(line, "refs/tags/"); isMovingRef || line == ref.Text("branch") {
		a.branch = strings.TrimPrefix(line, "refs/heads/")
	}
	if s.kind == chartKind {
		a.feed = inventory.Feed(s.spec.Text("chart") + " " + s.spec.Text("version"))
		a.needsNewVersion = s.spec.Text("reconcileStrategy") != "Revision"
	}
	return a
}

// offer returns what a repository or a chart has for the objects downstream, and the feed which that comes from.
func (l *link) offer() (inventory.Revision, inventory.Feed) {
	revision, feed := l.artifact.revision, cmp.Or(l.artifact.feed, feedOfObject(l.Source))
	revision.From = inventory.NameOf(l.Source)
	if l.Source.Kind != chartKind || l.source.Name == "" || l.Wanted.Feeds == nil {
		return revision.In(feed), feed
	}
	if !l.isAboutRevision {
		feed = l.Wanted.Feeds[0] + feed
		return revision.In(feed), feed
	}
	// A chart in Git records the commit before it is built.
	if l.forOthers.Status != v1alpha1.InProgress {
		revision = revision.And(l.Attempt.Revision)
	}
	return revision.In(l.Wanted.Feeds[0]), l.Wanted.Feeds[0]
}

// feedOfObject stands for the feed of a repository whose address is not known, or of an object that has none.
func feedOfObject(ref v1alpha1.ObjectRef) inventory.Feed {
	return inventory.Feed(ref.Namespace + "/" + inventory.NameOf(ref))
}

// blocksChange reports whether a repository or a chart has failed on something new, and not only lost touch with its server.
func (l *link) blocksChange() bool {
	isChartInGit := l.Source.Kind == chartKind && l.isAboutRevision
	return l.forOthers.Status == v1alpha1.Failed &&
		(l.artifact.isOfOldSpec || isChartInGit && l.blocker == notBlocked || l.forOthers.Reason == v1alpha1.ReasonSourceFailed)
}

// awaitIndex gives a chart's failure the time until its repository reads the index again, which may have a version that is new.
func (l *link) awaitIndex(repository *link) {
	result, interval := &l.Attempt.Result, repository.artifact.interval
	if result.Reason != "InvalidChartReference" || l.isAboutRevision || !repository.artifact.isReported {
		return
	}
	if interval < soon {
		result.Attempt.Patience = interval + lateness
	}
	message := fmt.Sprintf("%s; %s reads its index every %s", result.Message, inventory.NameOf(repository.Source), interval)
	result.Message = text.Line(message, health.MaxMessage)
}

// isStaleChart reports whether it is a chart in Git that was built from an older commit than the newest.
func (l *link) isStaleChart() bool {
	return l.isAboutRevision && l.artifact.needsNewVersion && l.artifact.stored.Before(l.upstreamStored)
}
