// Package groupclient reads and writes ResourceGroups, and sends their Events.
package groupclient

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/watch/informer"
)

const (
	// FieldManager is the field manager of a status, and the reporter of an Event.
	FieldManager = "resourcegroup-operator"
	writeTimeout = 30 * time.Second
)

// Client reads and writes groups.
type Client struct {
	rest rest.Interface
}

// NewClient returns a Client on the shared connection.
func NewClient(clients *informer.Clients) *Client { return &Client{rest: clients.Groups} }

// Source yields the groups of a namespace, or of all for "".
func (c *Client) Source(namespace string) informer.Source {
	return informer.Typed(c.rest, v1alpha1.Resource, namespace, fields.Everything())
}

// Probe returns the error that listing a namespace's groups would give.
func (c *Client) Probe(ctx context.Context, namespace string) error {
	_, err := c.Source(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	return err
}

// Get reads a group through its status subresource, which returns the full object.
func (c *Client) Get(ctx context.Context, key types.NamespacedName) (*v1alpha1.ResourceGroup, error) {
	group := &v1alpha1.ResourceGroup{}
	return group, c.rest.Get().Namespace(key.Namespace).Resource(v1alpha1.Resource).Name(key.Name).SubResource("status").
		Timeout(informer.MaxStaleness).Do(ctx).Into(group)
}

// WriteStatus replaces a group's status, unless the group has changed since it was read, and returns the new resource
// version. The spec is neither sent nor read back: the status subresource ignores it. The metadata is sent, because
// field managers lose ownership of any that is left out, and then cannot remove it.
func (c *Client) WriteStatus(ctx context.Context, group *v1alpha1.ResourceGroup, status v1alpha1.ResourceGroupStatus) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	result := c.rest.Put().
		Namespace(group.Namespace).Resource(v1alpha1.Resource).Name(group.Name).SubResource("status").
		Param("fieldManager", FieldManager).
		Param("fieldValidation", metav1.FieldValidationIgnore).
		SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json").
		Body(&v1alpha1.ResourceGroup{ObjectMeta: group.ObjectMeta, Status: status}).
		Do(ctx)
	if err := result.Error(); err != nil {
		return "", fmt.Errorf("writing the status: %w", err)
	}
	body, _ := result.Raw()
	var written metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &written); err != nil {
		return "", fmt.Errorf("reading the reply to a status write: %w", err)
	}
	return written.ResourceVersion, nil
}

// IsTooLarge reports whether a write failed for its size. The API server says
// so with a status code, while etcd's and gRPC's limits come through as text.
func IsTooLarge(err error) bool {
	if err == nil {
		return false
	}
	return apierrors.IsRequestEntityTooLargeError(err) ||
		strings.Contains(err.Error(), "request is too large") || strings.Contains(err.Error(), "larger than max")
}
