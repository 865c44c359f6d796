package preflight

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// Read reads the network. Pulumi does not wait for a StatefulSet's pods when it deletes one, and an update that came
// too soon after would be deleted with it. So an update first waits for such a StatefulSet to go.
func Read(ctx context.Context, client *cluster.Client, network settings.Network, preview bool) (live cluster.Network, err error) {
	deadline := time.Now().Add(network.Rollout.Timeout)
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		view, err := client.ReadNetwork(ctx, network.Namespace.AsString(), network.Name)
		if err != nil {
			return false, err
		}
		live = view.Now()
		return preview || len(beingDeleted(network, live)) == 0 || time.Now().After(deadline), nil
	})
	return live, err
}

func beingDeleted(network settings.Network, live cluster.Network) (names []string) {
	for _, instance := range network.Instances {
		if set := live.Sets[instance.StatefulSet]; set != nil && set.DeletionTimestamp != nil {
			names = append(names, set.Name)
		}
	}
	return names
}

func (c *check) checkDeletions() {
	names := beingDeleted(c.Network, c.Live)
	if len(names) == 0 {
		return
	}
	text := fmt.Sprintf("StatefulSet %s is still being deleted", rollout.List(names))
	if c.Preview {
		c.Warnings = append(c.Warnings, text+". The update waits until it has gone.")
	} else {
		c.Refusals = append(c.Refusals, text+", after rollout.timeoutSeconds. Look for a pod stuck Terminating or a finalizer, and run this again once it has gone.")
	}
}
