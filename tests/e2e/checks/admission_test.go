package checks_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAPodThatWouldBeRejectedStopsNoNodeButAFullQuotaIsNoRejection(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	c.AddNamespace("strict", map[string]string{"pod-security.kubernetes.io/enforce": "baseline"})
	inputs := stack.ThreeNodes().With(`namespace: strict`)
	s.Up(stack.Net(inputs))
	watch := c.Watch(nodes)

	s.AssertRefused(c, stack.Net(inputs.With(`template: {spec: {hostPID: true}}`)), `would reject.*PodSecurity`)
	s.AssertRefused(c, stack.Net(inputs.With(`{spread_hosts: true, maxUnavailable: 0, instances: {a: {replicas: -1}}}`)),
		`spread_hosts: .*spreadHosts`, `maxUnavailable: `, `instances.a.replicas: `)
	// An account may be made by the same update, so the preview only warns.
	unknownAccount := stack.Net(inputs.With(`template: {spec: {serviceAccountName: typo}}`))
	stack.AssertSays(t, s.Preview(unknownAccount), `would reject.*typo`)
	stack.AssertSays(t, s.UpFails(unknownAccount), `would reject.*typo`)
	assert.Empty(t, c.StatefulSet("net-a").Spec.Template.Spec.ServiceAccountName)
	assert.Empty(t, watch.Restarts())

	c.Kubectl("create", "quota", "full", "--namespace=strict", "--hard=pods=3")
	c.Kubectl("wait", "quota/full", "--namespace=strict", "--for=jsonpath={.status.used.pods}=3")
	s.Up(stack.Net(inputs.With(`image: "node:2"`)))
	assert.Len(t, watch.Restarts(), 3)
}

func TestAStatefulSetOrNetworkOfAnotherStackIsNeverTouched(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	other := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	other.AssertRefused(c, stack.Net(stack.ThreeNodes()), `net-a already exists`, `takeOver`)
	stack.AssertSays(t, other.UpFails(stack.Net(stack.OnePod().With(`instances: {z: {}}`))), `another NodeNetwork`)
}

func TestAnInstanceCanTakeTheHostOfTheOneThatItReplaces(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes().With(`spreadHostsRequired: true`)
	s.Up(stack.Net(inputs))
	swapped := stack.Net(inputs.With(`instances: {c: null, d: {}}`))
	stack.AssertSays(t, s.Up(swapped), `net-d-0 will be Pending until a node that leaves has gone`)
	c.AwaitReady(nodes, 3)
	s.ExpectNoChanges(swapped)
}

func TestWhatAdmissionAddsToAPodCountsInTheForecast(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: []cluster.Host{{Name: "small", Capacity: map[corev1.ResourceName]string{"cpu": "4"}}}})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: greedy}, spec: {limits: [{type: Container, defaultRequest: {cpu: "3"}}]}}`)
	stack.AssertSays(t, s.UpFails(stack.Net(stack.ThreeNodes().With(`image: "node:2"`))), `nothing was changed`, `net-b-0 with no host`, `(?i)cpu`)
}

func TestAPolicyAgainstBarePodsAdmitsTheDryRun(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	c.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: owned}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: "has(object.metadata.ownerReferences)"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: owned}
spec: {policyName: owned, validationActions: [Deny]}`)
	bare := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "bare"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "c"}}}}
	c.Await("the policy to hold", func() bool {
		_, err := c.Client.CoreV1().Pods(metav1.NamespaceDefault).Create(t.Context(), bare, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return apierrors.IsInvalid(err)
	})
	s.Up(stack.Net(stack.ThreeNodes()))
	s.Up(stack.Net(stack.ThreeNodes().With(`image: "node:2"`)))
	assert.Equal(t, "node:2", c.Images(nodes)["net-c-0"])
}

func TestTwoComponentsCannotShareAnObject(t *testing.T) {
	_, s := stack.OnSharedCluster(t)
	both := stack.All(stack.Net(stack.ThreeNodes()), stack.Deployment("net", stack.OnePod()))
	stack.AssertSays(t, s.PreviewFails(both), `PodDisruptionBudget net is also an object of`)
}
