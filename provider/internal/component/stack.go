package component

import (
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
)

// This file has what a NodeNetwork knows of the others in its stack. One process of the plugin constructs them all.

// peersIn returns the networks that are in one cluster.
func (s *server) peersIn(client *cluster.Client) *peers.Peers {
	known, _ := s.peers.LoadOrStore(client.Server(), &peers.Peers{})
	return known.(*peers.Peers)
}

// unfinishedDependencies names the networks that this one depends on, and that have work left. Pulumi constructs those first, and
// names each by its own URN or by its Rollout's.
func (n *nodeNetwork) unfinishedDependencies() []string {
	names := sets.New[string]()
	for _, urn := range n.request.GetDependencies() {
		if known, found := n.server.networks.Load(networkKey(resource.URN(urn))); found && !known.(*nodeNetwork).finished.Load() {
			names.Insert(known.(*nodeNetwork).settings.Name)
		}
	}
	return sets.List(names)
}
