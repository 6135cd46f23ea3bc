package health

import (
	"maps"
	"slices"
)

// Topic is a convention or a correction, as the manual's reference describes it.
type Topic struct{ Name, Doc string }

// Conventions returns them in the order in which they are tried.
func Conventions() []Topic {
	topics := []Topic{{"generation", generationDoc}}
	for _, c := range conventions {
		topics = append(topics, Topic{c.name, c.doc})
	}
	return topics
}

// Corrections returns them by kind.
func Corrections() (topics []Topic) {
	for _, kind := range slices.Sorted(maps.Keys(corrections)) {
		if doc := corrections[kind].doc; doc != "" {
			topics = append(topics, Topic{kind, doc})
		}
	}
	return topics
}
