package plugin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
)

// groupSpec is what the user says of the group to make.
type groupSpec struct {
	namespace, name string
	// subgroups are each NAME or NAMESPACE/NAME.
	subgroups []string
}

func (a *app) createCommand() *cobra.Command {
	var (
		input     manifest.Input
		spec      groupSpec
		appending bool
	)
	cmd := &cobra.Command{
		Use:   "create NAME -f FILE|DIR|-",
		Short: "Print a ResourceGroup for some manifests, with no cluster",
		Example: `  kubectl kustomize . | kubectl rg create shop -f - --append | kubectl apply -f -
  helm get manifest shop | kubectl rg create shop -f - | kubectl apply -f -
  kubectl rg create shop -R -f manifests/ --subgroup db`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			spec.namespace, spec.name = *a.kube.Namespace, strings.Join(args, "")
			if len(input.Paths) == 0 && len(spec.subgroups) == 0 {
				return a.runAsFunction(spec, func() error { return errors.New("name the manifests with -f FILE, -f DIR or -f -") })
			}
			printed, err := create(spec, input, appending)
			if err == nil {
				_, err = a.Out.Write(printed)
			}
			return err
		},
	}
	a.addInputFlags(cmd, &input)
	cmd.Flags().StringSliceVar(&spec.subgroups, "subgroup", nil, "a subgroup, as NAME or NAMESPACE/NAME; may be repeated")
	cmd.Flags().BoolVar(&appending, "append", false, "print the manifests before the group")
	return cmd
}

func create(spec groupSpec, input manifest.Input, appending bool) ([]byte, error) {
	objects, err := manifest.Read(input)
	if err != nil {
		return nil, err
	}
	group, err := spec.build(objects)
	if err != nil {
		return nil, err
	}
	if len(input.Paths) > 0 && len(group.Spec.Resources) == 0 {
		// It would be Ready at once, though the command before this one may have failed.
		return nil, errors.New("the input holds no objects for the group to list")
	}
	var documents [][]byte
	for _, object := range objects {
		if appending && !object.IsLocal() && !spec.is(object) {
			printed, err := object.YAML()
			if err != nil {
				return nil, err
			}
			documents = append(documents, printed)
		}
	}
	printed, err := yaml.Marshal(group)
	return bytes.Join(append(documents, printed), []byte("---\n")), err
}

// is reports whether an object is an earlier copy of the group.
func (s groupSpec) is(object manifest.Object) bool {
	return kinds.IsGroup(object.Ref()) && object.Name == s.name &&
		(object.Namespace == s.namespace || object.Namespace == "" || s.namespace == "")
}

func (s groupSpec) build(objects []manifest.Object) (*v1alpha1.ResourceGroup, error) {
	if s.name == "" {
		return nil, errors.New("the group needs a name: kubectl rg create NAME -f FILE")
	}
	if err := validGroup(s.namespace, s.name); err != nil {
		return nil, err
	}
	group := &v1alpha1.ResourceGroup{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: s.name},
	}
	members := sets.New[v1alpha1.ObjectRef]()
	for _, object := range objects {
		// kpt's inventory will list this group, so listing it in turn would make a cycle.
		if object.IsLocal() || object.IsHelmHook() || object.IsInventory() || s.is(object) {
			continue
		}
		if err := object.Validate(); err != nil {
			return nil, err
		}
		members.Insert(object.Ref())
	}
	group.Spec.Resources = slices.SortedFunc(maps.Keys(members), func(a, b v1alpha1.ObjectRef) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, subgroup := range sets.List(sets.New(s.subgroups...)) {
		namespace, name, qualified := strings.Cut(subgroup, "/")
		if !qualified {
			namespace, name = "", subgroup
		}
		if err := validGroup(namespace, name); err != nil {
			return nil, err
		}
		if name == s.name && (namespace == "" || namespace == s.namespace) {
			return nil, fmt.Errorf("%s cannot be its own subgroup", name)
		}
		group.Spec.Subgroups = append(group.Spec.Subgroups, v1alpha1.GroupRef{Namespace: namespace, Name: name})
	}
	return group, nil
}

func validGroup(namespace, name string) error {
	if len(content.IsDNS1123Subdomain(name)) > 0 {
		return fmt.Errorf("%q cannot name a group; use lower-case letters, digits, '-' and '.'", name)
	}
	if namespace != "" && len(content.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q cannot be a namespace; use lower-case letters, digits and '-'", namespace)
	}
	return nil
}
