package wiring

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Need is an object, or a key of one, that a Pod uses.
type Need struct {
	Kind, Name, Key string
	// Container is set if that container reads the object into its environment, and Volume if the object is mounted.
	Container, Volume string
	// Optional is whether the Pod starts without it.
	Optional bool
	// IsSubPath is whether a part of its volume is mounted by itself. The kubelet never updates such a mount.
	IsSubPath bool
}

func (n Need) String() string { return n.Kind + " " + n.Name }

// IsPullSecret reports whether the kubelet needs it to pull an image.
func (n Need) IsPullSecret() bool { return n.Kind == SecretKind && n.Container == "" && n.Volume == "" }

type needs []Need

// add adds an object once for each of its keys, unless Kubernetes itself puts it in every namespace.
func (all *needs) add(need Need, optional *bool, keys ...corev1.KeyToPath) {
	isProvided := need.Name == "kube-root-ca.crt" || need.Name == "openshift-service-ca.crt"
	if need.Name == "" || isProvided {
		return
	}
	need.Optional = optional != nil && *optional
	if len(keys) == 0 {
		*all = append(*all, need)
	}
	for _, item := range keys {
		need.Key = item.Key
		*all = append(*all, need)
	}
}

// NeedsOf reads a Pod, or with no name a template.
func NeedsOf(spec *corev1.PodSpec, podName string) []Need {
	var all needs
	if account := cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount); account != "default" {
		all.add(Need{Kind: ServiceAccountKind, Name: account}, nil)
	}
	for _, secret := range spec.ImagePullSecrets {
		all.add(Need{Kind: SecretKind, Name: secret.Name}, new(true)) // The kubelet pulls without one that is missing.
	}
	mounted, inPart := sets.New[string](), sets.New[string]()
	for c := range Containers(spec) {
		all.addEnvironment(c)
		for _, mount := range c.VolumeMounts {
			mounted.Insert(mount.Name)
			if mount.SubPath != "" || mount.SubPathExpr != "" {
				inPart.Insert(mount.Name)
			}
		}
		for _, device := range c.VolumeDevices {
			mounted.Insert(device.Name)
		}
	}
	createsSecrets := false
	for _, volume := range spec.Volumes {
		all.addVolume(volume, podName)
		if volume.CSI != nil && volume.CSI.Driver == "secrets-store.csi.k8s.io" {
			createsSecrets = true
		}
	}
	for i, need := range all {
		isUnused := need.Volume != "" && !mounted.Has(need.Volume)
		comesWithThePod := createsSecrets && need.Kind == SecretKind
		all[i].Optional = need.Optional || isUnused || comesWithThePod
		all[i].IsSubPath = need.Kind != ClaimKind && inPart.Has(need.Volume)
	}
	return slices.Compact(all)
}

func (all *needs) addEnvironment(c *corev1.Container) {
	for _, from := range c.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			all.add(Need{Kind: ConfigMapKind, Name: ref.Name, Container: c.Name}, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			all.add(Need{Kind: SecretKind, Name: ref.Name, Container: c.Name}, ref.Optional)
		}
	}
	for _, env := range c.Env {
		from := cmp.Or(env.ValueFrom, &corev1.EnvVarSource{})
		if ref := from.ConfigMapKeyRef; ref != nil {
			all.add(Need{Kind: ConfigMapKind, Name: ref.Name, Key: ref.Key, Container: c.Name}, ref.Optional)
		} else if ref := from.SecretKeyRef; ref != nil {
			all.add(Need{Kind: SecretKind, Name: ref.Name, Key: ref.Key, Container: c.Name}, ref.Optional)
		}
	}
}

func (all *needs) addVolume(volume corev1.Volume, podName string) {
	of := func(kind, name string) Need { return Need{Kind: kind, Name: name, Volume: volume.Name} }
	switch {
	case volume.ConfigMap != nil:
		all.add(of(ConfigMapKind, volume.ConfigMap.Name), volume.ConfigMap.Optional, volume.ConfigMap.Items...)
	case volume.Secret != nil:
		all.add(of(SecretKind, volume.Secret.SecretName), volume.Secret.Optional, volume.Secret.Items...)
	case volume.PersistentVolumeClaim != nil:
		all.add(of(ClaimKind, volume.PersistentVolumeClaim.ClaimName), nil)
	case volume.Ephemeral != nil && podName != "":
		all.add(of(ClaimKind, podName+"-"+volume.Name), nil)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if ref := source.ConfigMap; ref != nil {
				all.add(of(ConfigMapKind, ref.Name), ref.Optional, ref.Items...)
			} else if ref := source.Secret; ref != nil {
				all.add(of(SecretKind, ref.Name), ref.Optional, ref.Items...)
			}
		}
	}
}
