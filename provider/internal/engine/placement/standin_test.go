package placement

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

func TestAStandInAsksOnlyForAHostThatItsNodeCouldHave(t *testing.T) {
	for name, test := range map[string]struct {
		world *world
		zones []string
	}{
		"nothing confines it":        {hostsIn("a", "b").running("n", 1).all(Restart), []string{"a", "b", "c"}},
		"its volume has a zone":      {hostsIn("a", "b").running("n", 1).volume("n", zone, "a").all(Restart), []string{"a"}},
		"every host is in that zone": {hostsIn("a", "a").running("n", 1).volume("n", zone, "a").all(Restart), []string{"a"}},
		"another zone is full":       {hostsIn("a", "b").running("n", 1).running("m", 2).all(Restart, zonesRequired()), []string{"a", "c"}},
	} {
		standIn := &corev1.Pod{Spec: corev1.PodSpec{Affinity: StandInAffinity(test.world.Cluster, test.world.nodes, 0)}}
		var accepted []string
		for _, added := range hostsIn("a", "b", "c").Hosts {
			if matches, _ := nodeaffinity.GetRequiredNodeAffinity(standIn).Match(added); matches {
				accepted = append(accepted, added.Labels[zone])
			}
		}
		assert.Equal(t, test.zones, accepted, name)
	}
}
