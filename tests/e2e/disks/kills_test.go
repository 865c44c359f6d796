package disks_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const (
	onService = `PATCH .*/services/net-nodes$`
	deleteSet = `DELETE .*/statefulsets/net-a$`
	createSet = `POST .*/statefulsets$`
)

// These are the plugin's writes, in order.
var (
	recreation  = []string{onService, `POST .*/secrets$`, deleteSet, createSet, `PATCH .*/statefulsets/net-a$`, `DELETE .*/secrets/`, onService}
	replacement = []string{`PATCH .*/persistentvolumes/`, onService, `POST .*/eviction$`, `DELETE .*/persistentvolumeclaims/`}
)

func twoNodes(volumes ...string) stack.Inputs {
	return withVolumes(volumes...).With(`{instances: {b: null, c: null}, replicas: 2}`)
}

func startAmbush(t *testing.T) (*cluster.Cluster, *stack.Ambush) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	return c, stack.NewAmbush(t, c)
}

func TestAKillAfterEachStepOfAReplacementLosesNothing(t *testing.T) {
	c, s := startAmbush(t)
	s.Up(stack.Net(twoNodes("data")))
	other, watch := c.Claims()[1], c.Watch(nodes)
	for i := range replacement {
		old := c.Claims()[0]
		edit := stack.Net(twoNodes("data").Set("replaceClaims", c.Entries(old.Name)))
		s.UpKilledAfter(edit, replacement[:i+1]...)
		s.Up(edit)
		assertReplaced(t, c, old)
		assert.True(t, cluster.IsReady(c.Pod("net-a-0")))
	}
	assert.Equal(t, []string{"net-a-0"}, restarted(watch))
	assertUntouched(t, c, other)
}

func TestAKillAfterEachStepOfARecreationLeavesThePodsRunning(t *testing.T) {
	c, s := startAmbush(t)
	s.Up(stack.Net(twoNodes("data")))
	data, watch := c.Claims(), c.Watch(nodes)
	restarts := 0
	for i := range recreation {
		if !process.InSample(i, 3) {
			continue
		}
		// A volume is added before the provider's step, and removed after it.
		volumes := []string{"data", "logs"}[:2-i%2]
		edit := stack.Net(twoNodes(volumes...))
		s.UpKilledAfter(edit, recreation[:i+1]...)
		assert.Len(t, watch.Restarts(), restarts)
		s.Preview(edit)
		s.Up(edit)
		restarts += 2
		assert.Len(t, watch.Restarts(), restarts)
		assert.Len(t, claimsOf(c.Pod("net-a-1")), len(volumes))
		assert.Empty(t, c.Kubectl("get", "secrets", "--output=name"))
	}
	s.ExpectNoChanges(stack.Net(twoNodes("data", "logs")))
	assert.Equal(t, 1, watch.MostDown())
	assertUntouched(t, c, data...)
}

func TestAStatefulSetThatAKillHasLeftOutComesBackWhateverFollows(t *testing.T) {
	c, s := startAmbush(t)
	scaled := func(volumes ...string) stack.Inputs {
		return twoNodes(volumes...).With(`externallyManaged: [spec.replicas]`)
	}
	s.Up(stack.Net(scaled("data")))
	c.Kubectl("scale", "statefulset/net-a", "--replicas=3")
	c.AwaitReady(nodes, 3)
	watch, forget := c.Watch(nodes), s.Remember()

	for _, writes := range [][]string{{deleteSet}, {deleteSet, createSet}} {
		s.UpKilledAfter(stack.Net(scaled("data", "logs")), writes...)
		forget()
		s.Up(stack.Net(scaled("data")))
		assert.Len(t, c.StatefulSet("net-a").Spec.VolumeClaimTemplates, 1)
		assert.Empty(t, watch.Restarts(), "after a revert")
	}

	// The spare copy that a kill leaves fills the quota, and makes way for the next. Coming back from a copy takes no room at all.
	allowSecrets(c, 1)
	s.UpKilledAfter(stack.Net(scaled("data", "logs")), `POST .*/secrets$`)
	s.UpKilledAfter(stack.Net(scaled("data", "logs")), deleteSet)
	allowSecrets(c, 0)
	c.Await("the StatefulSet to go", func() bool { return c.Kubectl("get", "statefulsets", "--output=name") == "" })
	s.Up(stack.Net(scaled("data", "logs")), "--refresh")
	assert.Equal(t, []string{"net-a-0", "net-a-1", "net-a-2"}, slices.Sorted(slices.Values(watch.Restarts())))
	c.AwaitReady(nodes, 3)
	s.ExpectNoChanges(stack.Net(scaled("data", "logs")))
}
