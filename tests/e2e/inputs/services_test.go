package inputs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestServicesSelectTheirNodesAndNeverStallAnUpdate(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes().With(`{instances: {a: {replicas: 2}, c: {replicas: 0}}, services: {
  all: {spec: {type: LoadBalancer, ports: [{port: 80}]}},
  idle: {instance: c, spec: {ports: [{port: 80}]}},
  each: {instance: a, perNode: true, spec: {ports: [{port: 80}]}}}}`)
	s.Up(stack.Net(inputs))
	selected := func(service string) []string {
		var names []string
		selector := c.Kubectl("get", "service", service, "-o", `go-template={{range $k, $v := .spec.selector}}{{$k}}={{$v}},{{end}}role=node`)
		for _, pod := range c.Pods(selector) {
			names = append(names, pod.Name)
		}
		return names
	}
	assert.Equal(t, []string{"net-a-0", "net-a-1", "net-b-0"}, selected("net-all"))
	assert.Empty(t, selected("net-idle"))
	assert.Equal(t, []string{"net-a-1"}, selected("net-each-a-1"))

	c.Kubectl("wait", "service/net-all", "--for=jsonpath={.status.loadBalancer.ingress}")
	watch := c.Watch(nodes)
	inputs = inputs.With(`{labels: {team: chain}, annotations: {owner: chain}}`)
	s.Up(stack.Net(inputs))
	var outputs struct{ Endpoints map[string]map[string]string }
	s.Output("net", &outputs)
	assert.Len(t, outputs.Endpoints, 4)
	assert.Equal(t, map[string]string{"cluster": "net-all." + c.Namespace + ".svc", "external": "203.0.113.10"}, outputs.Endpoints["net-all"])
	assert.Equal(t, map[string]string{"cluster": "net-idle." + c.Namespace + ".svc"}, outputs.Endpoints["net-idle"])
	assert.Equal(t, "chain", c.StatefulSet("net-a").Labels["team"])
	assert.Empty(t, watch.Restarts())
	s.Refresh()
	s.ExpectNoChanges(stack.Net(inputs))

	s.Up(stack.Net(inputs.With(`services: {awaited: {
  annotations: {pulumi.com/waitFor: "jsonpath={.status.loadBalancer.ingress}"}, instance: c, spec: {type: LoadBalancer, ports: [{port: 80}]}}}`)))
	s.Output("net", &outputs)
	assert.NotEmpty(t, outputs.Endpoints["net-awaited"]["external"])
}
