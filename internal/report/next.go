package report

import (
	"cmp"
	"regexp"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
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
	if apiGroup := text.APIGroup(m.Group); kinds.MayBeCustom(apiGroup) {
		resource += "." + apiGroup
	}
	object := quote(strings.TrimLeft(resource, "-") + "/" + m.Name)
	switch m.Reason {
	case v1alpha1.ReasonKindNotFound:
		return "kubectl api-resources"
	case v1alpha1.ReasonInvalidReference, v1alpha1.ReasonNotWatchable, v1alpha1.ReasonSubgroupCycle,
		v1alpha1.ReasonCrossNamespaceRef, v1alpha1.ReasonNamespaceNotWatched:
		return "kubectl -n " + quote(group.Namespace) + " edit " + quote("resourcegroup/"+group.Name)
	case v1alpha1.ReasonAPIUnavailable:
		return "kubectl get apiservices"
	case v1alpha1.ReasonForbidden, v1alpha1.ReasonWatchFailed, v1alpha1.ReasonSyncing:
		return "kubectl -n resourcegroup-system logs deployment/resourcegroup-operator"
	case v1alpha1.ReasonRuleError:
		return "kubectl get healthrules"
	case v1alpha1.ReasonNotFound:
		return kubectl + " get " + quote(strings.TrimLeft(resource, "-"))
	case v1alpha1.ReasonCrashLoopBackOff:
		return kubectl + " logs " + object + " --all-containers"
	case v1alpha1.ReasonContainerFailed, v1alpha1.ReasonJobRunning, batchv1.JobReasonBackoffLimitExceeded:
		return kubectl + " logs " + object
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
