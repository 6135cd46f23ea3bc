package render

import (
	"encoding/json"

	"sigs.k8s.io/yaml"
)

// Format is the value of -o. Empty means text for people.
type Format string

// The formats for programs.
const (
	JSON Format = "json"
	YAML Format = "yaml"
)

// Encode writes items as one array.
func Encode[T any](format Format, items []T) (string, error) {
	items = append([]T{}, items...) // None is [], and not null.
	if format == YAML {
		encoded, err := yaml.Marshal(items)
		return string(encoded), err
	}
	encoded, err := json.MarshalIndent(items, "", "  ")
	return string(encoded) + "\n", err
}
