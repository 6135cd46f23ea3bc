package manifest

import (
	"bytes"
	"errors"
	"io"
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
	text blocks
}

func (out *Output) write(text []byte) { _, _ = out.text.Write(text) } // It cannot fail.

func (out *Output) add(text []byte) {
	// kubectl takes a stream that starts with a brace for JSON.
	if !bytes.HasPrefix(text, []byte("---")) && (len(out.text.Buffers) > 0 || utilyaml.IsJSONBuffer(text)) {
		out.write([]byte("---\n"))
	}
	out.write(text)
}

// AddDocument passes a document's text through untouched.
func (out *Output) AddDocument(d document.Document) error {
	if d.Text == nil {
		// JSON is not quite YAML, and cannot stand in a stream of it.
		return out.AddObjects(d, func(*document.Object) bool { return true })
	}
	out.add(d.Text)
	return nil
}

// AddObjects writes some of a document's objects anew.
func (out *Output) AddObjects(d document.Document, keep func(*document.Object) bool) error {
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
		out.write([]byte("  " + field + ":\n"))
	}
	for some := range slices.Chunk(refs, refsAtOnce) {
		text, err := yaml.Marshal(some)
		if err != nil {
			return err
		}
		for line := range bytes.Lines(text) {
			out.write([]byte("  "))
			out.write(line)
		}
	}
	return nil
}

// WriteTo writes the stream.
func (out *Output) WriteTo(w io.Writer) (int64, error) { return out.text.WriteTo(w) }
