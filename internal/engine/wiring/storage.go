package wiring

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/limits"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// WaitForFirstConsumer is a class's binding mode, and the reason of the Events about a claim that waits because of it.
const WaitForFirstConsumer = "WaitForFirstConsumer"

// StorageClass is the reduced form of one.
type StorageClass struct {
	Provisioner                 string
	IsDefault, WaitsForConsumer bool
}

// StorageClassOf reads a StorageClass.
func StorageClassOf(class fields.Map) *StorageClass {
	annotations := class.Child("metadata").Child("annotations")
	return &StorageClass{
		Provisioner:      class.Text("provisioner"),
		WaitsForConsumer: class.Text("volumeBindingMode") == WaitForFirstConsumer,
		IsDefault: annotations.Text("storageclass.kubernetes.io/is-default-class") == "true" ||
			annotations.Text("storageclass.beta.kubernetes.io/is-default-class") == "true",
	}
}

// Storage is what a claim and a volume must agree on.
type Storage struct {
	Class       string
	Size        resource.Quantity
	AccessModes []corev1.PersistentVolumeAccessMode
	VolumeMode  corev1.PersistentVolumeMode
}

func (s Storage) String() string { return text.Join(", ", s.class(), s.Size.String(), s.modes()) }
func (s Storage) class() string  { return "class " + cmp.Or(s.Class, `""`) }
func (s Storage) modes() string  { return strings.Trim(fmt.Sprint(s.AccessModes), "[]") }

// Claim is the reduced form of a PersistentVolumeClaim.
type Claim struct {
	Storage
	types.NamespacedName
	UID     types.UID
	Created time.Time
	// Volume is the one that it names or is bound to.
	Volume   string
	Selector *metav1.LabelSelector
	// WantsDefault is whether it has no class, not even the empty one. HasNode is whether a Pod has been scheduled for it.
	IsBound, WantsDefault, HasNode bool
	// TooSmall is its volume's size, if that is less than it asks for and no resize is under way.
	TooSmall string
	// Finalizers is set once it has been deleted.
	Finalizers []string
}

func claimOf(obj *unstructured.Unstructured) Wiring {
	var spec corev1.PersistentVolumeClaimSpec
	written, status := fields.SpecAndStatus(obj.Object)
	if !decode(written, &spec) {
		return nil
	}
	annotations := obj.GetAnnotations()
	class := cmp.Or(annotations[corev1.BetaStorageClassAnnotation], written.Text("storageClassName"))
	claim := &Claim{
		Storage:        Storage{class, *spec.Resources.Requests.Storage(), spec.AccessModes, volumeMode(spec.VolumeMode)},
		NamespacedName: types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()},
		UID:            obj.GetUID(), Created: obj.GetCreationTimestamp().Time,
		Volume: spec.VolumeName, Selector: spec.Selector,
		IsBound:      status.Text("phase") == string(corev1.ClaimBound),
		WantsDefault: class == "" && spec.StorageClassName == nil,
		HasNode:      annotations["volume.kubernetes.io/selected-node"] != "",
	}
	if ResizeIsDue(written, status) {
		claim.TooSmall = status.Child("capacity").Text("storage")
	}
	if obj.GetDeletionTimestamp() != nil {
		claim.Finalizers = obj.GetFinalizers()
	}
	return claim
}

func volumeMode(mode *corev1.PersistentVolumeMode) corev1.PersistentVolumeMode {
	return *cmp.Or(mode, new(corev1.PersistentVolumeFilesystem))
}

// ResizeIsDue reports whether a claim asks for more than it has, with no resize under way.
func ResizeIsDue(spec, status fields.Map) bool {
	asked, askedErr := limits.ParseQuantity(spec.Child("resources").Child("requests").Text("storage"))
	has, hasErr := limits.ParseQuantity(status.Child("capacity").Text("storage"))
	if askedErr != nil || hasErr != nil || asked.Cmp(has) <= 0 {
		return false
	}
	progress := status.Child("allocatedResourceStatuses").Text("storage")
	isUnderWay := status.Condition("Resizing").IsTrue() || status.Condition("FileSystemResizePending").IsTrue() || progress != ""
	return !isUnderWay || strings.HasSuffix(progress, "Infeasible")
}

// Volume is the reduced form of a PersistentVolume.
type Volume struct {
	Storage
	// Claim is the one that it is bound to or reserved for. It may be another tenant's, and so is never shown.
	Claim types.NamespacedName
	// Nodes describes its node affinity.
	Nodes      string
	labels     map[string]string
	isReleased bool
}

// VolumeOf reads a PersistentVolume.
func VolumeOf(obj *corev1.PersistentVolume) *Volume {
	spec := obj.Spec
	class := cmp.Or(obj.Annotations[corev1.BetaStorageClassAnnotation], spec.StorageClassName)
	v := &Volume{Storage: Storage{class, *spec.Capacity.Storage(), spec.AccessModes, volumeMode(spec.VolumeMode)}}
	v.isReleased = obj.Status.Phase == corev1.VolumeReleased
	if obj.Status.Phase != corev1.VolumeBound {
		v.labels = obj.Labels
	}
	if spec.ClaimRef != nil {
		v.Claim = types.NamespacedName{Namespace: spec.ClaimRef.Namespace, Name: spec.ClaimRef.Name}
	}
	if spec.NodeAffinity != nil && spec.NodeAffinity.Required != nil {
		v.Nodes = scheduling.DescribeSelector(spec.NodeAffinity.Required)
	}
	return v
}

// Differences says how a volume falls short of a claim.
func (v *Volume) Differences(c *Claim) (differences []string) {
	differs := func(has, asked string) { differences = append(differences, "has "+has+", not "+asked) }
	has, asked := v.Storage, c.Storage // A quantity's methods write to it.
	if has.Class != asked.Class {
		differs(has.class(), cmp.Or(asked.Class, `""`))
	}
	if has.Size.Cmp(asked.Size) < 0 {
		differs(has.Size.String(), asked.Size.String())
	}
	if !sets.New(has.AccessModes...).HasAll(asked.AccessModes...) {
		differs(has.modes(), asked.modes())
	}
	if has.VolumeMode != asked.VolumeMode {
		differs("the volume mode "+string(has.VolumeMode), string(asked.VolumeMode))
	}
	selector, err := metav1.LabelSelectorAsSelector(c.Selector)
	selects := c.Selector != nil && c.Volume == "" && err == nil
	if selects && !selector.Matches(labels.Set(v.labels)) {
		differs(cmp.Or(text.List(LabelPairs(v.labels), 3), "no labels"), selector.String())
	}
	if v.isReleased {
		return append(differences, "is Released, and cannot be bound until its claimRef is removed")
	}
	if v.Claim.Name != "" && v.Claim != c.NamespacedName {
		return append(differences, "belongs to another claim")
	}
	return differences
}
