package checks_test

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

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
	c, s := stack.OnSharedCluster(t)
	c.Admit(func(resource string, object []byte) (patch, denial string) {
		if resource == "pods" && !bytes.Contains(object, []byte(`"ownerReferences"`)) {
			denial = "no bare pods"
		}
		return "", denial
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

func isNewPod(request *admissionv1.AdmissionRequest) bool {
	return request.Resource.Resource == "pods" && bytes.Contains(request.Object.Raw, []byte(`"node:2"`))
}

func TestAPolicyThatExemptsTheDeployerStopsNoNode(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.AdmitRequests(func(request *admissionv1.AdmissionRequest) (patch, denial string) {
		if isNewPod(request) && request.UserInfo.Username != "admin" {
			denial = "the image is not signed"
		}
		return "", denial
	})
	s.AssertRefused(c, stack.Net(stack.ThreeNodes().With(`image: "node:2"`)), `would reject.*the image is not signed`)
}

func TestAConstraintThatAdmissionOrAClassAddsIsJudged(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Apply(`{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: runsc, scheduling: {nodeSelector: {pool: sandbox}}}`)
	s.AssertRefused(c, stack.Net(stack.ThreeNodes().With(`template: {spec: {runtimeClassName: sandbox}}`)), `would leave net-a-0 with no host`, `does not match the node selector`)

	c.AdmitRequests(func(request *admissionv1.AdmissionRequest) (patch, denial string) {
		if isNewPod(request) {
			patch = `[{"op": "add", "path": "/spec/nodeSelector", "value": {"pool": "quarantine"}}]`
		}
		return patch, ""
	})
	output := s.AssertRefused(c, stack.Net(stack.ThreeNodes().With(`{image: "node:2", spreadHostsRequired: true}`)), `would leave net-a-0 with no host`, `that admission gives it`)
	assert.NotContains(t, stack.Failure(output), "spreadHosts")
}

func TestAWebhooksOutageIsNotBlamedOnTheKubeconfig(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.AdmitRequests(func(request *admissionv1.AdmissionRequest) (patch, denial string) {
		if isNewPod(request) {
			panic(http.ErrAbortHandler)
		}
		return "", ""
	})
	output := s.UpFails(stack.Net(stack.ThreeNodes().With(`image: "node:2"`)))
	stack.AssertSays(t, output, `webhook does not answer, so nothing was changed.*admission.cluster.test.*Bring that webhook back`)
	assert.NotContains(t, output, "kubeconfig")
}
