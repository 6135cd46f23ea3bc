package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	reasonFailedBinding = "FailedBinding"
	// provisioningLag is how long a new claim may wait for its provisioner before that is worth a mention.
	provisioningLag = 30 * time.Second
)

func init() {
	register(Check{
		Reason: reasonFailedBinding,
		Also:   []string{"ProvisioningFailed"},
		Doc:    "No volume or class suits a claim.",
		Except: "A claim that waits for its first Pod, as its class has it, is Current.",
		Rank:   RankCannotStart,
		Run: on(func(p *Pass, claim *wiring.Claim) {
			switch {
			case p.Member.Status != v1alpha1.InProgress || claim.IsBound:
			case p.waitsForConsumer(claim):
				p.Report(Finding{Reason: wiring.WaitForFirstConsumer, Message: "it waits for its first Pod", Effect: finding.Excuses})
			default:
				p.Report(p.unbound(claim))
			}
		}),
	})
}

// waitsForConsumer reads the StorageClass or, without permission for that, the claim's Events.
func (p *Pass) waitsForConsumer(claim *wiring.Claim) bool {
	if claim.Class == "" || claim.Volume != "" || claim.HasNode {
		return false
	}
	classes, state := p.Find(lookup.Of(wiring.StorageClassKind), lookup.ByName(claim.Class))
	if state == lookup.Forbidden {
		return len(p.EventsBy(lookup.WaitingClaimEvents, lookup.ByOwner(claim.UID))) > 0
	}
	return len(classes) > 0 && classes[0].Wiring.(*wiring.StorageClass).WaitsForConsumer
}

// unbound explains a claim by the classes and the volumes, or else by its latest Event.
func (p *Pass) unbound(claim *wiring.Claim) Finding {
	var f Finding
	f.Blames, f.Location = p.key(wiring.ClaimKind, claim.Name), location{Kind: "persistentvolumeclaim", Name: claim.Name}
	var reported Finding
	if e := p.WarningsAbout(claim.UID).Latest(func(*lookup.Event) bool { return true }); e.Reason != "" {
		f.Reason, f.Message, f.Since = e.Reason, workload.Normalize(e.Message), e.First
		reported = p.withBlamed(f, e.Message, 0)
	}
	if reported.AwaitsRetry() {
		return reported
	}
	f.Reason, f.Message, f.Since = reasonFailedBinding, p.whyUnbound(claim, p.classesFor(claim), reported.Found()), claim.Created
	if f.Message == "" {
		return reported
	}
	if reported.Blames.Kind == "StorageClass" {
		f.Blames = reported.Blames
	}
	return f
}

// classes is what a claim finds among the StorageClasses.
type classes struct {
	own        *wiring.StorageClass
	hasDefault bool
	// others is a clause that names them.
	others string
	state  lookup.State
}

func (p *Pass) classesFor(claim *wiring.Claim) (c classes) {
	var found []*lookup.Object
	var names []string
	found, c.state = p.Find(lookup.Of(wiring.StorageClassKind), lookup.All)
	for _, o := range found {
		class := o.Wiring.(*wiring.StorageClass)
		names, c.hasDefault = append(names, o.Name), c.hasDefault || class.IsDefault
		if o.Name == claim.Class {
			c.own = class
		}
	}
	if len(names) > 0 {
		c.others = "the classes are " + text.List(text.ByLikeness(claim.Class, names), 3)
	}
	return c
}

// whyUnbound returns "" if nothing is wrong yet, or if it knows no more than the claim's Event.
func (p *Pass) whyUnbound(claim *wiring.Claim, classes classes, hasEvent bool) string {
	isOverdue := func() bool { return !hasEvent && !p.Before(claim.Created.Add(provisioningLag)) }
	class := classes.own
	isProvisioned := class != nil && class.Provisioner != "kubernetes.io/no-provisioner" && claim.Selector == nil
	waitsForPod := isProvisioned && class.WaitsForConsumer && !claim.HasNode
	switch {
	case claim.Volume != "":
		return p.whyNotNamedVolume(claim)
	case claim.WantsDefault && hasEvent, claim.WantsDefault && classes.hasDefault:
		return ""
	case claim.WantsDefault && classes.state == lookup.Forbidden:
		return "it names no StorageClass, and has been given no default"
	case isProvisioned && !waitsForPod && isOverdue():
		return fmt.Sprintf("%s, the provisioner of StorageClass %s, has not made its volume", class.Provisioner, claim.Class)
	case isProvisioned:
		return ""
	}
	nearest, isOfClass, fits := p.nearestVolume(claim)
	// Volumes that are made by hand need no StorageClass, so one of the same class says more.
	lacksClass := class == nil && claim.Class != "" && classes.state == lookup.Done && !isOfClass
	switch {
	case fits:
		return ""
	case claim.WantsDefault:
		return text.Join("; ", "it names no class, and there is no default StorageClass", cmp.Or(nearest, classes.others))
	case lacksClass:
		return text.Join("; ", "its StorageClass "+claim.Class+" does not exist", classes.others, nearest)
	case nearest != "":
		return nearest
	case class != nil || claim.Class == "":
		return "no volume has been found with " + claim.Storage.String()
	case isOverdue():
		return "it has not been given a volume with " + claim.Storage.String()
	default:
		return ""
	}
}

// nearestVolume describes the unbound volume that comes nearest to a claim, unless one fits. It returns "" if none is near.
func (p *Pass) nearestVolume(claim *wiring.Claim) (description string, isOfClass, fits bool) {
	var best []int64
	for _, o := range p.Visible(lookup.Of(wiring.VolumeKind), lookup.All) {
		volume := o.Wiring.(*wiring.Volume)
		differences, size := volume.Differences(claim), volume.Size
		// Of those with the fewest differences, take one of the same class, and then the largest.
		score := []int64{int64(len(differences)), 0, -size.Value()}
		if volume.Class != claim.Class {
			score[1] = 1
		}
		switch {
		case len(differences) == 0:
			return "", true, true
		case volume.Class != claim.Class && len(differences) > 1:
		case volume.Claim.Name != "" && volume.Claim.Namespace != claim.Namespace: // Its name may give away another tenant's claim.
		case best == nil || slices.Compare(score, best) < 0:
			description, best = "the nearest volume, "+o.Name+", "+strings.Join(differences, ", and "), score
			isOfClass = volume.Class == claim.Class
		}
	}
	return description, isOfClass, false
}

func (p *Pass) whyNotNamedVolume(claim *wiring.Claim) string {
	found, state := p.Find(lookup.Of(wiring.VolumeKind), lookup.ByName(claim.Volume))
	if state != lookup.Done {
		return ""
	}
	problems := []string{"does not exist"}
	if len(found) > 0 {
		problems = found[0].Wiring.(*wiring.Volume).Differences(claim)
	}
	if len(problems) == 0 {
		return ""
	}
	return "its volume " + claim.Volume + " " + strings.Join(problems, ", and ")
}
