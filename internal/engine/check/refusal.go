package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/limits"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/lookup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/workload"
)

const (
	reasonFailedCreate = "FailedCreate"
	// controllerBackOff is the longest that a controller waits before it tries again.
	controllerBackOff = 1000 * time.Second
)

func init() {
	register(Check{
		Reason: reasonFailedCreate,
		Also:   []string{v1alpha1.ReasonReplicaSetCreateError},
		Doc:    "The API server refuses a workload's Pods or its ReplicaSet. It may heal if a quota is used up, or a webhook is down.",
		Rank:   RankCannotStart, IsShared: true,
		Run: onWorkload(checkRefusal),
	})
}

func checkRefusal(p *Pass, w workload.Workload) {
	// A Deployment also reports the refusals of its old ReplicaSets, so they are read from the new one.
	creator := cmp.Or(w.Creator(p), w)
	condition := creator.Progress().Refusal
	var notBefore time.Time
	if condition == nil {
		if unready, _ := p.Pods.Unready(); !w.Progress().LacksPods || len(unready) > 0 {
			return
		}
		// An Event outlives its cause by an hour. A later Pod shows that creating works again.
		notBefore = creator.Spec().Applied
		for _, pod := range p.Pods {
			notBefore = instant.Latest(notBefore, pod.Created)
		}
	}
	refusal, where := p.refusalInEvents(creator, notBefore), locationOf(creator.Identity())
	if condition != nil && !overrides(refusal, condition) {
		refusal = lookup.Event{Reason: condition.Reason, Message: condition.Message, First: condition.Since}
		where.Field = "{.status.conditions}"
	}
	f := Finding{Reason: refusal.Reason, Message: workload.Normalize(refusal.Message), Since: refusal.First}
	f.Outlook, f.Location = outlookOf(refusal.Message, podRefused), where
	f.Elaborate = func(f Finding) Finding { return p.withRefuser(f, refusal.Message) }
	p.Report(p.withPatience(p.withBlamed(f, refusal.Message, controllerBackOff)))
}

// overrides reports whether an Event has a later refusal than a condition, which keeps its first message.
func overrides(e lookup.Event, condition *workload.Condition) bool {
	return e.Reason != "" && !e.Last.Before(condition.Since) && !readAlike(e.Message, condition.Message)
}

func readAlike(a, b string) bool { return workload.Normalize(a) == workload.Normalize(b) }

func (p *Pass) refusalInEvents(creator workload.Workload, notBefore time.Time) lookup.Event {
	isRefusal := func(e *lookup.Event) bool {
		return Of(e.Reason).Reason == reasonFailedCreate && !e.Last.Before(notBefore)
	}
	events := p.WarningsAbout(creator.Identity().UID)
	latest := events.Latest(isRefusal)
	// Each attempt names a different Pod, and so gets an Event of its own.
	for _, e := range events {
		if isRefusal(e) && e.First.Before(latest.First) && readAlike(e.Message, latest.Message) {
			latest.First = e.First
		}
	}
	return latest
}

var (
	exceededQuota = regexp.MustCompile(`exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: (\S+)`)
	outsideLimits = regexp.MustCompile(`(?:usage|limit to request ratio) per (?:Pod|Container) is`)
	webhookError  = regexp.MustCompile(`(failed calling|admission) webhook "([^"]+)"`)
	webhookURL    = regexp.MustCompile(`https://([a-z0-9-]+)\.([a-z0-9-]+)\.svc[:/]`)
)

// ExceededQuota is what the API server says of a quota that refuses an object.
type ExceededQuota struct{ name, requested, used, limited string }

// QuotaIn returns nil for a message about anything else.
func QuotaIn(message string) *ExceededQuota {
	if match := exceededQuota.FindStringSubmatch(message); match != nil {
		return &ExceededQuota{match[1], match[2], match[3], match[4]}
	}
	return nil
}

