package wiring

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	securityapi "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/identity"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/instant"
)

// Violations say why a Pod template fails each level of Pod Security, or are empty.
type Violations struct{ baseline, restricted string }

// Of returns the violations of a level.
func (v Violations) Of(level string) string {
	return map[string]string{"baseline": v.baseline, "restricted": v.restricted}[level]
}

var evaluator = sync.OnceValue(func() policy.Evaluator {
	built, _ := policy.NewEvaluator(policy.DefaultChecks(), nil) // The library's own checks are valid.
	return built
})

// The levels from oldestLevels on are much like each other. newestLevels is the last version that the library knows.
var oldestLevels, newestLevels = securityapi.MajorMinorVersion(1, 25), securityapi.MajorMinorVersion(1, 37)

// violationsOf returns those of both the oldest and the newest levels, since the cluster's version is not known.
func violationsOf(template *corev1.PodTemplateSpec) Violations {
	of := func(level securityapi.Level) string {
		under := func(version securityapi.Version) []policy.CheckResult {
			return evaluator().EvaluatePod(securityapi.LevelVersion{Level: level, Version: version}, &template.ObjectMeta, &template.Spec)
		}
		results := slices.DeleteFunc(under(newestLevels), func(r policy.CheckResult) bool { return r.Allowed })
		if len(results) > 0 {
			oldest := policy.AggregateCheckResults(under(oldestLevels)).ForbiddenReasons
			results = slices.DeleteFunc(results, func(r policy.CheckResult) bool { return !slices.Contains(oldest, r.ForbiddenReason) })
		}
		aggregate := policy.AggregateCheckResults(results)
		return unique.Make(aggregate.ForbiddenReason()).Value()
	}
	return Violations{of(securityapi.LevelBaseline), of(securityapi.LevelRestricted)}
}

// Namespace is one that enforces Pod Security.
type Namespace struct {
	Level string
	// IsNewer is whether it asks for a version of that level which is newer than any that we know.
	IsNewer bool
	// Since is when the level was set, or a little later. It is zero for a manifest.
	Since time.Time
}

// NamespaceOf needs only metadata.
func NamespaceOf(obj metav1.Object) Wiring {
	level := obj.GetLabels()[securityapi.EnforceLevelLabel]
	version, err := securityapi.ParseVersion(cmp.Or(obj.GetLabels()[securityapi.EnforceVersionLabel], securityapi.VersionLatest))
	// OpenShift fills in what a template lacks.
	if level == "" || err != nil || version.Older(oldestLevels) || obj.GetAnnotations()["openshift.io/sa.scc.uid-range"] != "" {
		return nil
	}
	namespace := &Namespace{Level: level, IsNewer: !version.Latest() && newestLevels.Older(version)}
	field := []byte(`"f:` + securityapi.EnforceLevelLabel + `"`)
	for _, entry := range obj.GetManagedFields() {
		if entry.FieldsV1 != nil && entry.Time != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), field) {
			namespace.Since = instant.Latest(namespace.Since, entry.Time.Time)
		}
	}
	return namespace
}

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	// Role has no name if Kubernetes itself provides it.
	Role identity.GKNN
	// Accounts are those of its own namespace.
	Accounts []string
}

func bindingOf(root fields.Map, namespace string) *Binding {
	binding, ref := &Binding{}, root.Child("roleRef")
	name := ref.Text("name")
	isDefaultRole := ref.Text("kind") != "Role" && slices.Contains([]string{"cluster-admin", "admin", "edit", "view"}, name)
	if !isDefaultRole && !strings.HasPrefix(name, "system:") && name != "extension-apiserver-authentication-reader" {
		binding.Role = identity.GKNN{GroupKind: schema.GroupKind{Group: rbacv1.GroupName, Kind: ref.Text("kind")}, Name: name}
	}
	if ref.Text("kind") == "Role" {
		binding.Role.Namespace = namespace
	}
	for _, subject := range root.List("subjects") {
		isLocal := root.Text("kind") == "RoleBinding" && cmp.Or(subject.Text("namespace"), namespace) == namespace
		if isLocal && subject.Text("kind") == ServiceAccountKind && subject.Text("name") != "default" {
			binding.Accounts = append(binding.Accounts, subject.Text("name"))
		}
	}
	return binding
}
