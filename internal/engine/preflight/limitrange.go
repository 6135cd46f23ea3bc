package preflight

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// This file does to a Pod what LimitRanges will, where no dry run can show that.

// withDefaults fills in a LimitRange as the API server does.
func withDefaults(spec corev1.LimitRangeSpec) corev1.LimitRangeSpec {
	for i, item := range spec.Limits {
		if item.Type == corev1.LimitTypeContainer {
			spec.Limits[i].Default = overlaid(item.Max, item.Default)
			spec.Limits[i].DefaultRequest = overlaid(item.Min, spec.Limits[i].Default, item.DefaultRequest)
		}
	}
	return spec
}

// overlaid merges some lists, the later over the earlier.
func overlaid(lists ...corev1.ResourceList) corev1.ResourceList {
	merged := corev1.ResourceList{}
	for _, list := range lists {
		maps.Copy(merged, list)
	}
	return merged
}

// limitsOn yields the items of one type, each with the name of its LimitRange.
func (a *admission) limitsOn(limitType corev1.LimitType) iter.Seq2[string, corev1.LimitRangeItem] {
	return func(yield func(string, corev1.LimitRangeItem) bool) {
		for _, l := range a.limits {
			if l.Type == limitType && !yield(l.name, l.LimitRangeItem) {
				return
			}
		}
	}
}

// setDefaults gives each container the requests and the limits that it leaves out.
func (a *admission) setDefaults(pod *corev1.Pod) {
	for c := range wiring.Containers(&pod.Spec) {
		has := &c.Resources
		has.Requests = overlaid(has.Limits, has.Requests)
		for _, item := range a.limitsOn(corev1.LimitTypeContainer) {
			has.Requests, has.Limits = overlaid(item.DefaultRequest, has.Requests), overlaid(item.Default, has.Limits)
		}
	}
}

// whyOutsideLimits returns "" for a Pod, with its defaults, that every LimitRange admits.
func (a *admission) whyOutsideLimits(pod *corev1.Pod) string {
	for name, item := range a.limitsOn(corev1.LimitTypeContainer) {
		for c := range wiring.Containers(&pod.Spec) {
			if why := whyOutside(item, c.Resources); why != "" {
				return "LimitRange " + name + " refuses container " + c.Name + ": " + why
			}
		}
	}
	for name, item := range a.limitsOn(corev1.LimitTypePod) {
		if why := whyOutside(item, resourcesOf(pod)); why != "" {
			return "LimitRange " + name + " refuses its Pods: " + why
		}
	}
	return ""
}

func resourcesOf(pod *corev1.Pod) corev1.ResourceRequirements {
	limits := resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})
	return corev1.ResourceRequirements{Requests: scheduling.Requests(pod), Limits: limits}
}

// whyOutside compares what a container, a Pod or a claim asks for with one item of a LimitRange.
func whyOutside(item corev1.LimitRangeItem, has corev1.ResourceRequirements) string {
	for _, name := range slices.Sorted(maps.Keys(overlaid(item.Min, item.Max, item.Default, item.MaxLimitRequestRatio))) {
		request, isRequested := has.Requests[name]
		limit, isLimited := has.Limits[name]
		least, hasLeast := item.Min[name]
		most, hasMost := item.Max[name]
		ratio, hasRatio := item.MaxLimitRequestRatio[name]
		switch {
		case hasLeast && (!isRequested || request.Cmp(least) < 0):
			return fmt.Sprintf("it requests %s %s, and the minimum is %s", name, &request, &least)
		case (hasMost || hasRatio) && !isLimited:
			return fmt.Sprintf("it must have a limit for %s", name)
		case hasMost && limit.Cmp(most) > 0:
			return fmt.Sprintf("it may take %s %s, and the maximum is %s", name, &limit, &most)
		case isLimited && request.Cmp(limit) > 0:
			return fmt.Sprintf("it requests %s %s, and its limit would be %s", name, &request, &limit)
		case hasRatio && limit.AsApproximateFloat64() > request.AsApproximateFloat64()*ratio.AsApproximateFloat64()*(1+roundingError):
			return fmt.Sprintf("its limit of %s %s is over %s times its request of %s", name, &limit, &ratio, &request)
		}
	}
	return ""
}

const roundingError = 1e-9
