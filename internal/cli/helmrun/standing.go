package helmrun

import (
	"slices"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
)

// history has the revisions of a release, newest first.
type history []*inventory.Record

// newest returns an empty record for a release that does not exist.
func (h history) newest() *inventory.Record {
	if len(h) == 0 {
		return &inventory.Record{}
	}
	return h[0]
}

// find returns a revision as this history has it, or nil. After an uninstall, the same number may be another revision.
func (h history) find(revision *inventory.Record) *inventory.Record {
	for _, r := range h {
		if r.Object == revision.Object && r.Created.Equal(revision.Created) && r.DeployID == revision.DeployID {
			return r
		}
	}
	return nil
}

// claim tells our revision from those of others.
type claim struct {
	// deployID is the label that Helm puts on it. If Helm can put none, it is empty, and the revision is taken to be the
	// next after before. That is certain only once Helm has succeeded and no further one exists.
	deployID string
	// before is the history as it was before Helm started.
	before history
	// seen is our revision as it was first seen, or nil.
	seen *inventory.Record
}

// standing is where our revision is in the history of its release.
type standing struct {
	history history
	// own is nil until Helm has recorded it. If it has been removed since, it is as it was first seen.
	own *inventory.Record
	// overtaken is whether someone has deployed over it, or uninstalled it.
	overtaken bool
}

func (s standing) isOurs() bool { return s.own != nil && !s.overtaken }

// standingIn looks for our revision among some records, which may be those of a whole namespace.
func (c *claim) standingIn(records history) standing {
	if c.seen == nil {
		// Later revisions inherit the label, so ours is the oldest that has it.
		for _, r := range records {
			if c.matches(r) {
				c.seen = r
			}
		}
	}
	if c.seen == nil {
		return standing{history: records}
	}
	ofRelease := slices.DeleteFunc(slices.Clone(records), func(r *inventory.Record) bool { return r.Source != c.seen.Source })
	own := ofRelease.find(c.seen)
	if own == nil {
		return standing{history: ofRelease, own: c.seen, overtaken: true}
	}
	return standing{history: ofRelease, own: own, overtaken: own != ofRelease.newest() || own.Deleted || own.Phase == "uninstalling"}
}

func (c *claim) matches(r *inventory.Record) bool {
	if c.deployID == "" {
		return r.Sequence > c.before.newest().Sequence
	}
	return r.DeployID == c.deployID
}

// earlier returns the revisions before ours. Helm may call a failed or an uninstalled one superseded once another follows it,
// so those have the status that they had before.
func (c *claim) earlier(s standing) (earlier history) {
	for _, r := range s.history {
		if was := c.before.find(r); was != nil && (was.Phase == "failed" || was.Deleted) {
			r = was
		}
		if r.Sequence < s.own.Sequence {
			earlier = append(earlier, r)
		}
	}
	return earlier
}

// isInstall reports whether our revision has begun a release, as `upgrade --install` may have.
func (c *claim) isInstall(s standing, line commandLine) bool {
	return line.command == installCommand || s.own.Sequence == 1 || c.earlier(s).newest().Deleted
}

// undoCommand returns the arguments with which Helm would undo our revision, or nil if there is no revision to go back to.
func (c *claim) undoCommand(s standing, line commandLine) []string {
	release := s.own.Source.Name
	if c.isInstall(s, line) {
		return line.uninstallOf(release)
	}
	earlier := c.earlier(s)
	if at := slices.IndexFunc(earlier, helm.HasSucceeded); at >= 0 {
		return line.rollbackTo(release, earlier[at].Sequence)
	}
	return nil
}
