package rollout

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
)

// seesHosts says whether there is a current view of the hosts. The first call starts one, so that a run with
// nothing to restart never lists them.
func (r *run) seesHosts(ctx context.Context) bool {
	if r.hosts != nil {
		r.hostsErr = r.hosts.Err()
	} else if !apierrors.IsForbidden(r.hostsErr) {
		r.hostsErr = r.followHosts(ctx)
	}
	return r.hostsErr == nil
}

func (r *run) followHosts(ctx context.Context) error {
	hosts, err := r.Client.ReadHosts(ctx)
	if err != nil {
		return err
	}
	if err := hosts.Follow(ctx, func() {}); err != nil {
		if apierrors.IsForbidden(err) {
			r.warnOnce(NoForecast(err)) // The check before the update has already told of a refused list.
		}
		return err
	}
	r.hosts = hosts
	return nil
}

// hostsTrouble is the error to wait out when seesHosts is false. A missing right is none: the rollout goes on without.
func (r *run) hostsTrouble() error {
	if apierrors.IsForbidden(r.hostsErr) {
		return nil
	}
	return r.hostsErr
}

// forecast tells what becomes of one node under the given action, while the others stay as they are.
func (r *run) forecast(network cluster.Network, subject *node, action placement.Action) placement.Outcome {
	members := r.members()
	nodes, at := AsTheyStand(members), slices.Index(r.nodes, subject)
	nodes[at].Action = action
	return r.Spec.Others(network, members).Forecast(r.hosts.Around(network), nodes)[at]
}

func (r *run) members() []Member {
	members := make([]Member, len(r.nodes))
	for i, n := range r.nodes {
		members[i] = n.Member
		members[i].Admitted = r.admitted[n.Set.Status.UpdateRevision]
	}
	return members
}
