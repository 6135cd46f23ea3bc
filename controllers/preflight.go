package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/groups"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/informer"
)

const preflightTimeout = 15 * time.Second

// Preflight reports what would keep the controllers from ever starting, with the fix.
func Preflight(ctx context.Context, config *rest.Config, options Options) error {
	clients, err := informer.NewClients(config)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	for _, namespace := range options.selection().Scopes() {
		var reply apierrors.APIStatus
		switch err := groups.NewClient(clients).Probe(ctx, namespace); {
		case apierrors.IsNotFound(err):
			return errors.New("the ResourceGroup CRD is not installed; run `kubectl apply -k config/crd`")
		case apierrors.IsForbidden(err):
			return fmt.Errorf("%w; grant the rights in config/rbac, or set --watch-namespaces", err)
		case apierrors.IsUnauthorized(err):
			return fmt.Errorf("the API server at %s refused the credentials; check --kubeconfig", config.Host)
		case err != nil && !errors.As(err, &reply):
			return fmt.Errorf("cannot reach the API server; check --kubeconfig: %w", err)
		}
		if err := checkAutoGroupRights(ctx, config, options.AutoGroups, namespace); err != nil {
			return err
		}
	}
	return nil
}

func checkAutoGroupRights(ctx context.Context, config *rest.Config, tools []string, namespace string) error {
	if len(tools) == 0 {
		return nil
	}
	var needed []authorizationv1.ResourceAttributes
	for _, verb := range []string{"create", "update", "delete"} {
		needed = append(needed, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: v1alpha1.Group, Resource: v1alpha1.Resource})
	}
	if slices.Contains(tools, autogroup.Helm) {
		needed = append(needed, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "secrets"})
	}
	reviews, err := authorizationclient.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("creating a client for access reviews: %w", err)
	}
	for _, right := range needed {
		question := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		// A server that cannot tell now is no reason not to start.
		if answer, err := reviews.SelfSubjectAccessReviews().Create(ctx, question, metav1.CreateOptions{}); err == nil && !answer.Status.Allowed {
			return fmt.Errorf("--auto-groups needs the right to %s %s in %s; install config/auto-groups", right.Verb, right.Resource, cmp.Or(namespace, "all namespaces"))
		}
	}
	return nil
}
