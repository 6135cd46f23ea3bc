package flux

import (
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// revision is the attempted revision, as it is shown.
func (s status) revision() string {
	if s.kind == helmReleaseKind {
		return text.Join("-", s.latest.Text("chartName"), s.chartVersion())
	}
	return s.attempted()
}

func (s status) revisions() (r inventory.Revisions) {
	switch s.kind {
	case helmReleaseKind:
		r.Tried = []string{s.chartVersion(), s.Text("lastAttemptedRevisionDigest")}
		for _, snapshot := range s.history {
			r.Earlier = append(r.Earlier, snapshot.Text("chartVersion"), snapshot.Text("ociDigest"))
		}
	case kustomizationKind:
		origin := s.Text("lastAppliedOriginRevision")
		r.Tried, r.Earlier = []string{s.attempted()}, []string{s.lastApplied, origin}
		if s.attempted() == s.lastApplied {
			r.Tried = append(r.Tried, origin)
		}
		for _, run := range s.history {
			r.Earlier = append(r.Earlier, run.Child("metadata").Text("revision"), run.Child("metadata").Text("originRevision"))
		}
		if s.isLastRunAttempted() {
			r.Digest = s.latest.Text("digest")
		}
	default:
		// An image or a chart may say which commit it was built from.
		r.Tried = []string{s.attempted(), s.Child("artifact").Child("metadata").Text("org.opencontainers.image.revision")}
		// A chart records the commit before it is built.
		if ready := s.current("Ready"); ready.IsTrue() || ready.IsFalse() {
			r.Tried = append(r.Tried, s.Text("observedSourceArtifactRevision"))
		}
	}
	return r
}
