package checks_test

import (
	"testing"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestANewClaimsSourceIsReadBeforeAnythingChanges(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(2, "east", "west")})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	inputs := stack.WithStorage().With(`{instances: {b: null, c: null}, storage: {data: {storageClassName: %s}}}`, cluster.ZonalClass)
	s.Up(stack.Net(inputs))
	restored := inputs.With(`instances: {b: {storage: {data: {size: 1Gi, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}}}}}`)

	s.AssertRefused(c, stack.Net(restored), `data-net-b-0 is to start from VolumeSnapshot nightly, which does not exist`)
	c.AddSnapshot("nightly", `{readyToUse: false, error: {message: "the disk is busy"}}`)
	s.AssertRefused(c, stack.Net(restored), `which is not ready: the disk is busy`)
	c.AddSnapshot("nightly", `{readyToUse: true, restoreSize: 5Gi}`)
	s.AssertRefused(c, stack.Net(restored), `which has 5Gi, and the claim has only 1Gi`)
	c.AddSnapshot("nightly", cluster.ReadySnapshot)
	stack.AssertSays(t, s.Preview(stack.Net(restored)), `Starting from VolumeSnapshot nightly: net-b-0`)

	far := map[string]string{"host-1": "west", "host-2": "east"}[c.Pod("net-a-0").Spec.NodeName]
	cloned := inputs.With(`instances: {b: {template: {spec: {nodeSelector: {topology.kubernetes.io/zone: %s}}},
		storage: {data: {size: 1Gi, storageClassName: %s, dataSource: {kind: PersistentVolumeClaim, name: data-net-a-0}}}}}`, far, cluster.ZonalClass)
	s.AssertRefused(c, stack.Net(cloned), `PersistentVolumeClaim data-net-a-0, which is within reach of host-. only.*cannot run there`)

	t.Log("an account that may not read snapshots still gets the other checks")
	s.Env = append(s.Env, "KUBECONFIG="+c.Account("deployer", manual.Rules(t, process.InRepository())...))
	stack.AssertSays(t, s.Preview(stack.Net(restored)), `Whether each dataSource can fill its claims was not checked`)
	stack.AssertSays(t, s.PreviewFails(stack.Net(restored.With(`template: {spec: {nodeSelector: {pool: none}}}`))), `would leave net-a-0 with no host`)
}
