package convert

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

func (s *set) onDelete() bool {
	return s.typed.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
}

func (c *conversion) carryRollout() {
	byKubernetes := every(c.sets, func(s *set) bool { return s.ours() && !s.onDelete() })
	if byKubernetes {
		c.inputs = tree.Set(c.inputs, property.New(string(policy.Kubernetes)), "rollout", "strategy")
	}
	var minReady int32
	for _, s := range c.sets {
		minReady = max(minReady, s.typed.Spec.MinReadySeconds)
	}
	if minReady > 0 {
		c.inputs = tree.Set(c.inputs, tree.Int(int(minReady)), "rollout", "minReadySeconds")
	}

	for _, s := range c.sets {
		switch {
		case s.onDelete() && s.ours():
			c.warnings.add(subject{"network", c.network}, "its objects do not record rollout, placementCheck, rebalance or externallyManaged: copy those from its program")
		case s.onDelete():
			c.warnings.add(s.subject, "updateStrategy OnDelete left the restarts to you, and now pulumi up does them: set rollout.paused to go on by hand")
		case !byKubernetes:
			c.notes.add(s.subject, `updateStrategy RollingUpdate becomes OnDelete, and pulumi up restarts the nodes: to keep it, set rollout.strategy to "kubernetes" once any takeover is done`)
		}
		strategy := tree.Get(s.body, "spec", "updateStrategy")
		for _, successor := range [][2]string{{"partition", "rollout.only or rollout.paused"}, {"maxUnavailable", "the network's maxUnavailable"}} {
			if value := tree.Get(strategy, "rollingUpdate", successor[0]); !value.IsNull() {
				c.warnings.add(s.subject, "updateStrategy's %s %v is left out: use %s", successor[0], tree.Plain(value), successor[1])
				strategy = put(strategy, property.Value{}, "rollingUpdate", successor[0])
			}
		}
		c.noteLeftOver(s.subject, "spec.updateStrategy", without(strategy, "type"))
		if own := s.typed.Spec.MinReadySeconds; own != minReady || own > 0 && !byKubernetes {
			c.notes.add(s.subject, "minReadySeconds %d becomes rollout.minReadySeconds %d, which paces the restarts of the whole network", own, minReady)
		}
	}
}
