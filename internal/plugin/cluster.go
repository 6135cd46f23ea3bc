package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

const requestTimeout = 30 * time.Second

// cluster reads from the API server. Watches only say when to read again, so
// that nothing is ever decided on a cache.
type cluster struct {
	clients   *informer.Clients
	namespace string
	// changed is signalled when something that is followed may have changed.
	changed  chan struct{}
	followed sets.Set[followed]
}

// followed is some objects of one resource. Empty fields stand for all.
type followed struct {
	resource                schema.GroupVersionResource
	namespace, name, labels string
}

func (a *app) connect() (*cluster, error) {
	config, err := a.kube.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	c := &cluster{changed: make(chan struct{}, 1), followed: sets.New[followed]()}
	if c.namespace, _, err = a.kube.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, fmt.Errorf("cannot use the kubeconfig: %w", err)
	}
	c.clients, err = informer.NewClients(config)
	return c, err
}

func (c *cluster) group(ctx context.Context, key types.NamespacedName) (*v1alpha1.ResourceGroup, error) {
	group := &v1alpha1.ResourceGroup{}
	err := c.clients.Groups.Get().Namespace(key.Namespace).Resource(v1alpha1.Resource).Name(key.Name).Timeout(requestTimeout).Do(ctx).Into(group)
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("no ResourceGroup %q in namespace %s: %w", key.Name, key.Namespace, err)
	}
	return group, err
}

func (c *cluster) groups(ctx context.Context, namespace, selector string) ([]v1alpha1.ResourceGroup, error) {
	var list v1alpha1.ResourceGroupList
	err := c.clients.Groups.Get().Namespace(namespace).Resource(v1alpha1.Resource).Param("labelSelector", selector).Timeout(requestTimeout).Do(ctx).Into(&list)
	if apierrors.IsNotFound(err) {
		err = errors.New("this cluster has no ResourceGroup CRD; install the operator first")
	}
	return list.Items, err
}

// follow has changed signalled from now until ctx ends. The first listing signals
// too, which covers what happened before the watch began.
func (c *cluster) follow(ctx context.Context, f followed) {
	if c.followed.Has(f) {
		return
	}
	c.followed.Insert(f)
	signal := func() {
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
	source := c.clients.Source(f.resource, f.namespace, false).Where(f.name, f.labels)
	go (&informer.Informer[*metav1.ObjectMeta]{}).Run(ctx, informer.Config[*metav1.ObjectMeta]{
		Source: source, Shrink: informer.Identity, Handler: informer.OnChange(signal), OnState: signal,
		// Someone who may get but not watch is served at the pace of the retries.
		OnError: func(error) { signal() },
	})
}

// isLasting tells an error that waiting will not mend from a dropped connection.
func isLasting(err error) bool {
	return apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsBadRequest(err)
}

// completeGroups offers the names of the groups in the namespace.
func (a *app) completeGroups(cmd *cobra.Command, given []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names []string
	if c, err := a.connect(); err == nil {
		all, _ := c.groups(cmd.Context(), c.namespace, "") // A shell has no place for the error.
		for _, group := range all {
			if strings.HasPrefix(group.Name, prefix) && !slices.Contains(given, group.Name) {
				names = append(names, group.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// groupName takes a name as kubectl would, also with "rg/" before it.
func groupName(arg string) (string, error) {
	if kind, name, found := strings.Cut(arg, "/"); found && (kind == "rg" || strings.HasPrefix(strings.ToLower(kind), "resourcegroup")) {
		arg = name
	}
	return arg, validGroup("", arg)
}
