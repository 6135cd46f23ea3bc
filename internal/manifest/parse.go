package manifest

import (
	"errors"
	"fmt"
	"io"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/text"
)

// MaxAliasNodes bounds how many YAML nodes all the aliases of one command may stand for.
const MaxAliasNodes = 500_000

// parser turns text into objects.
type parser struct {
	// aliased counts the nodes that aliases have stood for so far.
	aliased int
}

func (p *parser) parse(file string, data []byte) ([]Object, error) {
	content, err := decodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	documents, isJSON := jsonAsYAML(content)
	if isJSON {
		content = documents
	}
	var objects []Object
	decoder := kyaml.NewDecoder(strings.NewReader(content))
	for n := 1; ; n++ {
		where := fmt.Sprintf("%s, document %d", file, n)
		var document kyaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w%s", where, err, likelyCause(content, err))
		}
		if _, err := p.expand(&document, map[*kyaml.Node]int{}, isJSON); err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		root := document.Content[0]
		root.HeadComment = text.Join("\n\n", document.HeadComment, root.HeadComment)
		root.FootComment = text.Join("\n\n", root.FootComment, document.FootComment)
		found, err := unpack(Object{Node: root, File: file, Where: where})
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
}

// likelyCause names what pasting leaves near a syntax error, since an editor
// does not show it and the YAML library does not say it.
func likelyCause(content string, err error) string {
	at := 1 // The library leaves out the number of the first line.
	_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &at)
	n := 0
	for line := range strings.Lines(content) {
		switch n++; {
		case n < at-1 || n > at+1:
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, and YAML needs spaces", n)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space, and YAML needs a plain one", n)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the Markdown fence on line %d", n)
		}
	}
	return ""
}

// expand puts its target in place of each alias, so that any part of a document
// can be printed alone, and returns the size of the result. sizes has that of
// each anchored node, and zero while the node is being expanded.
func (p *parser) expand(node *kyaml.Node, sizes map[*kyaml.Node]int, unstyle bool) (int, error) {
	anchored := node.Anchor != ""
	if anchored {
		sizes[node], node.Anchor = 0, ""
	}
	if unstyle && node.Kind != kyaml.ScalarNode {
		node.Style = 0
	}
	size := 1 + len(node.Value)/64 // A long string weighs as much as many nodes.
	for i, child := range node.Content {
		if child.Kind != kyaml.AliasNode {
			n, err := p.expand(child, sizes, unstyle)
			if err != nil {
				return 0, err
			}
			size += n
			continue
		}
		n := sizes[child.Alias]
		if n == 0 {
			return 0, fmt.Errorf("line %d: the alias *%s refers to itself, or to another document", child.Line, child.Value)
		}
		if p.aliased += n; p.aliased > MaxAliasNodes {
			return 0, fmt.Errorf("line %d: aliases expand past the limit of %d nodes", child.Line, MaxAliasNodes)
		}
		node.Content[i], size = child.Alias, size+n
	}
	if anchored {
		sizes[node] = size
	}
	return size, nil
}

// unpack returns the object itself, or the items of a List or an array.
func unpack(o Object) ([]Object, error) {
	items := o.Node
	switch {
	case o.Node.ShortTag() == kyaml.NodeTagNull:
		return nil, nil
	case o.Node.Kind == kyaml.MappingNode:
		var err error
		if items, err = o.readHeader(); err != nil {
			return nil, o.Errorf("%w", err)
		}
		if items == nil {
			return []Object{o}, nil
		}
	case o.Node.Kind != kyaml.SequenceNode:
		return nil, o.Errorf("not a Kubernetes object, but the text %q", text.Line(o.Node.Value, 40))
	}

	var objects []Object
	for i, node := range items.Content {
		item := Object{Node: node, File: o.File, Where: fmt.Sprintf("%s, item %d", o.Where, i+1)}
		// The API server leaves the kind off the items of, say, a PodList.
		if kind, fields := strings.TrimSuffix(o.Kind, "List"), kyaml.NewRNode(node); kind != "" && node.Kind == kyaml.MappingNode && fields.GetKind() == "" {
			fields.SetApiVersion(o.APIVersion)
			fields.SetKind(kind)
		}
		found, err := unpack(item)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
