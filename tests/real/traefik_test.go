package real

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestTraefikRoutesAnIngressWithTheExamplesArgumentsAndRights(t *testing.T) {
	// One of the three pods runs, and KWOK plays the others.
	c := cluster.Start(t, cluster.Options{Hosts: []cluster.Host{{Name: "host-1", Real: true}, {Name: "host-2"}, {Name: "host-3"}}})
	c.ExplainFailure(t.Failed)
	c.AddNamespace("traefik", nil)
	image := c.Registry.Push("traefik:1", registry.Image{Programs: []string{process.Tool(t, "traefik")}, Entrypoint: []string{"traefik"}})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig, Project: process.InRepository("examples", "traefik")})
	s.Pulumi("config", "set", "image", image)
	s.Up(nil)
	c.AwaitReady("deployment=traefik", 3)

	c.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: site, labels: {app: site}}, spec: {nodeName: host-1,
		containers: [{name: site, image: %q, command: [httpd, -f, -h, /etc]}]}}`, c.Registry.Push("site:1", registry.Image{})))
	c.Kubectl("create", "service", "clusterip", "site", "--tcp=80")
	c.Kubectl("create", "ingress", "site", "--class=traefik", "--rule=site.example/*=site:80")

	var traefik string
	for pod, host := range c.Placement("deployment=traefik") {
		if host == "host-1" {
			traefik = pod
		}
	}
	get := func(host string) string {
		return c.Exec(traefik, "sh", "-c", "wget -q -O - --header 'Host: "+host+"' http://127.0.0.1:8000/image || true")
	}
	c.Await("a route to the site", func() bool { return strings.Contains(get("site.example"), "site:1") })
	assert.Contains(t, get("other.example"), "404")
}
