package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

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
	}
	return nil
}
