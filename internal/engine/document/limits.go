package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	yamlv3 "go.yaml.in/yaml/v3"
)

// maxAliased bounds what all the aliases in one command's input may expand to, in YAML nodes.
const maxAliased = 500_000

// maxWeight bounds one object, whose memory when parsed goes by its values and not by its size. A map or a list weighs as much as
// three plain values. The text of a full ConfigMap weighs less, even if every other character is a comma.
const maxWeight = 600_000

// checkWeight estimates the values in YAML or JSON by the marks that precede them.
func checkWeight(data []byte) error {
	count := func(mark string) int { return bytes.Count(data, []byte(mark)) }
	values, collections := count("\n")+count(","), count("{")+count("[")+count("- ")
	if values+3*collections > maxWeight {
		return fmt.Errorf("it is over the limit of %d values for one object, where a map or a list counts as 3", maxWeight)
	}
	return nil
}

var anchor = regexp.MustCompile(`(?m)(^|[\s\[{,:])&\S`)

// weighAliases rejects a small text that expands to a huge one. The YAML library's own guard counts nodes, and so lets
// a long string be repeated.
func (r *Reader) weighAliases(text []byte) error {
	var root yamlv3.Node
	if !bytes.ContainsRune(text, '*') || !anchor.Match(text) {
		return nil
	}
	// kubectl's parser decides what is valid YAML. Whatever this parser read before an error is still weighed.
	_ = yamlv3.Unmarshal(text, &root)
	weights := map[*yamlv3.Node]int{}
	var weigh func(*yamlv3.Node) int
	weigh = func(node *yamlv3.Node) int {
		if node.Kind == yamlv3.AliasNode {
			r.aliased = min(r.aliased+weights[node.Alias], maxAliased+1)
			return weights[node.Alias]
		}
		weight := 1 + len(node.Value)/64 // A long string weighs as much as many nodes.
		for _, child := range node.Content {
			weight = min(weight+weigh(child), maxAliased+1)
		}
		weights[node] = weight
		return weight
	}
	weigh(&root)
	if r.aliased > maxAliased {
		return fmt.Errorf("aliases expand past the limit of %d nodes", maxAliased)
	}
	return nil
}

var itemsStart = regexp.MustCompile(`(?m)^items: *\n(?: *(?:#.*)?\n)*( *)-\s`)

// parseLongList reads a List as `kubectl get -o yaml` prints one, an item at a time,
// since parsing YAML takes some fifty times its size. It reports whether it could.
func (r *Reader) parseLongList(d *Document) bool {
	at := itemsStart.FindSubmatchIndex(d.Text)
	if at == nil {
		return false
	}
	indent, start := at[3]-at[2], at[2]
	var items []json.RawMessage
	add := func(end int) bool {
		var item []json.RawMessage
		value, err := r.toJSON(d.Text[start:end])
		if err != nil || json.Unmarshal(value, &item) != nil {
			return false
		}
		items, start = append(items, item...), end
		return true
	}
	end := start
	for line := range bytes.Lines(d.Text[start:]) {
		content := bytes.TrimLeft(line, " ")
		if len(line)-len(content) <= indent && content[0] != '#' && content[0] != '\n' {
			if content[0] != '-' {
				break
			}
			if end > start && !add(end) {
				return false
			}
		}
		end += len(line)
	}
	if !add(end) {
		return false
	}
	var list header
	rest, err := r.toJSON(slices.Concat(d.Text[:at[0]], d.Text[end:]))
	isParsed := err == nil && json.Unmarshal(rest, &list) == nil
	if !isParsed || list.Kind == "" || list.Items != nil {
		return false
	}
	d.values, d.list = items, list
	return true
}
