package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/test/recording"
)

// variation is a change that must not matter.
type variation struct {
	// name is the one by which a scenario can make an exception.
	name string
	// vary returns the plays to compare with one that has been run.
	vary func(base *play) []*play
	// holds reports whether the verdicts are as they must be.
	holds func(base, varied *play) bool
}

var variations = []variation{
	{"labels", writeLabels, sameVerdicts(0)},
	{"order", reverseMembers, sameVerdicts(0)},
	{"namespaces", addNamesakes, sameVerdicts(0)},
	{"restarts", restartOperator, sameVerdicts(health.DefaultTiming().FailAfter)},
	{"late wait", beginLater, noNewVerdict(time.Second)},
	{"events", dropEvents, noNewVerdict(0)},
	{"lag", lagEachWatch, noNewVerdict(24 * time.Hour)},
	{"two writes", splitStatusWrites, noNewVerdict(time.Millisecond)},
	{"never", neverFail, failsOnlyIfFinal},
	{"forbidden", forbidReads, warnsOfNothing},
}

func (s *scenario) testVariations(t *testing.T, bases ...*play) {
	excepted := sets.KeySet(s.Except)
variations:
	for _, v := range variations {
		for _, base := range bases {
			for _, varied := range v.vary(base) {
				switch {
				case v.holds(base, varied.run()):
				case s.Except[v.name] != "":
					excepted.Delete(v.name)
				default:
					t.Errorf("the variation %q (%s) changes what %s says, from %s\nto %s",
						v.name, varied.name, base.observer, base.phases(), varied.phases())
					continue variations
				}
			}
		}
	}
	if len(excepted) > 0 {
		t.Errorf("it needs no exception for %q", sets.List(excepted))
	}
}

// again returns a play of the same scenario that has not been run.
func (p *play) again(change func(*play)) *play {
	fresh := p.as(p.observer)
	fresh.moments = slices.Clone(fresh.moments)
	change(fresh)
	return fresh
}

// sameVerdicts lets a status come early or late by some slack.
func sameVerdicts(slack time.Duration) func(base, varied *play) bool {
	return func(base, varied *play) bool {
		samePhases := slices.EqualFunc(base.phases(), varied.phases(), func(a, b phase) bool {
			return a.status == b.status && (a.from-b.from).Abs() <= slack
		})
		// Of members that are alike, a group names the first.
		return samePhases && (varied.reversed && varied.Source != "" || slices.Equal(base.saidAtSteps(), varied.saidAtSteps()))
	}
}

func (p *play) saidAtSteps() (said []string) {
	for _, l := range p.looks {
		if l.step != nil {
			said = append(said, l.verdict, l.warning)
		}
	}
	return said
}

// noNewVerdict requires that each Current and each Failed is in the base too, within some slack.
func noNewVerdict(slack time.Duration) func(base, varied *play) bool {
	return func(base, varied *play) bool {
		return !slices.ContainsFunc(varied.looks, func(l look) bool {
			isVerdict := l.status == v1alpha1.Current || l.status == v1alpha1.Failed
			return isVerdict && !base.has(l.status, l.at.Add(-slack), l.at.Add(slack))
		})
	}
}

// has reports whether a status holds at some time between two others.
func (p *play) has(status v1alpha1.Status, from, to time.Time) bool {
	for i, l := range p.looks {
		endedBefore := i+1 < len(p.looks) && p.looks[i+1].at.Before(from)
		if l.status == status && !l.at.After(to) && !endedBefore {
			return true
		}
	}
	return false
}

func failsOnlyIfFinal(_, varied *play) bool {
	return varied.Final == slices.ContainsFunc(varied.looks, func(l look) bool { return l.status == v1alpha1.Failed })
}

func warnsOfNothing(_, varied *play) bool { return varied.looks[len(varied.looks)-1].warning == "" }

// writeLabels has another tool label and annotate every object at every moment.
func writeLabels(base *play) []*play {
	return []*play{base.again(func(p *play) {
		objects := map[identity.GKNN]recording.Change{}
		for i, m := range p.moments {
			for _, change := range m.changes {
				objects[keyOf(change.Object)] = change
			}
			p.moments[i].changes = nil
			for key, change := range objects {
				change.Object = labelled(change.Object, m.at)
				p.moments[i].changes = append(p.moments[i].changes, change)
				if change.Deleted || key.Kind == "Event" {
					delete(objects, key)
				}
			}
		}
	})}
}

func labelled(obj *unstructured.Unstructured, at time.Time) *unstructured.Unstructured {
	obj, seen := obj.DeepCopy(), map[string]string{foreignKey: strconv.FormatInt(at.UnixMilli(), 10)}
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), seen))
	// A message lists the labels of a volume.
	if obj.GetKind() != "PersistentVolume" {
		obj.SetLabels(labels.Merge(obj.GetLabels(), seen))
	}
	addLabelWrite(obj, at)
	return obj
}

func reverseMembers(base *play) []*play {
	return []*play{base.again(func(p *play) { p.reversed = true })}
}

