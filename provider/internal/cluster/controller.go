package cluster

import (
	"context"
	"errors"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"
)

// The service account under which the StatefulSet controller creates pods.
const controllerNamespace, controllerAccount = "kube-system", "statefulset-controller"

// impersonation is whether the account may act as the StatefulSet controller, once that has been asked.
type impersonation struct {
	sync.Mutex
	asked  bool
	client *Client
}

// asController returns a client for dry runs in the controller's name, or nil. A policy may exempt whoever deploys, and not the controller.
func (c *Client) asController(ctx context.Context) *Client {
	known := c.controller
	known.Lock()
	defer known.Unlock()
	if known.asked || c.config.Impersonate.UserName != "" {
		return known.client
	}
	err := c.mayDo(ctx, authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: "serviceaccounts", Namespace: controllerNamespace, Name: controllerAccount})
	if known.asked = err == nil || errors.Is(err, ErrNoRight); err == nil {
		config := rest.CopyConfig(c.config)
		config.Impersonate.UserName = "system:serviceaccount:" + controllerNamespace + ":" + controllerAccount
		known.client, _ = clientFor(config) // The same settings have made a client before.
	}
	return known.client
}
