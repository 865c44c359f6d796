package disks_test

import (
	"context"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func claimsOf(pod *corev1.Pod) (claims []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}

func TestAVolumeIsAddedAndRemovedInGuardedRollouts(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	shaped := func(volumes ...string) stack.Inputs {
		return withVolumes(volumes...).With(`instances: {a: {replicas: 2}, c: null}`)
	}
	s.Up(stack.Net(shaped("data").With(`template: {metadata: {annotations: {dropped: later}}}`)))
	data, watch := c.Claims(), c.Watch(nodes)

	preview := s.Preview(stack.Net(shaped("data", "logs")))
	stack.AssertSays(t, preview, `2 StatefulSets will be created again`, `in this order: net-a-0, net-a-1, net-b-0`)
	assert.NotContains(t, preview, "replace")
	s.Up(stack.Net(shaped("data", "logs")))
	assert.Equal(t, []string{"net-a-0", "net-a-1", "net-b-0"}, watch.Restarts())
	assert.ElementsMatch(t, []string{"data-net-a-1", "logs-net-a-1"}, claimsOf(c.Pod("net-a-1")))
	assert.Empty(t, c.Pod("net-a-1").Annotations, "the provider still owns what it wrote")
	s.ExpectNoChanges(stack.Net(shaped("data", "logs")))
	both := c.Claims()

	stack.AssertSays(t, s.Up(stack.Net(shaped("data"))), `left behind.*logs-net-a-0`)
	s.Up(stack.Net(shaped("data").With(`instances: {b: {replicas: 2}}`)))
	assert.Equal(t, []string{"data-net-b-1"}, claimsOf(c.Pod("net-b-1")))
	assert.Equal(t, []string{"data-net-b-0"}, claimsOf(c.Pod("net-b-0")))
	assert.Len(t, watch.Restarts(), 6)

	// With no claim template left, the provider is apt to bring back those of its state.
	none := shaped().With(`instances: {b: {replicas: 2}}`)
	s.Up(stack.Net(none))
	assert.Empty(t, c.StatefulSet("net-a").Spec.VolumeClaimTemplates)
	s.Preview(stack.Net(none.With(`labels: {team: chain}`)))
	s.Up(stack.Net(none.With(`labels: {team: chain}`)))
	s.Refresh()
	s.ExpectNoChanges(stack.Net(none.With(`labels: {team: chain}`)))
	assert.Len(t, watch.Restarts(), 10)
	assert.Equal(t, 1, watch.MostDown())
	assertUntouched(t, c, append(data, both...)...)
}

// The StatefulSet controller stops at the first pod that lacks a volume, and never gets to the higher ordinals.
func TestNodesBehindAPodThatLacksTheNewVolumeStillComeAndGo(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	shaped := func(replicas int, volumes ...string) stack.Inputs {
		return withVolumes(volumes...).With(`{instances: {b: null, c: null}, replicas: %d}`, replicas)
	}
	s.Up(stack.Net(shaped(4, "data")))
	watch := c.Watch(nodes)
	stack.AssertSays(t, s.Up(stack.Net(shaped(4, "data", "logs").With(`rollout: {paused: true}`))), `does not replace a lost pod of these.*net-a-3, net-a-2, net-a-1`)
	assert.Empty(t, watch.Restarts())

	c.Kubectl("delete", "pod", "net-a-2")
	s.Up(stack.Net(shaped(3, "data", "logs")))
	// The lost node first comes back as it was, and is then repaired.
	assert.Equal(t, []string{"net-a-2", "net-a-2", "net-a-3", "net-a-0", "net-a-1"}, watch.Restarts())
	c.AwaitReady(nodes, 3)
	made, usual := c.Pod("net-a-2"), c.Pod("net-a-1")
	assert.ElementsMatch(t, []string{"data-net-a-2", "logs-net-a-2"}, claimsOf(made))
	assert.Equal(t, usual.Labels["controller-revision-hash"], made.Labels["controller-revision-hash"])
	assert.Equal(t, usual.OwnerReferences[0].UID, made.OwnerReferences[0].UID)
	assert.Equal(t, c.Claim("logs-net-a-1").Labels, c.Claim("logs-net-a-2").Labels)
	s.ExpectNoChanges(stack.Net(shaped(3, "data", "logs")))
}

// Each pod that lacks the new volume makes the controller fail and wait longer, and it does not notice a claim going.
func TestANodeGetsItsPodAsSoonAsItsOldClaimHasGoneWhileAVolumeIsAdded(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	shaped := func(volumes ...string) stack.Inputs {
		return withVolumes(volumes...).With(`{instances: {b: null, c: null}, replicas: 3, rollout: {timeoutSeconds: 20}}`)
	}
	s.Up(stack.Net(shaped("data")))
	old, watch := *c.Claim("data-net-a-2"), c.Watch(nodes)
	c.Kubectl("patch", "pvc", old.Name, "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`)

	run := s.StartUp(stack.Net(shaped("data", "logs").Set("replaceClaims", c.Entries(old.Name))))
	run.Await(c, "a node that waits for its claim to go", func() bool { return c.Claim(old.Name).DeletionTimestamp != nil })
	time.Sleep(time.Second)
	c.Kubectl("patch", "pvc", old.Name, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	run.Succeeds()
	assert.Equal(t, []string{"net-a-0", "net-a-1", "net-a-2"}, restarted(watch))
	assert.ElementsMatch(t, []string{"data-net-a-2", "logs-net-a-2"}, claimsOf(c.Pod("net-a-2")))
	assertReplaced(t, c, old)
}

func TestAClassThatATransformSetsIsNotTakenForAnEdit(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	transformed := func(inputs stack.Inputs) pulumi.RunFunc {
		return stack.Network("net", inputs, pulumi.Transforms([]pulumi.ResourceTransform{
			func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
				if args.Type == "kubernetes:apps/v1:StatefulSet" {
					args.Props["spec"].(pulumi.Map)["volumeClaimTemplates"].(pulumi.Array)[0].(pulumi.Map)["spec"].(pulumi.Map)["storageClassName"] = pulumi.String(cluster.FixedClass)
				}
				return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
			},
		}))
	}
	inputs := withVolumes("data")
	s.Up(transformed(inputs))
	// It would be refused if it had to be made anew.
	c.Kubectl("patch", "statefulset/net-b", "--type=merge", "-p", `{"metadata":{"finalizers":["example.com/keep"]}}`)
	set := c.StatefulSet("net-a").UID
	assert.NotContains(t, s.ExpectNoChanges(transformed(inputs)), "created again")
	s.Up(transformed(inputs.Set("replaceClaims", c.Entries("data-net-a-0"))))
	assert.Equal(t, set, c.StatefulSet("net-a").UID)
	require.Equal(t, cluster.FixedClass, *c.Claim("data-net-a-0").Spec.StorageClassName)
}