// addNamesakes fills another namespace with a copy of each object, and with each object that was missed.
func addNamesakes(base *play) []*play {
	const elsewhere = "elsewhere"
	var namesakes []recording.Change
	add := func(obj *unstructured.Unstructured) {
		if obj.GetNamespace() != "" {
			obj.SetNamespace(elsewhere)
			obj.SetUID(uidOf(elsewhere + "/" + string(obj.GetUID())))
			namesakes = append(namesakes, recording.Change{Object: obj})
		}
	}
	for key := range base.cluster.missed {
		if _, served := catalog().Kind(key.GroupKind); served {
			add(named(key.Kind + "/" + key.Name))
		}
	}
	for _, m := range base.moments {
		for _, change := range m.changes {
			add(change.Object.DeepCopy())
		}
	}
	return []*play{base.again(func(p *play) { p.moments[0].changes = slices.Concat(namesakes, p.moments[0].changes) })}
}

func restartOperator(base *play) []*play {
	if base.observer != operator {
		return nil
	}
	return []*play{base.again(func(p *play) { p.restarts = true })}
}

// beginLater starts a wait at up to a dozen later moments.
func beginLater(base *play) (plays []*play) {
	const starts = 12
	for i := 1; i < len(base.moments) && base.observer == wait; i += 1 + len(base.moments)/starts {
		plays = append(plays, base.again(func(p *play) { p.begins = i }))
	}
	return plays
}

func isOfKind(kind string) func(recording.Change) bool {
	return func(change recording.Change) bool { return change.Object.GetKind() == kind }
}

func dropEvents(base *play) []*play {
	return []*play{base.again(func(p *play) {
		for i, m := range p.moments {
			p.moments[i].changes = slices.DeleteFunc(slices.Clone(m.changes), isOfKind("Event"))
		}
	})}
}

// lagEachWatch delays the changes to one kind at a time. What is there at the start has been listed, and is never late.
func lagEachWatch(base *play) (plays []*play) {
	changing := sets.New[string]()
	for _, m := range base.moments[1:] {
		for _, change := range m.changes {
			changing.Insert(change.Object.GetKind())
		}
	}
	for kind := range changing {
		for _, lag := range []time.Duration{time.Second, 5 * time.Second} {
			plays = append(plays, base.again(func(p *play) { p.delay(kind, lag) }))
		}
	}
	return plays
}

func (p *play) delay(kind string, lag time.Duration) {
	isLate := isOfKind(kind)
	p.name = fmt.Sprintf("%ss are %s late", kind, lag)
	for i, m := range p.moments[1:] {
		p.moments[1+i].changes = slices.DeleteFunc(slices.Clone(m.changes), isLate)
		late := slices.DeleteFunc(slices.Clone(m.changes), func(change recording.Change) bool { return !isLate(change) })
		if len(late) > 0 {
			p.moments = append(p.moments, moment{at: m.at.Add(lag), changes: late})
		}
	}
	slices.SortStableFunc(p.moments, func(a, b moment) int { return a.at.Compare(b.at) })
}

// splitStatusWrites has a source write its conditions and the rest of its status in two requests, in either order.
func splitStatusWrites(base *play) (plays []*play) {
	for _, conditionsFirst := range []bool{true, false} {
		if base.Source != "" && !strings.HasPrefix(base.Source, helm.Kind().Kind+"/") {
			plays = append(plays, base.again(func(p *play) { p.splitWrites(conditionsFirst) }))
		}
	}
	return plays
}

func (p *play) splitWrites(conditionsFirst bool) {
	var moments []moment
	var before *unstructured.Unstructured
	for _, m := range p.moments {
		at := slices.IndexFunc(m.changes, func(change recording.Change) bool { return keyOf(change.Object) == keyOf(named(p.Source)) })
		if at >= 0 && before != nil {
			half := slices.Clone(m.changes)
			half[at].Object = halfWritten(before, m.changes[at].Object, conditionsFirst)
			moments = append(moments, moment{at: m.at, changes: half})
		}
		if at >= 0 {
			before = m.changes[at].Object
		}
		moments = append(moments, m)
	}
	p.moments = moments
}

func halfWritten(before, after *unstructured.Unstructured, conditionsFirst bool) *unstructured.Unstructured {
	conditions, rest := fields.Map(before.Object).Child("status"), fields.Map(after.Object).Child("status")
	if conditionsFirst {
		conditions, rest = rest, conditions
	}
	half := after.DeepCopy()
	half.Object["status"] = merge(rest, fields.Map{"conditions": conditions["conditions"]})
	return half
}

func neverFail(base *play) []*play {
	if base.observer != operator {
		return nil
	}
	return []*play{base.again(func(p *play) { p.FailAfter = "never" })}
}

// forbidReads takes from the operator the kinds that a warning needs.
func forbidReads(base *play) []*play {
	if base.observer != operator || base.Reads == nil || len(*base.Reads) == 0 {
		return nil
	}
	return []*play{base.again(func(p *play) { p.Forbidden = *p.Reads })}
}
