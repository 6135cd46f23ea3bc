package preflight

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	securityapi "k8s.io/pod-security-admission/api"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/check"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/wiring"
)

// maxRules bounds the amounts in the LimitRanges of a namespace, and those in its quotas. Each is compared with each object.
const maxRules = 200

// admission is a Namespace as it will be once the manifests have been applied.
type admission struct {
	*Namespace
	// limits and quotas are in order of name. The quotas have no scope.
	limits []limit
	quotas []quota
	// changed has the kinds of which the manifests change some object. A dry run's answer may then no longer hold.
	changed sets.Set[string]
}

// limit is one item of a LimitRange.
type limit struct {
	name string
	corev1.LimitRangeItem
}

// quota is one amount of a ResourceQuota.
type quota struct {
	name          string
	resource      corev1.ResourceName
	allowed, used resource.Quantity
}

// admissionScope tells the admissions apart. An early hook meets the rules from before the deploy, but for other such hooks.
type admissionScope struct {
	namespace string
	isEarly   bool
}

func (s admissionScope) sees(o *Object) bool {
	return o != nil && (!s.isEarly || o.step.phase == beforeApply)
}

func (c *checker) admissionOf(o *Object) *admission {
	scope := admissionScope{o.Key.Namespace, o.step.phase == beforeApply}
	if c.admissions[scope] == nil {
		a := &admission{Namespace: cmp.Or(c.manifests.Namespaces[scope.namespace], &Namespace{}), changed: sets.New[string]()}
		c.admissions[scope] = a
		c.layOverLimitRanges(a, scope)
		c.layOverQuotas(a, scope)
		if namespace := c.manifests.byKey[coreKey(wiring.NamespaceKind, "", scope.namespace)]; scope.sees(namespace) {
			c.layOverLabels(a, namespace)
		}
	}
	return c.admissions[scope]
}

// layOver changes the specs of a kind, by their names, as the deploy will. It reports whether any has changed.
func layOver[S corev1.LimitRangeSpec | corev1.ResourceQuotaSpec](
	m *Manifests, scope admissionScope, kind string, specs map[string]S, read func(*Object) S,
) bool {
	before := maps.Clone(specs)
	maps.DeleteFunc(specs, func(name string, _ S) bool { return !scope.isEarly && m.removes(coreKey(kind, scope.namespace, name)) })
	for _, o := range m.policies[coreKey(kind, scope.namespace, "")] {
		if scope.sees(o) {
			specs[o.Key.Name] = read(o)
		}
	}
	return !equality.Semantic.DeepEqual(before, specs)
}

func (c *checker) layOverLimitRanges(a *admission, scope admissionScope) {
	specs, size := map[string]corev1.LimitRangeSpec{}, 0
	for _, live := range a.LimitRanges {
		specs[live.Name] = live.Spec
	}
	read := func(o *Object) corev1.LimitRangeSpec { return withDefaults(typed[corev1.LimitRange](o).Spec) }
	if layOver(c.manifests, scope, limitRangeKind, specs, read) {
		a.changed.Insert(limitRangeKind)
	}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		for _, item := range specs[name].Limits {
			a.limits = append(a.limits, limit{name, item})
			size += 1 + len(item.Min) + len(item.Max) + len(item.DefaultRequest) + len(item.MaxLimitRequestRatio)
		}
	}
	if size > maxRules {
		a.limits = nil
		c.skip(v1alpha1.ReasonOverLimit, "the LimitRanges of the namespace "+scope.namespace+", since they have too many limits")
	}
}

func (c *checker) layOverQuotas(a *admission, scope admissionScope) {
	specs, used := map[string]corev1.ResourceQuotaSpec{}, map[string]corev1.ResourceList{}
	for _, live := range a.Quotas {
		specs[live.Name], used[live.Name] = live.Spec, live.Status.Used
	}
	read := func(o *Object) corev1.ResourceQuotaSpec { return typed[corev1.ResourceQuota](o).Spec }
	if layOver(c.manifests, scope, quotaKind, specs, read) {
		a.changed.Insert(quotaKind)
	}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		spec := specs[name]
		if len(spec.Scopes) > 0 || spec.ScopeSelector != nil {
			c.skip(v1alpha1.ReasonRefused, "the sums for ResourceQuota "+name+", since it has a scope")
			continue
		}
		for _, limited := range slices.Sorted(maps.Keys(spec.Hard)) {
			a.quotas = append(a.quotas, quota{name, limited, spec.Hard[limited], used[name][limited]})
		}
	}
	if len(a.quotas) > maxRules {
		a.quotas = nil
		c.skip(v1alpha1.ReasonOverLimit, "the quotas of the namespace "+scope.namespace+", since they have too many limits")
	}
}

func (c *checker) layOverLabels(a *admission, namespace *Object) {
	applied := namespace.metadata()
	for _, label := range []string{securityapi.EnforceLevelLabel, securityapi.EnforceVersionLabel} {
		if applied.GetLabels()[label] != a.Metadata.Labels[label] {
			a.changed.Insert(wiring.NamespaceKind)
		}
	}
	enforced, enforces := wiring.NamespaceOf(applied).(*wiring.Namespace)
	if enforces && enforced.IsNewer && a.changed.Has(wiring.NamespaceKind) {
		c.skip(check.ReasonPodSecurity, "Pod Security in the namespace "+namespace.Key.Name+", whose version of it is not known here")
	}
}

// metadata is that of a Namespace once it has been applied. Its dry run shows the labels that others have put on it.
func (o *Object) metadata() metav1.Object {
	if o.DryRun != nil && o.DryRun.Metadata != nil {
		return o.DryRun.Metadata
	}
	return o.Decode()
}
