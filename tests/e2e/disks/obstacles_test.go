package disks_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestNoNodeGivesUpItsDiskUnlessItCanGetAnother(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	addVolume := func(number int) {
		c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk-%d}, spec: {
			storageClassName: manual, capacity: {storage: 2Gi}, accessModes: [ReadWriteOnce], csi: {driver: volumes.test, volumeHandle: disk-%[1]d}}}`, number))
		c.Kubectl("wait", fmt.Sprint("pv/disk-", number), "--for=jsonpath={.status.phase}=Available")
	}
	addVolume(1)
	addVolume(2)
	inputs := twoNodes("data").With(`storage: {data: {storageClassName: manual}}`)
	s.Up(stack.Net(inputs))
	addVolume(3)
	s.AssertRefused(c, stack.Net(inputs.Set("replaceClaims", c.Entries("data-net-a-0", "data-net-a-1"))), `new claim data-net-a-0 would get no volume`)

	inputs = inputs.Set("replaceClaims", c.Entries("data-net-a-0"))
	c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: backup}, spec: {nodeName: host-1, containers: [{name: backup, image: "backup:1"}],
		volumes: [{name: data, persistentVolumeClaim: {claimName: data-net-a-0}}]}}`)
	s.AssertRefused(c, stack.Net(inputs), `pod backup uses claim data-net-a-0 too`)
	c.Kubectl("delete", "pod", "backup")
	s.Up(stack.Net(inputs))
	assert.Equal(t, "disk-3", c.Claim("data-net-a-0").Spec.VolumeName)
}

func TestNoStatefulSetIsDeletedUnlessItCanBeCreatedAgain(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withVolumes("data")))
	allow := func(count int) {
		c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: sets}, spec: {hard: {count/statefulsets.apps: %d}}}`, count))
		c.Kubectl("wait", "resourcequota/sets", fmt.Sprint(`--for=jsonpath={.status.hard.count/statefulsets\.apps}=`, count))
	}
	allow(2)
	s.AssertRefused(c, stack.Net(withVolumes("data", "logs")), `StatefulSet net-a has to be created again .*exceeded quota`)
	allow(3)
	c.Kubectl("patch", "statefulset/net-b", "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/keep"]}}`)
	s.AssertRefused(c, stack.Net(withVolumes("data", "logs")), `StatefulSet net-b has to be created again .*example.com/keep`)
	s.ExpectNoChanges(stack.Net(withVolumes("data")))

	c.Kubectl("patch", "statefulset/net-b", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	c.Admit(func(resource string, _ []byte) (patch, denial string) {
		if resource != "statefulsets" {
			return "", ""
		}
		return `[{"op": "add", "path": "/spec/volumeClaimTemplates/0/spec/storageClassName", "value": "standard"}]`, ""
	})
	s.Up(stack.Net(withVolumes("data", "logs")))
	assert.NotContains(t, s.ExpectNoChanges(stack.Net(withVolumes("data", "logs"))), "created again", "admission's class is taken for an edit")

	// A volume is removed after the pod template has changed, which is too late to find that the spare copy cannot be kept.
	c.Kubectl("create", "secret", "generic", "net-nodes-spare")
	s.AssertRefused(c, stack.Net(withVolumes("data")), `StatefulSet net-a has to be created again .*"net-nodes-spare" already exists`)
	c.Kubectl("delete", "secret", "net-nodes-spare")
	allowSecrets(c, 0)
	s.AssertRefused(c, stack.Net(withVolumes("data")), `StatefulSet net-a has to be created again .*"net-nodes-spare" is forbidden: exceeded quota`)
}

func TestAClaimThatWasMadeToRestoreDataIsLeftAlone(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-net-a-0, labels: {role: node, network: net, instance: a}}, spec: {
		storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}},
		dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}}}`, cluster.FixedClass))
	made, inputs := c.Entries("data-net-a-0"), withVolumes("data").With(`storage: {data: {storageClassName: standard}}`)
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), `Back on the claims that they had: net-a-0`)
	s.Up(stack.Net(inputs))
	assert.Equal(t, made, c.Entries("data-net-a-0"))
}
