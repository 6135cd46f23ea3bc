package plugin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// runAsFunction runs create as a KRM function if there is input, and otherwise calls usage.
func (a *app) runAsFunction(spec groupSpec, usage func() error) error {
	if file, isFile := a.In.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return usage()
	}
	input, err := io.ReadAll(io.LimitReader(a.In, manifest.MaxInput))
	if err != nil {
		return fmt.Errorf("reading standard input: %w", err)
	}
	if !bytes.Contains(input, []byte(kio.ResourceListKind)) {
		return usage()
	}
	// The manifest reader holds the input to its limits before kyaml expands it.
	whole := manifest.Input{Paths: []string{manifest.Stdin}, Stdin: io.MultiReader(bytes.NewReader(input), a.In)}
	if err := whole.Documents(func(document.Document) error { return nil }); err != nil {
		return err
	}
	var output bytes.Buffer
	err = framework.Execute(framework.ResourceListProcessorFunc(spec.process),
		&kio.ByteReadWriter{Reader: bytes.NewReader(input), Writer: &output, KeepReaderAnnotations: true, OmitReaderAnnotations: true})
	if err == nil {
		_, err = output.WriteTo(a.Out)
	}
	return err
}

// process adds the group to a package, or brings the one that is there up to date.
func (s groupSpec) process(list *framework.ResourceList) error {
	s = s.configured(list.FunctionConfig)
	objects := make([]*document.Object, len(list.Items))
	for i, item := range list.Items {
		var err error
		if objects[i], err = finalObject(item, i); err != nil {
			return err
		}
	}
	existing := slices.IndexFunc(objects, s.is)
	if s.namespace == "" {
		s.namespace = commonNamespace(objects)
	}
	var inv inventory.Inventory
	for _, o := range objects {
		if err := s.add(&inv, o); err != nil {
			return err
		}
	}
	group, err := s.build(&inv)
	if err != nil {
		return err
	}
	printed, err := yaml.Marshal(group)
	if err != nil {
		return err
	}
	fresh, err := kyaml.Parse(string(printed))
	if err != nil {
		return err
	}
	if existing < 0 {
		list.Items = append(list.Items, fresh)
		return nil
	}

	return update(list.Items[existing], group, fresh)
}

// update brings a group up to date, of which fresh is the YAML. The rest, such as its own labels and its descriptor, is the user's.
func update(existing *kyaml.RNode, group *v1alpha1.ResourceGroup, fresh *kyaml.RNode) error {
	spec, err := existing.Pipe(kyaml.LookupCreate(kyaml.MappingNode, "spec"))
	if err != nil {
		return err
	}
	for key, value := range group.Annotations {
		err = errors.Join(err, existing.PipeE(kyaml.SetAnnotation(key, value)))
	}
	for key, value := range group.Labels {
		err = errors.Join(err, existing.PipeE(kyaml.SetLabel(key, value)))
	}
	for _, field := range []string{"resources", "subgroups"} {
		if value, _ := fresh.Pipe(kyaml.Lookup("spec", field)); value != nil {
			err = errors.Join(err, spec.PipeE(kyaml.SetField(field, value)))
		} else if field == "resources" {
			err = errors.Join(err, spec.PipeE(kyaml.Clear(field)))
		}
	}
	return err
}

// configured fills in from the function's config what the command line left out.
func (s groupSpec) configured(config *kyaml.RNode) groupSpec {
	if config == nil {
		return s
	}
	data := config.GetDataMap()
	s.name = cmp.Or(s.name, data["name"], config.GetName())
	s.namespace = cmp.Or(s.namespace, data["namespace"], config.GetNamespace())
	s.subgroups = strings.Fields(strings.ReplaceAll(data["subgroups"], ",", " "))
	return s
}

// finalObject is an item under the name that it will have in the cluster.
// kustomize adds the hash to a generated name only after all functions have run.
func finalObject(item *kyaml.RNode, index int) (*document.Object, error) {
	file, _, _ := kioutil.GetFileAnnotations(item) // It never fails.
	o := &document.Object{Where: text.Join(", ", file, fmt.Sprint("item ", index+1))}
	encoded, err := item.MarshalJSON()
	if err == nil {
		err = utiljson.Unmarshal(encoded, &o.Object)
	}
	if err == nil && o.Annotation("internal.config.kubernetes.io/needsHashSuffix") == "enabled" {
		var hash string
		hash, err = (&hasher.Hasher{}).Hash(item)
		o.SetName(o.GetName() + "-" + hash)
	}
	if err != nil {
		return nil, o.Errorf("%w", err)
	}
	return o, nil
}

// commonNamespace is the one namespace that the objects name, or "". kustomize
// has set its namespace before a function runs, and will not set the group's.
func commonNamespace(objects []*document.Object) string {
	named := sets.New[string]()
	for _, object := range objects {
		if object.GetNamespace() != "" && !object.IsLocal() {
			named.Insert(object.GetNamespace())
		}
	}
	if only, _ := named.PopAny(); len(named) == 0 {
		return only
	}
	return ""
}
