// Package document reads Kubernetes objects from text, with the readers that kubectl uses, one document at a time.
package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// MaxObject bounds the YAML of one object, in bytes. An API server takes 3 MiB of JSON.
const MaxObject = 4 << 20

// Document is one YAML document, or one JSON value.
type Document struct {
	// Text is the YAML as it was written. It is nil for JSON.
	Text []byte
	// where is its location in the input, for error messages.
	where    string
	position Position

	// values are the object, or the items of a long List, as JSON.
	values []json.RawMessage
	list   header
}

// header is the type and items of a List. Items with no kind of their own inherit the type.
type header struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Items      json.RawMessage `json:"items"`
}

// Reader reads the input of one command. Its zero value is ready to use.
type Reader struct {
	// aliased is the total weight that YAML aliases have expanded to so far.
	aliased int
}

// Documents yields the documents of UTF-8 text, and stops at the first error, which includes its location.
func (r *Reader) Documents(name string, in io.Reader) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		texts, n := utilyaml.NewYAMLReader(bufio.NewReader(lineFeeds{bufio.NewReader(in)})), 0
		next := func() string {
			n++
			return fmt.Sprintf("%s, document %d", name, n)
		}
		for line := 1; ; {
			written, err := texts.Read()
			if errors.Is(err, io.EOF) {
				return
			}
			position := Position{File: name, text: written, line: line}
			if values, isJSON := jsonValues(written); isJSON {
				position.shared = len(values) > 1
				for _, value := range values {
					if !yield(Document{where: next(), position: position, values: []json.RawMessage{value}}, nil) {
						return
					}
				}
			} else {
				d := Document{Text: written, where: next(), position: position}
				if err == nil {
					err = r.parse(&d)
				}
				if err != nil {
					err = fmt.Errorf("%s: %s", d.where, explain(err, written, line))
				}
				if !yield(d, err) || err != nil {
					return
				}
			}
			line += bytes.Count(written, []byte("\n")) + 1
		}
	}
}

// lineFeeds turns each bare CR into LF. YAML ends a line at either, but kubectl's splitter
// does not, and so would pass on several documents as one, of which only the first is parsed.
type lineFeeds struct{ in *bufio.Reader }

func (l lineFeeds) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	next, _ := l.in.Peek(1) // The next Read returns any error again.
	for i, b := range p[:n] {
		if b != '\r' {
			continue
		}
		rest := p[i+1 : n]
		if len(rest) == 0 {
			rest = next
		}
		if !bytes.HasPrefix(rest, []byte("\n")) {
			p[i] = '\n'
		}
	}
	return n, err
}

// jsonValues splits text that is nothing but JSON objects or arrays.
func jsonValues(data []byte) (values []json.RawMessage, isJSON bool) {
	data = bytes.TrimSpace(data)
	if len(data) == 0 || !strings.ContainsRune("{[", rune(data[0])) {
		return nil, false
	}
	if json.Valid(data) {
		return []json.RawMessage{data}, true
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		values = append(values, value)
	}
}

func (r *Reader) parse(d *Document) error {
	if len(d.Text) > MaxObject/4 && r.parseLongList(d) {
		return nil
	}
	value, err := r.toJSON(d.Text)
	d.values = []json.RawMessage{value}
	return err
}

func (r *Reader) toJSON(data []byte) (json.RawMessage, error) {
	if len(data) > MaxObject {
		return nil, fmt.Errorf("it is over the limit of %d MiB for one object", MaxObject>>20)
	}
	if err := checkWeight(data); err != nil {
		return nil, err
	}
	if err := r.weighAliases(data); err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(data)
}

// Each calls visit for the document's object, or for each item of its List, up to the first error.
func (d Document) Each(visit func(*Object) error) error {
	placed := func(o *Object) error {
		o.Position = d.position
		o.Position.shared = d.position.shared || o.Where != d.where
		return visit(o)
	}
	if d.list.Kind == "" {
		return unpack(d.values[0], header{}, d.where, placed)
	}
	return unpackAll(d.values, d.list, d.where, placed)
}

func unpackAll(items []json.RawMessage, list header, where string, visit func(*Object) error) error {
	for i, item := range items {
		if err := unpack(item, list, fmt.Sprintf("%s, item %d", where, i+1), visit); err != nil {
			return err
		}
	}
	return nil
}

func unpack(value json.RawMessage, parent header, where string, visit func(*Object) error) error {
	o, own := &Object{Where: where}, header{}
	switch value[0] {
	case 'n':
		return nil
	case '[':
		own.Items = value
	case '{':
		if err := utiljson.Unmarshal(value, &own); err != nil {
			return o.Errorf("apiVersion and kind must be text")
		}
	default:
		return o.Errorf("not a Kubernetes object, but %s", text.Line(string(value), 40))
	}
	// As in kubectl, anything with items is a List.
	if own.Items != nil {
		var items []json.RawMessage
		if err := json.Unmarshal(own.Items, &items); err != nil {
			return o.Errorf("items is not a list")
		}
		own.Items = nil
		return unpackAll(items, own, where, visit)
	}
	if err := checkWeight(value); err != nil {
		return o.Errorf("%w", err)
	}
	if err := utiljson.Unmarshal(value, &o.Object); err != nil {
		return o.Errorf("%w", err)
	}
	// The API server leaves the kind off the items of, say, a PodList.
	if kind := strings.TrimSuffix(parent.Kind, "List"); kind != "" && own.Kind == "" && own.APIVersion == "" {
		o.SetAPIVersion(parent.APIVersion)
		o.SetKind(kind)
	}
	return visit(o)
}
