package deletions_test

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func withService(spec string) stack.Inputs {
	return stack.OnePod().With(`{instances: {a: {}}, services: {rpc: {spec: %s}}}`, spec)
}

var balanced = withService(`{type: LoadBalancer, ports: [{port: 80}]}`)

func fieldOf(c *cluster.Cluster, path string) string {
	return c.Kubectl("get", "service/net-rpc", "-o", "jsonpath={"+path+"}")
}

func awaitAddress(c *cluster.Cluster) {
	c.Kubectl("wait", "service/net-rpc", "--for=jsonpath={.status.loadBalancer.ingress}")
}

func TestAServiceIsDeletedOnlyForASuccessorThatCanBeCreated(t *testing.T) {
	for _, upserting := range []bool{false, true} {
		t.Run(fmt.Sprint("created as before 4.29: ", upserting), func(t *testing.T) {
			start := stack.OnSharedCluster
			if upserting {
				start = stack.OnOwnCluster
			}
			c, s := start(t)
			if upserting {
				s.Env = append(s.Env, "KUBECONFIG="+c.Direct())
			}
			s.Up(stack.Net(balanced))
			awaitAddress(c)
			address := fieldOf(c, ".spec.clusterIP")

			s.AssertRefused(c, stack.Net(balanced.With(`services: {rpc: {spec: {clusterIP: None}}}`)), `Service net-rpc would be deleted .*could not be created again.*LoadBalancer`)

			headless := stack.Net(withService(`{clusterIP: None, ports: [{port: 80}]}`))
			stack.AssertSays(t, s.Preview(headless), `net-rpc is deleted and created again.*loses its address `+address+`, 203.0.113.10`)
			s.Up(headless)
			assert.Equal(t, "None", fieldOf(c, ".spec.clusterIP"))
			s.ExpectNoChanges(headless)

			s.Preview(stack.Net(balanced))
			s.Up(stack.Net(balanced))
			assert.Regexp(t, `^10\.`, fieldOf(c, ".spec.clusterIP"))
		})
	}
}

func TestAServiceKeepsItsAddressOrThePreviewSaysThatItGoes(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(balanced))
	awaitAddress(c)
	uid := fieldOf(c, ".metadata.uid")

	t.Log("the provider would replace a Service whose inputs gain or lose the address that it has")
	s.Up(stack.Net(balanced.Set("services.rpc.spec.clusterIP", fieldOf(c, ".spec.clusterIP")).With(`labels: {team: chain}`)))
	s.Up(stack.Net(balanced))
	assert.Equal(t, uid, fieldOf(c, ".metadata.uid"))

	stack.AssertSays(t, s.Preview(stack.Net(withService(`{ports: [{port: 80}]}`))), `stops being a LoadBalancer, and loses its address 203.0.113.10`)
	stack.AssertSays(t, s.Preview(stack.Net(balanced.With(`services: null`))), `no longer has Service net-rpc. Its address 203.0.113.10 goes`)
}

func retaining(inputs stack.Inputs) pulumi.RunFunc {
	return stack.Net(inputs, pulumi.RetainOnDelete(true))
}

func TestARetainedServiceThatComesBackIsAdopted(t *testing.T) {
	for _, upserting := range []bool{false, true} {
		t.Run(fmt.Sprint("created as before 4.29: ", upserting), func(t *testing.T) {
			c, s := stack.OnOwnCluster(t)
			if upserting {
				s.Env = append(s.Env, "KUBECONFIG="+c.Direct())
			}
			s.Up(retaining(balanced.With(`labels: {team: first, old: label}`)))
			s.Up(retaining(balanced.With(`services: null`)))
			before, back := fieldOf(c, ".metadata.uid")+fieldOf(c, ".spec"), balanced.With(`labels: {team: chain}`)

			s.Preview(retaining(back))
			s.Up(retaining(back))
			s.ExpectNoChanges(retaining(back))
			assert.Equal(t, before, fieldOf(c, ".metadata.uid")+fieldOf(c, ".spec"))
			assert.Equal(t, "chain", fieldOf(c, ".metadata.labels.team"))
			assert.Empty(t, fieldOf(c, ".metadata.labels.old"))

			s.Up(retaining(withService(`{type: LoadBalancer, ports: [{port: 81}]}`)))
			assert.Equal(t, "81", fieldOf(c, ".spec.ports[*].port"))
		})
	}
}

func TestARetainedServiceWithASecretIsNeitherImportedUnaskedNorDeleted(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := balanced.Set("services.rpc.annotations.key", pulumi.ToSecret("hunter2"))
	s.Up(retaining(inputs))
	s.Up(retaining(balanced.With(`services: null`)))
	uid := fieldOf(c, ".metadata.uid")

	for range 2 {
		s.AssertRefused(c, retaining(inputs), `Service net-rpc exists and is not in Pulumi's state`, `takeOver`)
	}
	assert.NotContains(t, s.EveryState(), "hunter2")
	s.Up(retaining(inputs.With(`takeOver: true`)))
	assert.Equal(t, uid, fieldOf(c, ".metadata.uid"))
}

func TestAServiceWhoseDeletionHasFailedCanComeBack(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(balanced, pulumi.Protect(true)))
	uid := fieldOf(c, ".metadata.uid")
	assert.Contains(t, s.UpFails(stack.Net(balanced.With(`services: null`), pulumi.Protect(true))), "protected")

	s.Up(stack.Net(balanced, pulumi.Protect(true)))
	assert.Equal(t, uid, fieldOf(c, ".metadata.uid"))
}
