package disks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestVolumesGrowInPlace(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithStorage()
	s.Up(stack.Net(inputs))
	uids := c.UIDs()
	s.ExpectNoChanges(stack.Net(inputs.With(`storage: {data: {size: 1024Mi}}`)))

	c.Kubectl("patch", "pvc", "data-net-c-0", "-p", `{"spec":{"resources":{"requests":{"storage":"5Gi"}}}}`)
	c.MakeUnready("net-a-0")
	watch := c.Watch(nodes)
	inputs = inputs.With(`storage: {data: {size: 2Gi}}`)
	preview := s.Preview(stack.Net(inputs))
	stack.AssertSays(t, preview, `2 claims will grow`)
	assert.NotContains(t, preview, "replace")
	s.Up(stack.Net(inputs))
	assert.Equal(t, map[string]string{"data-net-a-0": "2Gi", "data-net-b-0": "2Gi", "data-net-c-0": "5Gi"}, claimSizes(c))
	assert.Equal(t, uids, c.UIDs())

	inputs = inputs.With(`{instances: {b: {replicas: 2}}, rollout: {waitForNewNodes: false}}`)
	s.Up(stack.Net(inputs))
	assert.Equal(t, "2Gi", claimSizes(c)["data-net-b-1"])

	s.Refresh()
	s.ExpectNoChanges(stack.Net(inputs))
	s.Up(stack.Net(inputs.With(`storage: {data: {dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: later}}}`)))
	assert.Nil(t, c.StatefulSet("net-a").Spec.VolumeClaimTemplates[0].Spec.DataSource)
	assert.Subset(t, c.UIDs(), uids)
	assert.Empty(t, watch.Restarts())
}

func TestWhatCannotBeDoneInPlaceIsRefusedAndLeavesNoTrace(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	c.AddNamespace("other", nil)
	inputs := stack.WithMounts(`{name: data, mountPath: /data}`).With(`{storage: {data: {size: 2Gi}}, instances: {
  b: {storage: {logs: {size: 1Gi}}}, d: {}, e: {}, fixed: {storage: {data: {storageClassName: %s}}}}}`, cluster.FixedClass)
	s.Up(stack.Net(inputs))

	// The new image shows that the rest of a refused edit is not applied either.
	edited := inputs.With(`image: "node:2"`)
	s.AssertRefused(c, stack.Net(edited.With(`instances: {
  a: {storage: {data: {size: 1Gi}}}, c: {storage: {data: {storageClassName: local}}},
  d: {storage: {data: {accessModes: [ReadWriteMany]}}}, e: {statefulSetName: renamed}}`)),
		`storage.data.size: .*smaller.*instance a`, `storage.data.storageClassName: `,
		`storage.data.accessModes: `, `instances.e.statefulSetName: `, `add an instance`, `replaceClaims: \["data-net-a-0@`)
	s.AssertRefused(c, stack.Net(edited.With(`{rollout: {strategy: kubernetes}, instances: {a: {storage: {more: {size: 1Gi}}}, b: {storage: null}}}`)),
		`storage.more: adds`, `storage.logs: removes`)
	s.AssertRefused(c, stack.Net(edited.With(`storage: {data: {size: 3Gi}}`)), `storage.data.size: the claims of net-fixed cannot grow`, `replaceClaims: \["data-net-fixed-0@`)
	s.AssertRefused(c, stack.Net(edited.With(`{network: other, namespace: other}`)), `network: .*"net" to "other"`, `namespace: .*"default" to "other"`)
	s.UpFails(stack.Net(edited.With(`network: other`)), "--continue-on-error")
	s.ExpectNoChanges(stack.Net(inputs))
}

func TestAFirstUpdateIntoAMissingNamespaceCanBeCorrected(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	s.UpFails(stack.Net(stack.WithStorage().With(`namespace: typo`)))
	s.Up(stack.Net(stack.WithStorage().With(`{namespace: default, storage: {data: {storageClassName: local}}}`)))
	c.AwaitReady(nodes, 3)
}

func TestClaimsOutliveTheirInstanceAndTheirStack(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.WithStorage()
	s.Up(stack.Net(inputs))
	claims := c.Claims()

	stack.AssertSays(t, s.Up(stack.Net(inputs.With(`instances: {c: null}`))), `left behind.*data-net-c-0`)
	c.AwaitReady(nodes, 2)

	c.AddSnapshot("nightly", cluster.ReadySnapshot)
	snapshot := `{storage: {data: {dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}}}}`
	s.Up(stack.Net(inputs.With(`instances: {d: %s}`, snapshot)))
	assert.Equal(t, "data-net-c-0", c.Pod("net-c-0").Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
	assert.Equal(t, "nightly", c.Claims()[3].Spec.DataSource.Name)

	stack.AssertSays(t, s.Destroy(), `left behind.*data-net-a-0`)
	c.AwaitReady(nodes, 0)
	for i, claim := range c.Claims()[:3] {
		assert.Equal(t, claims[i].UID, claim.UID)
		assert.Nil(t, claim.DeletionTimestamp)
	}
}

func TestAnUpdateRightAfterADestroyWaitsForTheOldStatefulSetToGo(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.WithStorage()))
	c.Kubectl("patch", "statefulset/net-a", "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	s.Destroy()

	lists := func() int { return len(c.Requests().From("pulumi-nodenetwork").To("list", "statefulsets")) }
	before, update := lists(), s.StartUp(stack.Net(stack.WithStorage()))
	update.Await(c, "a third look", func() bool { return lists() >= before+3 })
	c.Kubectl("patch", "statefulset/net-a", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	update.Succeeds()
	c.AwaitReady(nodes, 3)
}

func claimSizes(c *cluster.Cluster) map[string]string {
	sizes := map[string]string{}
	for _, claim := range c.Claims() {
		sizes[claim.Name] = claim.Spec.Resources.Requests.Storage().String()
	}
	return sizes
}
