package command

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kustomize/api/hasher"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/files"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/document"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// runAsFunction runs create as a KRM function if there is input, and otherwise calls usage.
func (a *app) runAsFunction(spec groupSpec, usage func() error) error {
	if file, isFile := a.In.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		return usage()
	}
	input, err := io.ReadAll(io.LimitReader(a.In, files.MaxInput))
	if err != nil {
		return fmt.Errorf("reading standard input: %w", err)
	}
	if !bytes.Contains(input, []byte(kio.ResourceListKind)) {
		return usage()
	}
	// Run the input through the manifest reader first, to enforce its limits before kyaml expands it.
	limited := files.Input{Paths: []string{files.Stdin}, Stdin: io.MultiReader(bytes.NewReader(input), a.In)}
	if err := limited.Documents(func(document.Document) error { return nil }); err != nil {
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
	var listed listing
	for _, o := range objects {
		if err := s.add(&listed, o); err != nil {
			return err
		}
	}
	group, err := s.build(&listed)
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

// update updates an existing group from group and its YAML, fresh. It leaves the user's own labels and revision alone.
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
	if _, isLater := group.Annotations[syncWave]; !isLater && strings.HasPrefix(existing.GetAnnotations()[syncWave], "-") {
		err = errors.Join(err, existing.PipeE(kyaml.ClearAnnotation(syncWave)))
	}
	revision, _ := existing.GetString("spec.descriptor.revision") // It may have none.
	if stamp := group.Spec.Revision(); stamp != "" && (revision == "" || strings.HasPrefix(revision, stampPrefix)) {
		descriptor := kyaml.LookupCreate(kyaml.MappingNode, "descriptor")
		err = errors.Join(err, spec.PipeE(descriptor, kyaml.SetField("revision", kyaml.NewStringRNode(stamp))))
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

// finalObject returns an item under the name that it will have in the cluster. kustomize adds the hash to a generated
// name only after all functions have run.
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
	// These say where the item is in the package, which must not change the stamp.
	annotations := fields.Map(o.Object).Child("metadata").Child("annotations")
	places := kioutil.GetInternalAnnotations(item)
	maps.DeleteFunc(annotations, func(key string, _ any) bool { return places[key] != "" })
	return o, nil
}
