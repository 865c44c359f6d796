package install_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// These stacks are left in the states that format version 2 has added.

func (r older) goesOnFromACanary(t *testing.T) {
	u := r.start(t, upgraded)
	edited := upgraded.With(`{image: "node:2", files: {config: {data: {node.conf: "peers = 3"}}}}`)
	canary := edited.With(`rollout: {only: [a]}`)
	u.Up(u.program(canary))
	uids, watch := u.cluster.UIDs(), u.cluster.Watch(nodes)

	u.upgrade()
	stack.AssertSays(t, u.Up(u.program(canary)), `Still to restart: net-b-1, net-b-0`)
	assert.Empty(t, watch.Restarts())
	u.cluster.Kubectl("get", "configmap", u.mountedFiles("net-b-0"))

	edited = untried(edited)
	u.Up(u.program(edited))
	assert.Equal(t, []string{"net-b-1", "net-b-0"}, watch.Restarts())
	assert.Equal(t, uids, u.cluster.UIDs())
	u.assertSettled(edited)
}

func (u *upgrade) mountedFiles(node string) string {
	for _, volume := range u.cluster.Pod(node).Spec.Volumes {
		if volume.Name == "config" {
			return volume.ConfigMap.Name
		}
	}
	require.FailNow(u.t, "no files", node)
	return ""
}

func (r older) goesOnFromARemoval(t *testing.T) {
	u := r.start(t, upgraded)
	claims, watch, smaller := u.cluster.Claims(), u.cluster.Watch(nodes), upgraded.With(`instances: {b: null}`)
	u.cluster.Kubectl("patch", "pod", "net-b-1", "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	update := u.StartUp(u.program(smaller))
	update.Await(u.cluster, "the first node to leave", func() bool { return strings.Contains(update.Output(), "net-b-1 is shutting down") })
	u.kill(update)

	u.upgrade()
	update = u.StartUp(u.program(smaller))
	update.Await(u.cluster, "a wait for that node", func() bool { return strings.Contains(update.Output(), "net-b-1 is shutting down") })
	assert.Equal(t, []string{"net-b-1"}, watch.Restarts())
	u.cluster.Kubectl("patch", "pod", "net-b-1", "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	update.Succeeds()

	assert.Equal(t, []string{"net-b-1", "net-b-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostTerminating())
	assert.Equal(t, claims, u.cluster.Claims())
	u.assertSettled(smaller)
}

func (r older) goesOnFromADiskReplacement(t *testing.T) {
	u := r.start(t, upgraded)
	old, watch := u.cluster.Entries("data-net-a-0", "data-net-b-0", "data-net-b-1"), u.cluster.Watch(nodes)
	volumes, replacing := []string{u.cluster.Claim("data-net-a-0").Spec.VolumeName, u.cluster.Claim("data-net-b-0").Spec.VolumeName}, upgraded.Set("replaceClaims", old[:2])
	u.gate.Hold("net-a-0")
	update := u.StartUp(u.program(replacing))
	update.Await(u.cluster, "a node on a new disk", func() bool {
		return slices.ContainsFunc(u.cluster.Claims(), func(claim corev1.PersistentVolumeClaim) bool {
			return claim.Name == "data-net-a-0" && !slices.Contains([]string{"", volumes[0]}, claim.Spec.VolumeName)
		})
	})
	update.AwaitHeld(u.cluster, "net-a-0")
	u.kill(update)
	first, pod := u.cluster.Entries("data-net-a-0"), u.cluster.Pod("net-a-0").UID

	u.upgrade()
	update = u.StartUp(u.program(replacing))
	update.Await(u.cluster, "a wait for that node", func() bool { return strings.Contains(update.Output(), "net-a-0 is not Ready") })
	assert.Equal(t, old[1:], u.cluster.Entries("data-net-b-0", "data-net-b-1"))
	u.gate.Open()
	update.Succeeds()

	assert.Equal(t, pod, u.cluster.Pod("net-a-0").UID)
	// KWOK is so quick that a new pod can be placed on a disk before that has gone, and then stops once more.
	assert.Equal(t, []string{"net-a-0", "net-b-0"}, slices.Compact(watch.Restarts()))
	assert.Equal(t, append(first, old[2]), u.cluster.Entries("data-net-a-0", "data-net-b-1"))
	assert.NotEqual(t, old[1:2], u.cluster.Entries("data-net-b-0"))
	for _, volume := range volumes {
		assert.Equal(t, corev1.PersistentVolumeReclaimRetain, u.cluster.Volumes()[volume].Spec.PersistentVolumeReclaimPolicy)
	}
	u.assertSettled(replacing)
}

const madeByKubectl = `
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 2, serviceName: peers, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: node, image: "node:1", volumeMounts: [{name: data, mountPath: /data}]}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: db}}}
---
{apiVersion: v1, kind: Service, metadata: {name: db}, spec: {type: NodePort, selector: {app: db}, ports: [{name: sql, port: 5432}]}}`

func (r older) goesOnFromATakeover(t *testing.T) {
	u := r.install(t)
	u.cluster.Apply(madeByKubectl)
	u.cluster.AwaitReady("app=db", 2)
	address := func() string {
		return u.cluster.Kubectl("get", "service/db", "-o", "jsonpath={.metadata.uid} {.spec.clusterIP} {.spec.ports[0].nodePort}")
	}
	inputs, before := stack.WithStorage().With(`{takeOver: true, headlessService: {name: peers}, instances: {a: {statefulSetName: db, replicas: 2}, b: null, c: null},
  services: {client: {name: db, spec: {type: NodePort, ports: [{name: sql, port: 5432}]}}}}`), address()
	u.Up(u.program(inputs))
	uids, watch := u.cluster.UIDs(), u.cluster.Watch(nodes)

	u.upgrade()
	assert.NotRegexp(t, "replace|Rollout.* updat", u.Up(u.program(inputs)))
	inputs = inputs.With(`{takeOver: null, labels: {team: chain}}`)
	u.Up(u.program(inputs))
	assert.Empty(t, watch.Restarts())
	assert.Equal(t, uids, u.cluster.UIDs())
	assert.Equal(t, before, address())
	u.assertSettled(inputs)
}

// That release has let Pulumi forget such an instance.
func (r older) leavesARetainedInstanceAlone(t *testing.T) {
	u := r.install(t)
	u.options = append(u.options, pulumi.RetainOnDelete(true))
	smaller := upgraded.With(`instances: {b: null}`)
	u.Up(u.program(upgraded))
	u.Up(u.program(smaller))
	uids, watch := u.cluster.UIDs(), u.cluster.Watch(nodes)

	u.upgrade()
	u.Up(u.program(smaller))
	assert.Empty(t, watch.Restarts())
	assert.Equal(t, uids, u.cluster.UIDs())
	u.assertSettled(smaller)
}
