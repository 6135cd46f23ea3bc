package groupclient

import (
	"context"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
	recordutil "k8s.io/client-go/tools/record/util"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/health"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/pacing"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

const (
	// eventBacklog is how many Events may wait. Further Events are dropped.
	eventBacklog    = 4096
	eventsPerSecond = 50
	// maxInstance is the server's limit on reportingInstance.
	maxInstance = 128
)

// Recorder sends Events about groups, in order, and never holds up a status.
//
// client-go's recorder would merge Events that differ only in their note, keep
// each for minutes after its group has gone, and start a goroutine for each.
type Recorder struct {
	client   eventsclient.EventsGetter
	instance string
	backlog  chan *eventsv1.Event
}

// NewRecorder returns a Recorder that sends nothing until it is started.
func NewRecorder(config *rest.Config, clients *informer.Clients) (*Recorder, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = eventsPerSecond, 1
	client, err := eventsclient.NewForConfigAndClient(config, clients.HTTP)
	if err != nil {
		return nil, fmt.Errorf("creating a client for Events: %w", err)
	}
	host, _ := os.Hostname() // The host name is only informational.
	instance := text.Line(text.Join("-", FieldManager, host), maxInstance)
	return &Recorder{client: client, instance: instance, backlog: make(chan *eventsv1.Event, eventBacklog)}, nil
}

// Record queues an Event.
func (r *Recorder) Record(group *v1alpha1.ResourceGroup, event pacing.EventDecision) {
	meta := metav1.ObjectMeta{Namespace: group.Namespace, Name: recordutil.GenerateEventName(group.Name, time.Now().UnixNano())}
	severity := corev1.EventTypeNormal
	if event.Warning {
		severity = corev1.EventTypeWarning
	}
	if revision := event.About.Revision; revision != "" {
		metav1.SetMetaDataAnnotation(&meta, v1alpha1.AnnotationRevision, text.Line(revision, health.MaxMessage))
	}
	queued := &eventsv1.Event{
		ObjectMeta: meta,
		Regarding: corev1.ObjectReference{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: v1alpha1.Kind, Namespace: group.Namespace, Name: group.Name, UID: group.UID,
		},
		EventTime: metav1.NewMicroTime(event.At), ReportingController: FieldManager, ReportingInstance: r.instance,
		Action: "Reconcile", Type: severity, Reason: event.About.Reason, Note: event.About.Message,
	}
	select {
	case r.backlog <- queued:
	default:
	}
}

// Start sends Events until ctx ends. A failed Event is not retried, since the status has the same information.
func (r *Recorder) Start(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-r.backlog:
			limited, cancel := context.WithTimeout(ctx, writeTimeout)
			_, err := r.client.Events(event.Namespace).Create(limited, event, metav1.CreateOptions{})
			cancel()
			namespaceGone := apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
			if err != nil && !namespaceGone && ctx.Err() == nil {
				ctrllog.FromContext(ctx).Error(err, "Cannot send an Event", "namespace", event.Namespace, "name", event.Regarding.Name)
			}
		}
	}
}
