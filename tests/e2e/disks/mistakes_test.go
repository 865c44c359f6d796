package disks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestASizeThatTheDriverCannotGiveIsTakenBack(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	sized := func(size string) stack.Inputs { return withVolumes("data").With(`storage: {data: {size: %s}}`, size) }
	s.Up(stack.Net(sized("10Gi")))
	uids, watch := c.UIDs(), c.Watch(nodes)
	s.Up(stack.Net(sized("10Ti")))

	s.AssertRefused(c, stack.Net(sized("10Gi")), `only to more than the 10Gi that the volume has, such as 10241Mi`)
	if c.IsBefore("1.32") {
		s.AssertRefused(c, stack.Net(sized("20Gi")), `replaceClaims`)
		return
	}
	stack.AssertSays(t, s.Preview(stack.Net(sized("20Gi"))), `request of 3 claims will be lowered`)
	s.Up(stack.Net(sized("20Gi")))
	c.Await("20Gi", func() bool { return c.Claim("data-net-c-0").Status.Capacity.Storage().String() == "20Gi" })
	assert.Equal(t, uids, c.UIDs())
	assert.Empty(t, watch.Restarts())

	c.Kubectl("patch", "pvc", "data-net-a-0", "-p", `{"spec":{"resources":{"requests":{"storage":"5Ti"}}}}`)
	s.ExpectNoChanges(stack.Net(sized("20Gi")))
}

func TestClaimsThatNeverGotAVolumeDoNotBlockTheRightClass(t *testing.T) {
	t.Parallel()
	for name, between := range map[string]func(*stack.Stack){"corrected": func(*stack.Stack) {}, "destroyed first": func(s *stack.Stack) { s.Destroy() }} {
		t.Run(name, func(t *testing.T) {
			c, s := stack.OnOwnCluster(t)
			typo := withVolumes("data").With(`{storage: {data: {storageClassName: standrad}}, rollout: {timeoutSeconds: 2}}`)
			s.AssertRefused(c, stack.Net(typo), `no storage class "standrad"`)
			// A class that gives no volume leaves what the first release did, which had no such check.
			c.Apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: standrad}, provisioner: absent.test/driver}`)
			s.UpFails(stack.Net(typo))
			require.NoError(t, c.Client.StorageV1().StorageClasses().Delete(t.Context(), "standrad", metav1.DeleteOptions{}))
			between(s)

			right := withVolumes("data").With(`storage: {data: {storageClassName: standard}}`)
			stack.AssertSays(t, s.Preview(stack.Net(right)), `never got a volume.*data-net-a-0, data-net-b-0, data-net-c-0`)
			s.Up(stack.Net(right))
			c.AwaitReady(nodes, 3)
			s.ExpectNoChanges(stack.Net(right))
		})
	}
}

func TestNoClaimGrowsOrGoesUnlessAllHaveRoom(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := withVolumes("data")
	s.Up(stack.Net(inputs))
	old := c.Claims()
	c.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: disks}, spec: {hard: {
		standard.storageclass.storage.k8s.io/requests.storage: 8Gi, fixed.storageclass.storage.k8s.io/persistentvolumeclaims: 2}}}`)
	c.Kubectl("wait", "resourcequota/disks", `--for=jsonpath={.status.used.standard\.storageclass\.storage\.k8s\.io/requests\.storage}=6Gi`)

	s.AssertRefused(c, stack.Net(inputs.With(`storage: {data: {size: 3Gi}}`)), `ResourceQuota disks has no room for claim data-net-c-0 at 3Gi`)
	s.AssertRefused(c, stack.Net(withVolumes("data", "logs")), `ResourceQuota disks has no room for claim logs-net-b-0`)
	s.AssertRefused(c, stack.Net(inputs.With(`storage: {data: {storageClassName: %s}}`, cluster.FixedClass).Set("replaceClaims", c.Entries(threeDisks...))),
		`ResourceQuota disks has no room for claim data-net-c-0`)
	c.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: disks}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 2500Mi}}]}}`)
	s.AssertRefused(c, stack.Net(inputs.With(`instances: {a: {storage: {data: {size: 2200Mi}}}, c: {storage: {data: {size: 3Gi}}}}`)), `claims of net-c cannot grow.*maximum storage`)
	assertUntouched(t, c, old...)
}
