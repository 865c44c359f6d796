package real

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// Each node serves a file that it wrote when its disk was new.
const webNodes = `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web}
spec:
  replicas: 2
  serviceName: peers
  selector: {matchLabels: {app: web}}
  template: %s
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
{apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: web}, ports: [{name: http, port: 80}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
`

func TestOnARealHostATakeoverKeepsEachNodesDataAndNames(t *testing.T) {
	c := cluster.Start(t, cluster.Options{Hosts: cluster.RealHosts(1)})
	c.ExplainFailure(t.Failed)
	image := c.Registry.Push("shell:1", registry.Image{})
	template := fmt.Sprintf(`{metadata: {labels: {app: web}}, spec: {containers: [{name: node, image: %q, command: [sh, -c, %q],
    readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 2, timeoutSeconds: 10}, volumeMounts: [{name: data, mountPath: /data}]}]}}`,
		image, `[ -e /data/id ] || cat /proc/sys/kernel/random/uuid >/data/id; httpd -h /data; `+serves)
	c.Apply(fmt.Sprintf(webNodes, template))
	c.Kubectl("run", "client", "--image="+image, "--command", "--", "sh", "-c", serves)
	c.AwaitReady("app=web", 2)
	c.AwaitPod("client", cluster.IsReady)

	// DNS and the proxy follow a restart within moments.
	ask := func(command string) (answer string) {
		c.Await("an answer to "+command, func() bool {
			answer = strings.TrimSpace(c.Exec("client", "sh", "-c", "timeout 5 "+command+" 2>/dev/null || true"))
			return answer != ""
		})
		return answer
	}
	ids := func() []string {
		return []string{ask("wget -qO- http://web-0.peers.default.svc.cluster.local/id"), ask("wget -qO- http://web-1.peers.default.svc.cluster.local/id")}
	}
	before, address, watch := ids(), c.Kubectl("get", "service/web", "--output=jsonpath={.spec.clusterIP}"), c.Watch("app=web")

	stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}).Up(stack.Network("web", stack.Inputs{}.With(`
takeOver: true
template: %s
storage: {data: {size: 1Gi}}
instances: {main: {statefulSetName: web, replicas: 2}}
headlessService: {name: peers, ports: [{name: http, port: 80}]}
services: {client: {name: web, spec: {ports: [{port: 80}]}}}`, template)))

	assert.Equal(t, []string{"web-1", "web-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	assert.Equal(t, before, ids())
	assert.Contains(t, before, ask("wget -qO- http://"+address+"/id"))
	records := ask("nslookup -type=SRV _http._tcp.peers.default.svc.cluster.local")
	assert.Contains(t, records, "80 web-0.peers.default.svc.cluster.local")
	assert.Contains(t, records, "80 web-1.peers.default.svc.cluster.local")
}
