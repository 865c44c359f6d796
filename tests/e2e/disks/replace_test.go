package disks_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestEveryClaimIsReplacedOneNodeAtATimeOnceAllAreNamed(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), ReadyAfter: 300 * time.Millisecond})
	s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", manual.AllRules(t)...)})
	inputs := withVolumes("data").With(`maxUnavailable: 2`)
	s.Up(stack.Net(inputs))
	old, entries, watch := c.Claims(), c.Entries(threeDisks...), c.Watch(nodes)

	inputs = inputs.With(`storage: {data: {size: 1Gi, storageClassName: %s, accessModes: [ReadWriteOncePod]}}`, cluster.FixedClass)
	assert.Equal(t, entries[2:], offered(s.AssertRefused(c, stack.Net(inputs.Set("replaceClaims", entries[:2])),
		`storage.data.size: .*smaller.*instance c`, `storage.data.storageClassName: .*instance c`, `storage.data.accessModes: .*instance c`)))

	inputs = inputs.Set("replaceClaims", entries)
	preview := s.Preview(stack.Net(inputs))
	stack.AssertSays(t, preview, `3 claims will be replaced`, `data-net-a-0: net-a-0 starts empty`, `data-net-c-0: net-c-0 starts empty`)
	assert.NotContains(t, preview, "to replace")
	stack.AssertSays(t, s.Up(stack.Net(inputs)), `Volume `+old[0].Spec.VolumeName+` is set to Retain`)
	assert.Equal(t, threeNodes, restarted(watch))
	assert.Equal(t, 1, watch.MostDown())
	assertReplaced(t, c, old...)

	uids := c.UIDs()
	s.ExpectNoChanges(stack.Net(inputs))
	s.Refresh()
	s.ExpectNoChanges(stack.Net(inputs))
	s.Up(stack.Net(inputs.With(`instances: {c: {replicas: 2}}`)))
	assert.Subset(t, c.UIDs(), uids)
	assert.Equal(t, threeNodes, restarted(watch))
	for _, claim := range c.Claims() {
		assert.Equal(t, []any{"1Gi", cluster.FixedClass, corev1.ReadWriteOncePod},
			[]any{claim.Spec.Resources.Requests.Storage().String(), *claim.Spec.StorageClassName, claim.Spec.AccessModes[0]})
	}
	assert.Empty(t, c.Requests().Where(func(request cluster.Request) bool { return request.Code == http.StatusForbidden }))
}

func TestANodeWhoseLocalVolumeWentWithItsHostStartsOnAnother(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	inputs := withVolumes("data", "logs").With(`{storage: {data: {storageClassName: %s}}, spreadHostsRequired: true}`, cluster.LocalClass)
	s.Up(stack.Net(inputs))
	old := c.Claims()
	c.AddHosts(cluster.Host{Name: "spare"})
	c.LoseHost(c.Pod("net-b-0").Spec.NodeName)
	c.AwaitPod("net-b-0", cluster.IsUnschedulable)
	watch := c.Watch(nodes)

	entries := offered(s.Preview(stack.Net(inputs)))
	require.Equal(t, c.Entries("data-net-b-0"), entries)
	assert.Contains(t, offered(s.Preview(stack.Net(inputs.With(`placementCheck: "off"`)))), entries[0])
	s.Up(stack.Net(inputs.Set("replaceClaims", entries)))
	assert.Equal(t, "spare", c.Pod("net-b-0").Spec.NodeName)
	assert.Subset(t, []string{"net-b-0"}, watch.Restarts())
	assertReplaced(t, c, old[1])
	assertUntouched(t, c, slices.Delete(old, 1, 2)...)
}

func TestAnEntryActsOnlyOnTheVeryClaimOfThisNetworkThatItNames(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := withVolumes("data")
	stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}).Up(stack.Network("net-two", inputs.With(`instances: {b: null, c: null}`)))
	s.Up(stack.Net(inputs))
	old, uid := c.Claims(), strings.TrimPrefix(c.Entries("data-net-a-0")[0], "data-net-a-0")

	s.ExpectNoChanges(stack.Net(inputs.With(`replaceClaims: [data-net-a-0@00000000-0000-0000-0000-000000000000]`)))
	s.AssertRefused(c, stack.Net(inputs.Set("replaceClaims", []string{c.Entries("data-net-two-a-0")[0], "data-net-b-0" + uid})),
		`replaceClaims\[0\]: .*belongs to the network "net-two"`, `replaceClaims\[1\]: that is the UID of claim data-net-a-0`)
	assertUntouched(t, c, old...)
}

