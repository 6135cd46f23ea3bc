package report

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cause"
)

func (b Builder) inContext(command string) string {
	if b.Context == "" {
		return command
	}
	return strings.Replace(command, "kubectl", "kubectl --context "+quote(b.Context), 1)
}

// nextCommand is what someone would run to learn more about a member.
func nextCommand(m Report, group *v1alpha1.ResourceGroup) string {
	kubectl := "kubectl -n " + quote(cmp.Or(m.Namespace, group.Namespace))
	resource := strings.ToLower(m.Kind)
	if apiGroup := apigroup.Of(m.Group); apigroup.MayBeCustom(apiGroup) {
		resource += "." + apiGroup
	}
	object := quote(strings.TrimLeft(resource, "-") + "/" + m.Name)
	reason := m.Reason
	if m.Done {
		reason = m.Warning.Reason
	}
	switch reason {
	case v1alpha1.ReasonKindNotFound:
		return "kubectl api-resources"
	case v1alpha1.ReasonInvalidReference, v1alpha1.ReasonNotWatchable, v1alpha1.ReasonSubgroupCycle,
		v1alpha1.ReasonCrossNamespaceRef, v1alpha1.ReasonNamespaceNotWatched:
		return "kubectl -n " + quote(group.Namespace) + " edit " + quote("resourcegroup/"+group.Name)
	case v1alpha1.ReasonAPIUnavailable:
		return "kubectl get apiservices"
	case v1alpha1.ReasonForbidden:
		return kubectl + " auth can-i --list"
	case v1alpha1.ReasonWatchFailed, v1alpha1.ReasonSyncing:
		return "kubectl -n resourcegroup-system logs deployment/resourcegroup-operator"
	case v1alpha1.ReasonRuleError:
		return "kubectl get healthrules"
	case v1alpha1.ReasonNotFound:
		return kubectl + " get " + quote(strings.TrimLeft(resource, "-"))
	case v1alpha1.ReasonNoPodsSelected:
		return kubectl + " get pods --show-labels"
	case v1alpha1.ReasonBackendNotFound:
		return kubectl + " get services"
	case v1alpha1.ReasonTLSSecretNotFound:
		return kubectl + " get secrets"
	case v1alpha1.ReasonJobRunning:
		return kubectl + " logs " + object
	default:
		return kubectl + " describe " + object
	}
}

// showCommand shows a cause at its place.
func showCommand(place cause.Place, namespace string) string {
	kubectl, object := "kubectl -n "+quote(namespace), quote(place.Kind+"/"+place.Name)
	switch {
	case place.InLog && place.Previous:
		return kubectl + " logs " + object + " -c " + quote(place.Container) + " --previous"
	case place.InLog:
		return kubectl + " logs " + object + " -c " + quote(place.Container)
	case place.Field != "":
		return kubectl + " get " + object + " -o jsonpath=" + quote(place.Field)
	default:
		return kubectl + " describe " + object
	}
}

var shellSafe = regexp.MustCompile(`^[A-Za-z0-9_./:@-]+$`)

// quote makes a word of a POSIX shell.
func quote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// CheckOperator is the command that shows whether the operator runs.
func (b Builder) CheckOperator() string {
	return b.inContext("kubectl get pods -A -l app.kubernetes.io/name=resourcegroup-operator")
}
