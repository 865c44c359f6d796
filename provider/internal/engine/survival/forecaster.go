package survival

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// forecaster holds a group against the cluster.
type forecaster struct {
	Standing
	live   network.Snapshot
	hosts  network.Hosts
	nodes  []placement.Node
	losses *placement.Losses
	onHost map[string][]network.Member
	// unknownTemplates names the nodes whose next pods come from a revision that could not be read.
	unknownTemplates sets.Set[string]
	// inOrder has, by ordinal, the nodes of each StatefulSet whose controller makes a pod only once those below are Ready.
	inOrder map[string][]network.Member
}

func newForecaster(group Group, hosts network.Hosts) *forecaster {
	f := &forecaster{live: group.Live, hosts: hosts, onHost: map[string][]network.Member{}, unknownTemplates: sets.New[string](), inOrder: map[string][]network.Member{}}
	for _, name := range slices.Sorted(maps.Keys(f.live.Sets)) {
		f.addNodesOf(f.live.Sets[name])
	}
	f.Need = cmp.Or(group.Need, Majority(len(f.Members)))
	f.losses = placement.NewLosses(hosts.Around(f.live), f.nodes)
	return f
}

func (f *forecaster) addNodesOf(set *appsv1.StatefulSet) {
	first, earlier := int(ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start), set
	if network.PartitionOf(set) > 0 && set.Status.CurrentRevision != set.Status.UpdateRevision {
		earlier = f.live.Revisions.AsOf(set, set.Status.CurrentRevision)
	}
	for index := range int(*set.Spec.Replicas) {
		name := naming.NodeName(set.Name, first+index)
		member := network.Member{Name: name, Set: set, Ordinal: first + index, Pod: f.live.Pods[name]}
		if index < network.PartitionOf(set) {
			if member.Set = cmp.Or(earlier, set); earlier == nil {
				f.unknownTemplates.Insert(name)
			}
		}
		if member.Pod != nil && member.Revision() == member.Set.Status.UpdateRevision {
			member.Former = &member.Set.Spec.Template.Spec
		} else if template := f.live.Revisions.Template(member.Revision()); template != nil {
			member.Former = &template.Spec
		}
		if f.Members, f.nodes = append(f.Members, member), append(f.nodes, member.Wanted(placement.Keep)); member.Ready() {
			f.Ready++
		}
		if member.Present() {
			f.onHost[member.Host()] = append(f.onHost[member.Host()], member)
		}
		if set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement {
			f.inOrder[set.Name] = append(f.inOrder[set.Name], member)
		}
	}
}

func (f *forecaster) lose(name string, outage placement.Outage) Loss {
	loss := Loss{Name: name, Left: f.Ready}
	outcomes := map[string]placement.Outcome{}
	for _, outcome := range f.losses.Of(outage) {
		outcomes[outcome.Node] = outcome
	}
	for _, host := range outage.Hosts {
		for _, member := range f.onHost[host] {
			if loss.Nodes = append(loss.Nodes, f.returnOf(member, outcomes)); member.Ready() {
				loss.Left--
			}
		}
	}
	return loss
}

// returnOf adds to the forecast what keeps the controller from making a node's pod at all.
func (f *forecaster) returnOf(member network.Member, outcomes map[string]placement.Outcome) Node {
	node := Node{Member: member, Return: outcomes[member.Name]}
	if f.unknownTemplates.Has(member.Name) {
		node.Return = placement.Outcome{Verdict: placement.AtRisk, Cause: placement.Cause{Doubt: placement.Doubt{Kind: placement.TemplateUnknown}}}
	} else if fault := member.ClaimFault(f.live.Claims); fault != nil {
		node.Return = placement.Outcome{Verdict: placement.AtRisk, Cause: placement.Cause{Doubt: placement.Doubt{Kind: placement.ClaimGoing, Subject: fault.Claim}}}
	} else if path := member.HostPath(); path != "" && node.Return.Verdict == placement.Placed {
		node.Return = placement.Outcome{Verdict: placement.AtRisk, Cause: placement.Cause{Doubt: placement.Doubt{Kind: placement.HostPathStays, Subject: path}}}
	}
	for _, lower := range f.inOrder[member.Set.Name] {
		if lower.Ordinal >= member.Ordinal {
			break
		}
		verdict := outcomes[lower.Name].Verdict
		if !lower.Ready() {
			verdict = max(verdict, placement.AtRisk)
		}
		if verdict > node.Return.Verdict {
			node.Return, node.Behind = placement.Outcome{Verdict: verdict}, lower.Name
		}
	}
	return node
}
