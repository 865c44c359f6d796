package takeover_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestATakeoverThatWouldLoseDataANodeOrAnAddressIsRefused(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	db := apply(t, c, "db")
	for edit, patterns := range map[string][]string{
		`{storage: {data: null, chain: {size: 2Gi}}, template: {spec: {containers: [{name: node, image: a}]}}, instances: {main: {replicas: 1}}, services: {client: {spec: {type: null}}}}`: {
			`claim template data, which the program lacks`, `db has 2 nodes, and instances.main.replicas is 1`, `Service db has the type NodePort`,
		},
		`{storage: {data: {size: 1Gi, storageClassName: other, accessModes: [ReadWriteMany]}}, services: {client: {spec: {ports: [{name: other, port: 5432}]}}}}`: {
			`storage.data.size differs.*which has 2Gi`, `storage.data.storageClassName differs`, `storage.data.accessModes differs`, `would lose the node port 3\d+`,
		},
		`{headlessService: {name: db}, services: {client: {name: peers-db}}, network: other}`: {
			`Service db has the clusterIP "1.*gives it "None"`, `Service peers-db has the clusterIP "None"`, `PodDisruptionBudget db covers the pods`,
		},
		`services: {client: {spec: {selector: {statefulset.kubernetes.io/pod-name: db-0}}}}`: {`Service db selects db-1, and would no longer`},
		`template: {spec: {nodeSelector: {disk: none}}}`:                                     {`would leave db-1 with no host`},
	} {
		s.AssertRefused(c, stack.Net(takingOver("db").With("%s", edit)), patterns...)
	}

	weak := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", manual.Rules(t, process.InRepository())...)})
	weak.AssertRefused(c, stack.Net(takingOver("db")), `pod db-0 cannot be labelled: this account may not patch pods`)

	c.Kubectl("label", "pod", "db-0", "role=primary")
	c.Kubectl("patch", "statefulset/db", "--type=merge", `--patch={"metadata": {"finalizers": ["example.com/hold"]}}`)
	c.Kubectl("create", "configmap", "operator")
	uid := c.Kubectl("get", "configmap", "operator", "--output=jsonpath={.metadata.uid}")
	c.Kubectl("patch", "statefulset/db", "--type=merge", `--patch={"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "operator", "uid": "`+uid+`"}]}}`)
	s.AssertRefused(c, stack.Net(takingOver("db")), `label role=primary, and this network needs role=node`, `finalizer example.com/hold`, `StatefulSet db is owned by ConfigMap operator`)
	db.assertKept()
	assert.Empty(t, db.watch.Restarts())
}

func TestAServiceKeepsItsPodsAndItsOutsideAddresses(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	apply(t, c, "db")
	c.Kubectl("patch", "service/db", "--type=merge", `--patch={"spec": {"type": "LoadBalancer", "loadBalancerIP": "192.0.2.7", "externalIPs": ["192.0.2.8"],
		"loadBalancerSourceRanges": ["192.0.2.0/24"], "selector": {"apps.kubernetes.io/pod-index": "0"}}}`)
	c.Kubectl("run", "other", "--image=node:1", "--labels=app=db")
	inputs := takingOver("db").With(`services: {client: {spec: {type: LoadBalancer}}}`)
	s.AssertRefused(c, stack.Net(inputs), `192.0.2.8 in spec.externalIPs`, `192.0.2.7 in spec.loadBalancerIP`, `in spec.loadBalancerSourceRanges`, `Service peers-db selects other, and would no longer`)

	c.Kubectl("delete", "pod", "other")
	inputs = inputs.With(`services: {client: {spec: {loadBalancerIP: 192.0.2.7, externalIPs: [192.0.2.8], loadBalancerSourceRanges: [192.0.2.0/24]}}}`)
	s.AssertRefused(c, stack.Net(inputs), `Service db would also send its clients to db-1`)
	stack.AssertSays(t, s.Preview(stack.Net(inputs.With(`services: {client: {spec: {selector: {apps.kubernetes.io/pod-index: "0"}}}}`))), `may set up its load balancer: owner\.`)
}

func TestAPreviewWarnsOfWhatATakeoverLeavesBehindAndShowsNoPassword(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	apply(t, c, "db")
	preview := s.Preview(stack.Net(takingOver("db").With(`{headlessService: null, template: {metadata: null, spec: {containers: [{name: node, image: "node:1", env: [{name: PASSWORD, value: other}]}]}}}`)))
	stack.AssertSays(t, preview, `lose their DNS names under Service peers-db`, `Service peers-db selects pods by the label app=db`,
		`OrderedReady`, `claims were deleted with their nodes`, `new claims of storage.data lack some of the labels`,
		`- metadata.labels.app: db`, `~ spec.containers\[node\].env\[PASSWORD\].value\n`, `- spec.containers\[node\].readinessProbe\n`)
	assert.NotContains(t, preview, "hunter-two")
}

func TestAnotherStacksNetworkIsTakenOverOnlyOnceItIsReleased(t *testing.T) {
	c, first := stack.OnSharedCluster(t)
	first.Up(stack.Net(inputsOf("db")))
	db, second := observe(t, c, "db"), stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	second.AssertRefused(c, stack.Net(takingOver("db")), `StatefulSet db already exists.*belongs to another NodeNetwork`, `Pulumi made Service db for another resource`)

	c.Kubectl("annotate", "statefulset/db", "service/db", "service/peers-db", "poddisruptionbudget/db", "nodenetwork/released=true")
	second.Up(stack.Net(takingOver("db")))
	db.assertKept()
	assert.Empty(t, db.watch.Restarts())
	assert.NotContains(t, c.Kubectl("get", "statefulsets,services,poddisruptionbudgets", "--output=yaml"), "released")
	second.ExpectNoChanges(stack.Net(takingOver("db")))
}

func TestPlainPulumiResourcesAreTakenOverOnceTheirStackHasLetGo(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(func(ctx *pulumi.Context) error {
		for name, object := range objectsOf("db") {
			token := map[string]string{"StatefulSet": "apps/v1", "Service": "core/v1", "PodDisruptionBudget": "policy/v1"}[object["kind"].(string)]
			if err := ctx.RegisterResource("kubernetes:"+token+":"+object["kind"].(string), name, object, &struct{ pulumi.CustomResourceState }{}); err != nil {
				return err
			}
		}
		return nil
	})
	db := observe(t, c, "db")
	// This program has dropped them, so Pulumi would delete them at the end of the update.
	output := s.AssertRefused(c, stack.Net(takingOver("db")), "Pulumi made StatefulSet db, Service peers-db, Service db, PodDisruptionBudget db.*\n.*pulumi state delete")
	for _, urn := range plainResources.FindAllString(s.Pulumi("stack", "--show-urns"), -1) {
		s.Pulumi("state", "delete", "--yes", urn)
	}
	c.Shell(advised(t, output))
	s.Preview(stack.Net(takingOver("db")))
	s.Up(stack.Net(takingOver("db")))
	db.assertTakenOver()
	s.ExpectNoChanges(stack.Net(takingOver("db")))
}

var plainResources = regexp.MustCompile(`urn:\S+::kubernetes:\S+`)

func objectsOf(name string) map[string]stack.Inputs {
	objects := map[string]stack.Inputs{}
	for i, text := range strings.Split(strings.ReplaceAll(manifest, "NAME", name), "---") {
		objects[fmt.Sprint("object-", i)] = stack.Inputs{}.With("%s", text).With(`metadata: {annotations: {pulumi.com/skipAwait: "true"}}`)
	}
	return objects
}
