package report

import (
	"cmp"
	"strings"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/apigroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/finding"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/inventory/helm"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/live"
)

// kubectl formats a command. The namespace may be empty.
func (b *Builder) kubectl(namespace string, args ...string) string {
	return b.command("kubectl", "--context", namespace, args)
}

// Helm formats a command of Helm's.
func (b *Builder) Helm(namespace string, args ...string) string {
	return b.command("helm", "--kube-context", namespace, args)
}

func (b *Builder) command(program, contextFlag, namespace string, args []string) string {
	words := []string{program}
	if b.Context != "" {
		words = append(words, contextFlag, b.Context)
	}
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	words = append(words, args...)
	for i, word := range words {
		words[i] = Quote(line(word))
	}
	return strings.Join(words, " ")
}

// next suggests a command to learn more about a member, based only on its reason.
func (b *Builder) next(m Report, group *live.Group) string {
	namespace, resource, reason := cmp.Or(m.Namespace, group.Namespace), strings.TrimLeft(strings.ToLower(m.Kind), "-"), m.Reason
	if apiGroup := apigroup.Of(m.Group); apigroup.MayBeCustom(apiGroup) {
		resource += "." + apiGroup
	}
	if m.Done {
		reason = m.Warning.Reason
	}
	if m.ObjectRef == helm.Ref(m.Namespace, m.Name) {
		return b.Helm(namespace, "history", m.Name)
	}
	if args := check.Of(reason).Next; args != nil {
		return b.kubectl(namespace, args...)
	}
	switch reason {
	case v1alpha1.ReasonKindNotFound:
		return b.kubectl("", "api-resources")
	case v1alpha1.ReasonInvalidReference, v1alpha1.ReasonNotWatchable, v1alpha1.ReasonSubgroupCycle,
		v1alpha1.ReasonCrossNamespaceRef, v1alpha1.ReasonNamespaceNotWatched:
		if group.Stored == nil {
			return ""
		}
		return b.kubectl(group.Namespace, "edit", "resourcegroup/"+group.Name)
	case v1alpha1.ReasonAPIUnavailable:
		return b.kubectl("", "get", "apiservices")
	case v1alpha1.ReasonForbidden:
		return b.kubectl(namespace, "auth", "can-i", "--list")
	case v1alpha1.ReasonRuleError:
		return b.kubectl("", "get", "healthrules")
	case v1alpha1.ReasonNotFound, v1alpha1.ReasonWatchFailed, v1alpha1.ReasonSyncing:
		return b.kubectl(namespace, "get", resource)
	case v1alpha1.ReasonJobRunning:
		if resource == "job" {
			return b.kubectl(namespace, "logs", resource+"/"+m.Name)
		}
	}
	return b.kubectl(namespace, "describe", resource+"/"+m.Name)
}

// show is the command that shows a cause at its location.
func (b *Builder) show(location finding.Location, namespace string) string {
	switch object := location.Kind + "/" + location.Name; {
	case location.OnlyInLog && location.Previous:
		return b.kubectl(namespace, "logs", object, "-c", location.Container, "--previous")
	case location.OnlyInLog:
		return b.kubectl(namespace, "logs", object, "-c", location.Container)
	case location.Field != "":
		return b.kubectl(namespace, "get", object, "-o", "jsonpath="+location.Field)
	default:
		return b.kubectl(namespace, "describe", object)
	}
}

const shellSafe = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./:@=-"

// Quote quotes a word for a POSIX shell.
func Quote(word string) string {
	if word != "" && strings.Trim(word, shellSafe) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
