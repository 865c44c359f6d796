package checks_test

import (
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func withCPUs(cpus string) stack.Inputs {
	return stack.WithContainer(map[string]any{"resources": map[string]any{"requests": map[string]any{"cpu": cpus}}})
}

func setQuota(c *cluster.Cluster, limit string) {
	c.Apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: "` + limit + `"}}}`)
	c.Kubectl("wait", "quota/team", `--for=jsonpath={.status.hard.requests\.cpu}=`+limit)
}

// without returns the kubeconfig of the manual's role, less its rules for some resources.
func without(t *testing.T, c *cluster.Cluster, verb, resource string) string {
	return c.Account("narrow", slices.DeleteFunc(manual.Rules(t, process.InRepository()), func(rule rbacv1.PolicyRule) bool {
		return slices.Equal(rule.Verbs, []string{verb}) && slices.Equal(rule.Resources, []string{resource})
	})...)
}

func TestNoNodeStopsForAPodThatTheQuotaHasNoRoomFor(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withCPUs("1")))

	t.Log("each pod fits, and the third does not once the others have grown")
	setQuota(c, "5")
	s.AssertRefused(c, stack.Net(withCPUs("2")), `ResourceQuota team has no room for the next pod of net-c-0`)

	t.Log("an account that may not list quotas finds that out just before the third would stop")
	watch := c.Watch(nodes)
	s.Env = append(s.Env, "KUBECONFIG="+without(t, c, "list", "resourcequotas"))
	stack.AssertSays(t, s.PreviewFails(stack.Net(withCPUs("4"))), `ResourceQuota team has no room`)
	stack.AssertSays(t, s.UpFails(stack.Net(withCPUs("2").With(`rollout: {timeoutSeconds: 8}`))),
		`quotas .* was not checked: this account may not list resourcequotas`, `could not restart net-c-0: ResourceQuota team`)
	assert.Equal(t, []string{"net-a-0", "net-b-0"}, watch.Restarts())

	setQuota(c, "6")
	s.Up(stack.Net(withCPUs("2")))
	c.AwaitReady(nodes, 3)
}

func TestANodeWhoseClaimWasDeletedIsNotStoppedAndItsDiskCanBeSaved(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.WithStorage()))
	volumeOf := func() string { return c.Kubectl("get", "pvc/data-net-b-0", "-o", "jsonpath={.spec.volumeName}") }
	volume := volumeOf()
	c.Kubectl("delete", "pvc/data-net-b-0", "--wait=false")
	edited := stack.Net(stack.WithStorage().With(`image: "node:2"`))

	stack.AssertSays(t, s.Preview(stack.Net(stack.WithStorage())), `warning: storage: claim data-net-b-0 has been deleted`)
	s.AssertRefused(c, edited, `claim data-net-b-0 has been deleted.*would lose its disk`)

	commands := regexp.MustCompile(`(?m)^ +kubectl (.*)$`).FindAllStringSubmatch(stack.Failure(s.PreviewFails(edited)), -1)
	require.Len(t, commands, 4)
	for _, command := range commands {
		c.Kubectl(strings.Fields(strings.ReplaceAll(command[1], "'", ""))...)
	}
	c.AwaitReady(nodes, 3)
	s.Up(edited)
	assert.Equal(t, volume, volumeOf())
}

func TestNoNodeStopsWhereAdmissionLeavesTooFewHosts(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := withCPUs("1").With(`spreadHostsRequired: true`)
	s.Up(stack.Net(inputs))
	var patch atomic.Value
	patch.Store("")
	c.Admit(func(resource string, _ []byte) (string, string) {
		if resource != "pods" {
			return "", ""
		}
		return patch.Load().(string), ""
	})
	edited := stack.Net(inputs.With(`image: "node:2"`))

	patch.Store(`[{"op": "add", "path": "/spec/nodeSelector", "value": {"kubernetes.io/hostname": "host-1"}}]`)
	s.AssertRefused(c, edited, `with no host`)

	t.Log("a full quota does not hide what admission adds")
	setQuota(c, "3")
	patch.Store(`[{"op": "add", "path": "/spec/affinity/nodeAffinity", "value": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
  {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": ["host-3"]}]}]}}}]`)
	s.AssertRefused(c, edited, `with no host: 3 nodes need a host each, and 2 can take one`)
}

func TestAClaimThatCouldNeverBeMadeIsRefusedOnTheFirstUpdate(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	c.Apply(`{apiVersion: v1, kind: LimitRange, metadata: {name: disks}, spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 5Gi}}]}}`)
	s.AssertRefused(c, stack.Net(stack.WithStorage().With(`instances: {a: {storage: {data: {size: 10Gi}}}, b: {storage: {data: {storageClassName: standrad}}}}`)),
		`instances.a.storage.data: .*maximum storage usage`, `instances.b.storage.data.storageClassName: .*"standrad".*standard`)

	t.Log("a class that the same program makes is no fault")
	withClass := func(ctx *pulumi.Context) error {
		var class struct{ pulumi.CustomResourceState }
		properties := pulumi.ToMap(stack.Inputs{}.With(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: own},
  provisioner: volumes.test/provisioner, volumeBindingMode: WaitForFirstConsumer}`))
		if err := ctx.RegisterResource("kubernetes:storage.k8s.io/v1:StorageClass", "own", properties, &class); err != nil {
			return err
		}
		return stack.Net(stack.WithStorage().With(`storage: {data: {storageClassName: own}}`), pulumi.DependsOn([]pulumi.Resource{&class}))(ctx)
	}
	s.Preview(withClass)
	s.Up(withClass)
}

func TestACheckThatTheClusterFailsIsNamedAndNotPassed(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	var failing atomic.Value
	failing.Store("none")
	s := stack.New(t, stack.Options{Kubeconfig: c.Intercept(func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		if request.UserAgent() == "pulumi-nodenetwork" && strings.HasSuffix(request.Method+" "+path.Base(request.URL.Path), failing.Load().(string)) {
			http.Error(reply, "out of order", http.StatusInternalServerError)
		} else {
			forward.ServeHTTP(reply, request)
		}
	})})
	s.Up(stack.Net(withCPUs("1")))
	watch, edited := c.Watch(nodes), stack.Net(withCPUs("2"))

	for request, check := range map[string]string{
		"POST pods": "admits the new pods", "GET resourcequotas": "quotas", "GET nodes": "(?i)placement", "GET poddisruptionbudgets": "as Pulumi has saved",
	} {
		failing.Store(request)
		stack.AssertSays(t, s.Preview(edited), check+".* was not checked: .*out of order", "3 nodes will restart")
		stack.AssertSays(t, s.UpFails(edited), "nothing was changed.*out of order")
	}
	assert.Empty(t, watch.Restarts())
}

func TestAQuotaCanBeRaisedByTheUpdateThatNeedsIt(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := func(cpus, limit string) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			var quota struct{ pulumi.CustomResourceState }
			properties := pulumi.ToMap(stack.Inputs{}.With(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {cpu: %q}}}`, limit))
			if err := ctx.RegisterResource("kubernetes:core/v1:ResourceQuota", "team", properties, &quota); err != nil {
				return err
			}
			return stack.Net(withCPUs(cpus), pulumi.DependsOn([]pulumi.Resource{&quota}))(ctx)
		}
	}
	s.Up(program("1", "3"))
	stack.AssertSays(t, s.Preview(program("2", "6")), `warning: template: ResourceQuota team has no room`)
	s.Up(program("2", "6"))
	c.AwaitReady(nodes, 3)
}
