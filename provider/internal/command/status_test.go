package command

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

// outage is a settled network whose watch is broken for a while, and which is watched for two minutes.
type outage struct {
	cluster.Clock
	cluster.API
	elapsed, from, until time.Duration
	stop                 context.CancelFunc
}

func (o *outage) Now() time.Time { return networktest.Noon.Add(o.elapsed) }

func (o *outage) Sleep(context.Context, time.Time, cluster.Alarm) {
	if o.elapsed += time.Second; o.elapsed > 2*time.Minute {
		o.stop()
	}
}

func (o *outage) FollowNetwork(context.Context, string, string, func()) (cluster.View[network.Snapshot], error) {
	return func() (live network.Snapshot, err error) {
		if o.from <= o.elapsed && o.elapsed < o.until {
			err = errors.New("the watch has ended")
		}
		return networktest.Live("new"), err
	}, nil
}

func (o *outage) NetworkServices(context.Context, string, string) (map[string]*corev1.Service, error) {
	return nil, nil
}

func (o *outage) Budgets(context.Context, string) (map[string]*policyv1.PodDisruptionBudget, error) {
	return map[string]*policyv1.PodDisruptionBudget{"net": {}}, nil
}

func TestAWatchTellsOfAnOutageAndNotOfARenewal(t *testing.T) {
	for broken, tables := range map[time.Duration]int{2 * time.Second: 1, time.Minute: 3} {
		ctx, stop := context.WithCancel(t.Context())
		o := &outage{from: 10 * time.Second, until: 10*time.Second + broken, stop: stop}
		var screen strings.Builder

		settled, err := (&statusQuery{network: "net", watch: true, cluster: o, clock: o, hostsByName: func() (map[string]*corev1.Node, error) { return nil, nil }}).run(ctx, &screen)

		require.NoError(t, err)
		assert.True(t, settled)
		assert.Equal(t, tables, strings.Count(screen.String(), "NODE"), screen.String())
		assert.Equal(t, tables > 1, strings.Contains(screen.String(), "may be out of date: the watch has ended"))
	}
}