func TestNothingIsDeletedUnlessTheVolumeCanBeRetained(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	// The dry run passes for one volume, and only the real request is denied.
	var dryRunsPass string
	s := stack.New(t, stack.Options{Kubeconfig: c.Intercept(func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		if _, volume, found := strings.Cut(request.URL.Path, "/persistentvolumes/"); found && (volume != dryRunsPass || !request.URL.Query().Has("dryRun")) {
			http.Error(reply, "volumes are not yours", http.StatusForbidden)
		} else {
			forward.ServeHTTP(reply, request)
		}
	})})
	inputs := withVolumes("data")
	s.Up(stack.Net(inputs))
	old, watch := c.Claims(), c.Watch(nodes)
	dryRunsPass = old[1].Spec.VolumeName

	s.AssertRefused(c, stack.Net(inputs.Set("replaceClaims", c.Entries("data-net-a-0"))), `claim data-net-a-0 cannot be replaced`, `patch persistentvolumes`)
	stack.AssertSays(t, s.UpFails(stack.Net(inputs.Set("replaceClaims", c.Entries("data-net-b-0")))), `could not set volume .* to Retain, and so has not deleted claim data-net-b-0`)
	assert.Empty(t, watch.Restarts())
	assertUntouched(t, c, old...)
}

func TestTheManualsRecipeBringsBackTheDataOfAReplacedClaim(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := withVolumes("data").With(`instances: {b: null, c: null}`)
	s.Up(stack.Net(inputs))
	first := c.Claims()[0]

	inputs = inputs.Set("replaceClaims", c.Entries(first.Name))
	s.Up(stack.Net(inputs))
	assertReplaced(t, c, first)
	second := c.Claims()[0]

	c.Shell(manual.Block(t, "docs/disks.md", "recover.sh"), "VOLUME="+first.Spec.VolumeName, "NAMESPACE="+c.Namespace, "CLAIM="+first.Name)
	inputs = inputs.Set("replaceClaims", c.Entries(first.Name))
	s.Up(stack.Net(inputs))
	assert.Equal(t, first.Spec.VolumeName, c.Claim(first.Name).Spec.VolumeName)
	assert.Contains(t, c.Volumes(), second.Spec.VolumeName)
	c.AwaitReady(nodes, 1)
	s.ExpectNoChanges(stack.Net(inputs))

	c.Shell(manual.Block(t, "docs/disks.md", "inspect.sh"), "VOLUME="+second.Spec.VolumeName, "NAMESPACE="+c.Namespace)
	c.Await("a claim on the second volume", func() bool { return c.Claim("recovered").Status.Phase == corev1.ClaimBound })
	assert.Equal(t, second.Spec.VolumeName, c.Claim("recovered").Spec.VolumeName)
}

func TestANewClaimStartsFromThePresentSourceAndASecretOneStaysSecret(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	c.AddSnapshot("bootstrap", cluster.ReadySnapshot)
	c.AddSnapshot("hidden-snapshot", cluster.ReadySnapshot)
	inputs := withVolumes("data").With(`instances: {b: null, c: null}`)
	from := func(name any) stack.Inputs {
		return inputs.With(`storage: {data: {dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot}}}`).Set("storage.data.dataSource.name", name)
	}
	// That strategy leaves the source in the claim template, as earlier releases did.
	const unguarded = `rollout: {strategy: kubernetes}`
	s.Up(stack.Net(from("bootstrap").With(unguarded)))
	s.Up(stack.Net(inputs.With(unguarded)))
	s.Up(stack.Net(inputs.Set("replaceClaims", c.Entries("data-net-a-0"))))
	assert.Nil(t, c.Claim("data-net-a-0").Spec.DataSource)

	entries := c.Entries("data-net-a-0")
	unknown := s.Preview(stack.Net(from(pulumi.UnsafeUnknownOutput(nil)).Set("replaceClaims", entries)))
	stack.AssertSays(t, unknown, `starts empty unless storage, which is not wholly known yet`)
	assert.NotContains(t, unknown, "nothing is left")

	output := s.Up(stack.Net(from(pulumi.ToSecret("hidden-snapshot")).Set("replaceClaims", entries).With(`labels: {team: chain}`)))
	assert.Equal(t, "hidden-snapshot", c.Claim("data-net-a-0").Spec.DataSource.Name)
	assert.NotContains(t, output+s.Export(), "hidden-snapshot")
	assert.NotContains(t, s.Refresh("--diff")+s.Export(), "hidden-snapshot")
	edited := from(pulumi.ToSecret("hidden-snapshot")).With(`image: "node:2"`)
	assert.NotContains(t, s.Preview(stack.Net(edited)), "replace")
	s.Up(stack.Net(edited))
	s.ExpectNoChanges(stack.Net(edited))
}

func TestAClaimThatHasNoNodeNeedNotGrow(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := withVolumes("data").With(`{storage: {data: {storageClassName: %s}}, instances: {c: null}}`, cluster.FixedClass)
	s.Up(stack.Net(inputs.With(`instances: {a: {replicas: 2}}`)))
	s.Up(stack.Net(inputs))

	larger := inputs.With(`storage: {data: {size: 3Gi}}`)
	s.Up(stack.Net(larger.Set("replaceClaims", c.Entries("data-net-a-0", "data-net-b-0"))))
	s.ExpectNoChanges(stack.Net(larger))
}
