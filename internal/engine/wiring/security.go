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

// oldestLevels is the first version whose levels are much like today's. Later ones have mostly allowed more.
var oldestLevels = securityapi.MajorMinorVersion(1, 25)

func violationsOf(template *corev1.PodTemplateSpec) Violations {
	of := func(level securityapi.Level) string {
		// The cluster's version is not known, so leave out the one check that 1.34 added.
		enforced := securityapi.LevelVersion{Level: level, Version: securityapi.MajorMinorVersion(1, 33)}
		result := policy.AggregateCheckResults(evaluator().EvaluatePod(enforced, &template.ObjectMeta, &template.Spec))
		return unique.Make(result.ForbiddenReason()).Value()
	}
	return Violations{of(securityapi.LevelBaseline), of(securityapi.LevelRestricted)}
}

// Namespace is one that enforces Pod Security.
type Namespace struct {
	Level string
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
	namespace, field := &Namespace{Level: level}, []byte(`"f:`+securityapi.EnforceLevelLabel+`"`)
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
