package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"slices"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/document"
)

// refsAtOnce bounds how many of a group's members are encoded together, since that takes a hundred times their size.
const refsAtOnce = 500

// Output is a stream of YAML documents that is held back until it is whole. Its zero value is empty.
type Output struct {
	parts net.Buffers
}

func (out *Output) add(text []byte) {
	// kubectl takes a stream that starts with a brace for JSON.
	if !bytes.HasPrefix(text, []byte("---")) && (len(out.parts) > 0 || utilyaml.IsJSONBuffer(text)) {
		out.parts = append(out.parts, []byte("---\n"))
	}
	out.parts = append(out.parts, bytes.Clone(text))
}

// AddDocument passes a document's text through untouched. Only JSON, and a List that loses an item, is written anew.
func (out *Output) AddDocument(d document.Document, keep func(*document.Object) bool) error {
	whole := d.Text != nil
	if err := d.Each(func(o *document.Object) error {
		whole = whole && keep(o)
		return nil
	}); err != nil {
		return err
	}
	if whole {
		out.add(d.Text)
		return nil
	}
	return d.Each(func(o *document.Object) error {
		if !keep(o) {
			return nil
		}
		text, err := yaml.Marshal(o.Object)
		out.add(text)
		return err
	})
}

// AddGroup adds a group.
func (out *Output) AddGroup(group *v1alpha1.ResourceGroup) error {
	head := *group
	head.Spec = v1alpha1.ResourceGroupSpec{}
	text, err := yaml.Marshal(head)
	if err != nil {
		return err
	}
	out.add(append(text, "spec:\n"...))
	return errors.Join(addList(out, "resources", group.Spec.Resources), addList(out, "subgroups", group.Spec.Subgroups))
}

func addList[T v1alpha1.ObjectRef | v1alpha1.GroupRef](out *Output, field string, refs []T) error {
	if len(refs) > 0 {
		out.parts = append(out.parts, []byte("  "+field+":\n"))
	}
	for some := range slices.Chunk(refs, refsAtOnce) {
		text, err := yaml.Marshal(some)
		if err != nil {
			return err
		}
		var indented []byte
		for line := range bytes.Lines(text) {
			indented = append(append(indented, "  "...), line...)
		}
		out.parts = append(out.parts, indented)
	}
	return nil
}

// WriteTo writes the stream.
func (out *Output) WriteTo(w io.Writer) (int64, error) {
	buffered := bufio.NewWriter(w)
	n, err := out.parts.WriteTo(buffered)
	return n, cmp.Or(err, buffered.Flush())
}
