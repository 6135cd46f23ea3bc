package manifest

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
)

// Object is one Kubernetes object of the input. It may still lack a kind or a
// name: see Validate.
type Object struct {
	Node *kyaml.Node
	// File is where it came from, and Where adds its place in that file.
	File, Where string

	APIVersion, Kind, Namespace, Name string
	Labels, Annotations               map[string]string
	generateName                      string
}

// NewObject reads the identity of a node that has been parsed elsewhere.
func NewObject(node *kyaml.Node, where string) (Object, error) {
	o := Object{Node: node, Where: where}
	if _, err := o.readHeader(); err != nil {
		return o, o.Errorf("%w", err)
	}
	return o, nil
}

// readHeader fills in the identity, and returns the items if the object is a List.
// Decoding into strings keeps a name such as 0123 as it was typed.
func (o *Object) readHeader() (items *kyaml.Node, err error) {
	var header struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string `yaml:"kind"`
		Metadata   struct {
			Name         string            `yaml:"name"`
			GenerateName string            `yaml:"generateName"`
			Namespace    string            `yaml:"namespace"`
			Labels       map[string]string `yaml:"labels"`
			Annotations  map[string]string `yaml:"annotations"`
		} `yaml:"metadata"`
		Items kyaml.Node `yaml:"items"`
	}
	if err := o.Node.Decode(&header); err != nil {
		return nil, errors.New(goType.ReplaceAllString(err.Error(), "a map"))
	}
	o.APIVersion, o.Kind = header.APIVersion, header.Kind
	o.Namespace, o.Name, o.generateName = header.Metadata.Namespace, header.Metadata.Name, header.Metadata.GenerateName
	o.Labels, o.Annotations = header.Metadata.Labels, header.Metadata.Annotations
	isList := strings.HasSuffix(o.Kind, "List") && header.Items.Kind != 0 && (o.Kind == "List" || o.Name == "")
	switch {
	case !isList:
		return nil, nil
	case header.Items.Kind != kyaml.SequenceNode && header.Items.ShortTag() != kyaml.NodeTagNull:
		return nil, errors.New("items is not a list")
	default:
		return &header.Items, nil
	}
}

// goType matches the Go types that the YAML library names in its errors.
var goType = regexp.MustCompile(`struct \{.*\}|map\[string\]string`)

// Errorf returns an error that says where the object is.
func (o Object) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", o.Where, fmt.Errorf(format, args...))
}

// Validate says what keeps the object from having an identity.
func (o Object) Validate() error {
	switch _, err := schema.ParseGroupVersion(o.APIVersion); {
	case o.Kind == "":
		return o.Errorf("kind is missing")
	case len(validation.IsDNS1035Label(strings.ToLower(o.Kind))) > 0:
		return o.Errorf("%q cannot be a kind; use ASCII letters and digits", o.Kind)
	case o.APIVersion == "":
		return o.Errorf("apiVersion is missing")
	case err != nil:
		return o.Errorf("apiVersion %q is not a version or a group/version", o.APIVersion)
	case o.Name == "" && o.generateName != "":
		return o.Errorf("the %s has generateName, so its name is not known yet; give it metadata.name", o.Kind)
	case o.Name == "":
		return o.Errorf("metadata.name is missing")
	default:
		return nil
	}
}

// Ref is how a group lists the object.
func (o Object) Ref() v1alpha1.ObjectRef {
	return v1alpha1.ObjectRef{Group: schema.FromAPIVersionAndKind(o.APIVersion, o.Kind).Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// IsLocal reports whether the object is for tools, and never reaches a cluster.
func (o Object) IsLocal() bool {
	local, marked := o.Annotations["config.kubernetes.io/local-config"]
	group := o.Ref().Group
	return marked && local != "false" ||
		group == "kustomize.config.k8s.io" || group == v1alpha1.Group && o.Kind == "Kptfile" ||
		o.APIVersion == "" && slices.Contains([]string{"kustomization.yaml", "kustomization.yml", "Kustomization"}, filepath.Base(o.File))
}

// IsHelmHook reports whether Helm makes and removes the object apart from its release.
func (o Object) IsHelmHook() bool { return o.Annotations["helm.sh/hook"] != "" }

// IsInventory reports whether the object is the group in which kpt lists the package.
func (o Object) IsInventory() bool {
	return o.Kind == v1alpha1.Kind && o.Labels[v1alpha1.LabelInventoryID] != ""
}

// YAML prints the object with its comments.
func (o Object) YAML() ([]byte, error) {
	// kubectl takes input that starts with a brace for JSON.
	root := *o.Node
	root.Style = 0
	printed, err := kyaml.Marshal(&root)
	if err != nil {
		return nil, o.Errorf("%w", err)
	}
	return printed, nil
}

// Unstructured reads the object as kubectl would.
func (o Object) Unstructured() (*unstructured.Unstructured, error) {
	printed, err := o.YAML()
	if err != nil {
		return nil, err
	}
	obj := &unstructured.Unstructured{}
	if err := utilyaml.Unmarshal(printed, &obj.Object); err != nil {
		return nil, o.Errorf("%w", err)
	}
	obj.SetName(o.Name)
	return obj, nil
}