func (q *ExceededQuota) String() string {
	return fmt.Sprintf("ResourceQuota %s: needed %s, used %s, allowed %s", q.name, q.requested, q.used, q.limited)
}

// FitsIfEmpty reports whether the object would fit if nothing else used the quota.
func (q *ExceededQuota) FitsIfEmpty() bool {
	amount := func(pair string) *resource.Quantity {
		parsed, _ := limits.ParseQuantity(pair[strings.Index(pair, "=")+1:]) // Only a forged Event has one that is invalid.
		return &parsed
	}
	// The two lists name the same resources in the same order.
	return slices.EqualFunc(strings.Split(q.requested, ","), strings.Split(q.limited, ","), func(asked, limit string) bool {
		return amount(asked).Cmp(*amount(limit)) <= 0
	})
}

// withRefuser names the quota, the webhook or the LimitRange behind the API server's answer.
func (p *Pass) withRefuser(f Finding, answer string) Finding {
	if quota := QuotaIn(answer); quota != nil {
		f.Details = []string{quota.String()} // What is in use moves, and so stays out of the message.
		if quota.FitsIfEmpty() && len(p.blockingOldPods()) > 0 {
			return f.And("the rolling update's surge does not fit beside its old Pods, so raise maxUnavailable or the quota")
		}
		f.Blames = p.key("ResourceQuota", quota.name)
	} else if match := webhookError.FindStringSubmatch(answer); match != nil {
		return p.withWebhook(f, match[2], match[1] == "failed calling")
	} else if outsideLimits.MatchString(answer) {
		var names []string
		for _, limitRange := range p.Visible(lookup.LimitRanges, lookup.All) {
			names = append(names, limitRange.Name)
		}
		if len(names) > 0 {
			f.Message = "LimitRange " + strings.Join(names, " or ") + ": " + f.Message
		}
	}
	return f
}

func (p *Pass) withWebhook(f Finding, name string, isUnreachable bool) Finding {
	var service types.NamespacedName
	if match := webhookURL.FindStringSubmatch(f.Message); match != nil {
		service = types.NamespacedName{Namespace: match[2], Name: match[1]}
	}
	// Anyone can write an Event, so the Service is looked up only if a configuration names it, or none may be read.
	configuration, isGenuine := identity.GKNN{}, false
	for _, feed := range []lookup.Feed{lookup.MutatingWebhooks, lookup.ValidatingWebhooks} {
		found, state := p.Find(feed, lookup.ByWebhook(name))
		isGenuine = isGenuine || state == lookup.Forbidden
		for _, o := range found {
			// Two configurations may each have a webhook of that name.
			if calls := o.Wiring.(wiring.Webhooks)[name] == service; calls || configuration.Name == "" {
				configuration, isGenuine = p.key(feed.Kind, o.Name), isGenuine || calls
			}
		}
	}
	owner := text.Join(" ", configuration.Kind, configuration.Name)
	if isUnreachable && isGenuine {
		f.Blames = configuration
		if problem := p.whyNoAnswer(service); problem != "" {
			webhook := text.Join(" of ", "webhook "+name, owner)
			return f.WithMessage(fmt.Sprintf("%s cannot be called: its Service %s %s", webhook, service, problem))
		}
	}
	return f.WithMessage(text.Join(": ", owner, strings.TrimPrefix(f.Message, "Internal error occurred: ")))
}

func (p *Pass) whyNoAnswer(service types.NamespacedName) string {
	lacks := func(feed lookup.Feed, key lookup.Key) bool {
		found, state := p.FindIn(service.Namespace, feed, key)
		return state == lookup.Done && len(found) == 0
	}
	switch {
	case service.Name == "":
		return ""
	case lacks(lookup.Of(wiring.ServiceKind), lookup.ByName(service.Name)):
		return "does not exist"
	case lacks(lookup.EndpointSlices, lookup.ByService(service.Name)):
		return "has no ready endpoint"
	default:
		return ""
	}
}
