package lookup

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/scheduling"
)

// Key looks up objects among those of one feed and namespace.
type Key string

const (
	// All finds every object of the kinds that are few, such as Nodes, classes and Services. Of volumes it finds those that are not bound.
	All Key = "all"
	// Unread finds the objects of NewUnread.
	Unread Key = "unread"
	// OwnerKinds finds one stub for each kind of owner. A stub has only its Owner's kind.
	OwnerKinds Key = "kinds of owners"
)

// ByName finds an object by its name.
func ByName(name string) Key { return Key("name " + name) }

// ByOwner finds what an object owns, and the Events about it.
func ByOwner(uid types.UID) Key { return Key("owner " + uid) }

// ByLabel finds the live Pods with a label, which is written "key=value".
func ByLabel(pair string) Key { return Key("label " + pair) }

// ByHostPort finds the Pods that hold a port.
func ByHostPort(port scheduling.HostPort) Key { return Key("port " + port.String()) }

// ByClaim finds the Pods that hold a claim.
func ByClaim(name string) Key { return Key("claim " + name) }

// ByWebhook finds the configurations that have a webhook.
func ByWebhook(name string) Key { return Key("webhook " + name) }

// ByService finds those EndpointSlices of a Service that have a ready endpoint.
func ByService(name string) Key { return Key("service " + name) }

// ByID finds the holders of an id.
func ByID(id string) Key { return Key("id " + id) }

// AboutJob finds the Events about a Job, which may be gone.
func AboutJob(name string) Key { return Key("Job " + name) }

// AboutPod finds the Events about a Pod, which may be gone.
func AboutPod(name string) Key { return Key("Pod " + name) }

// AboutPodsOf finds the Events about the Pods of a ReplicaSet or a StatefulSet, which may be gone.
func AboutPodsOf(name string) Key { return AboutPod(name + "-") }

// Name returns the name that a key of ByName finds.
func (k Key) Name() string { return strings.TrimPrefix(string(k), string(ByName(""))) }

// FollowsOwner reports whether a key leads from an object that has been found to what it owns. A search can have a UID
// only from the object itself, and the name of a Pod that is gone only from its owner.
func (k Key) FollowsOwner() bool {
	return k == OwnerKinds || strings.HasPrefix(string(k), string(ByOwner(""))) || strings.HasPrefix(string(k), string(AboutPod("")))
}
