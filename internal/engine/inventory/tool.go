package inventory

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/member"
)

// Tool is a deploy tool that records in the cluster what it has applied.
// A tool whose sources are API objects should also implement health.Reporter.
type Tool interface {
	// Name is the tool's name in --auto-groups and in the label of a generated group.
	Name() string
	// Storage says where its records are. If a kind of source has several storages, the first with any record is used.
	Storage() []Storage
	// Decode reduces an object of its storage to a record. The object is unstructured, or only metadata.
	Decode(metav1.Object) *Record
	// LeftoverQueries find what a source has left behind once its record is gone. There may be none.
	LeftoverQueries(source v1alpha1.ObjectRef) []LeftoverQuery
}

// Storage is a kind of API object that holds records.
type Storage struct {
	Tool Tool
	// Kind is the kind of the stored objects, and Source the kind of the sources that they record. They differ for Helm.
	Kind, Source schema.GroupKind
	// Selector picks the objects, and NameLabel is their label with the source's name. Such objects are
	// watched as metadata, and read in full only when needed. Both are empty if each object is a source.
	Selector, NameLabel string
	// Manages is the kind of source that Record.Manages may name.
	Manages schema.GroupKind
}

// ObjectStorage is the storage of sources that are API objects themselves.
func ObjectStorage(tool Tool, kind schema.GroupKind) Storage {
	return Storage{Tool: tool, Kind: kind, Source: kind}
}

// IsObject reports whether each object is a source.
func (s Storage) IsObject() bool { return s.Kind == s.Source }

// IsReadInFull reports whether a watch needs more than the objects' metadata.
func (s Storage) IsReadInFull() bool { return s.IsObject() && !health.IsStatusless(s.Kind) }

// SelectorFor selects the records of one source, or of all for "".
func (s Storage) SelectorFor(name string) string {
	if name == "" || s.IsObject() {
		return s.Selector
	}
	return s.Selector + "," + s.NameLabel + "=" + name
}

// Record is the reduced form of one object of a Storage. It is read-only.
type Record struct {
	// Source has no name if the object turns out not to be a record.
	Source v1alpha1.ObjectRef
	// Object is the object's name. Version is its resource version, if Body must be read separately.
	Object, Version string
	// Sequence orders the records of one source, and Phase is the tool's own label for each.
	Sequence int
	Phase    string
	// Created is when the API server stored the object, and DeployID is its label LabelDeployID.
	Created  time.Time
	DeployID string
	// Deleted is whether the source has been removed.
	Deleted bool
	// OptedOut and optedIn are whether the record says that the source wants no generated group, or wants one.
	OptedOut, optedIn bool
	// Manages has the other sources that this one deploys through, as a HelmRelease does through a Helm release.
	Manages []v1alpha1.ObjectRef
	// Err is set, with nothing but the names, if the object has not been decoded: to ErrNotRead, or to ErrTooSlow.
	Err error
	// Body is nil if only the object's metadata was decoded.
	Body Body
}

// NewRecord fills in what every tool's record has.
func NewRecord(source v1alpha1.ObjectRef, obj metav1.Object, body Body) *Record {
	optedOut := OptsOut(obj)
	optedIn := !optedOut && obj.GetLabels()[v1alpha1.AnnotationAutoGroup] == "true"
	return &Record{Source: source, Object: obj.GetName(), OptedOut: optedOut, optedIn: optedIn, Body: body}
}

// GetNamespace returns the object's namespace.
func (r *Record) GetNamespace() string { return r.Source.Namespace }

// GetName returns the object's name.
func (r *Record) GetName() string { return r.Object }

// OptsOut reports whether a source or a namespace has opted out of generated groups. A label counts too, since Helm can set only labels.
func OptsOut(obj metav1.Object) bool {
	return obj.GetAnnotations()[v1alpha1.AnnotationAutoGroup] == "false" || obj.GetLabels()[v1alpha1.AnnotationAutoGroup] == "false"
}

// Body is the content of a record. An *Inventory is a Body that needs no other record.
type Body interface {
	// Resolve returns the inventory of a source whose newest record this is. It may read other records.
	Resolve(History, Reader) (*Inventory, error)
	// Consent says which other namespaces may see the source.
	Consent() member.Consent
}

// LeftoverQuery finds objects by the labels and annotations that a tool puts on what it applies.
type LeftoverQuery struct {
	// Kind is the one kind to search, or zero for all.
	Kind     schema.GroupKind
	Selector labels.Set
	// Matches reports whether a selected object should have been deleted with its source.
	Matches func(metav1.Object) bool
}
