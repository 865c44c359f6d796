package checks

import (
	"context"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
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

func (c *check) checkDeletions() finding.List {
	if sets := beingDeleted(c.Spec, c.Live); len(sets) > 0 {
		return c.refusalUnless(true, finding.SetsBeingDeleted, facts{Sets: sets}) // An update has waited for them already.
	}
	return nil
}
