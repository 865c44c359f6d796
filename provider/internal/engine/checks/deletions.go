package checks

import (
	"context"
	"fmt"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// askEvery paces the waits for something to go or to come.
const askEvery = time.Second

// Read reads the network. Pulumi does not wait for a StatefulSet's pods when it deletes one, and an update that came
// too soon after would be deleted with it. So an update first waits for such a StatefulSet to go.
func Read(ctx context.Context, api cluster.API, clock cluster.Clock, wanted network.Spec, preview bool) (network.Snapshot, error) {
	for deadline := clock.Now().Add(wanted.Timeout()); ; clock.Sleep(ctx, clock.Now().Add(askEvery), nil) {
		live, err := api.ReadNetwork(ctx, wanted.Namespace, wanted.Network)
		if err != nil {
			return live, err
		} else if preview || len(beingDeleted(wanted, live)) == 0 || clock.Now().After(deadline) {
			return withSpare(ctx, api, live)
		}
	}
}

func beingDeleted(wanted network.Spec, live network.Snapshot) (names []string) {
	for _, instance := range wanted.Sets {
		if set := live.Sets[instance.Name]; set != nil && set.DeletionTimestamp != nil {
			names = append(names, set.Name)
		}
	}
	return names
}

func (c *check) checkDeletions() {
	names := beingDeleted(c.Spec, c.Live)
	if len(names) == 0 {
		return
	}
	text := fmt.Sprintf("StatefulSet %s is still being deleted", report.List(names))
	if c.Preview {
		c.Warnings = append(c.Warnings, text+". The update waits until it has gone.")
	} else {
		c.Refusals = append(c.Refusals, text+", after rollout.timeoutSeconds. Look for a pod stuck Terminating or a finalizer, and run this again once it has gone.")
	}
}
