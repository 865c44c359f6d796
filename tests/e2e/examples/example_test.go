// Package examples runs the programs under examples/ on a real control plane. tests/real runs their servers.
package examples

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/typescript"
)

const nextImage = "registry.example/next:2"

// example is one example's stack on a cluster.
type example struct {
	t               *testing.T
	cluster         *cluster.Cluster
	stack           *stack.Stack
	up              func()
	expectNoChanges func()
}

// newExample takes a Go example's program, or nil for one in YAML or HCL.
func newExample(t *testing.T, c *cluster.Cluster, folder string, program pulumi.RunFunc) example {
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig, Project: process.InRepository("examples", folder)})
	return example{t, c, s, func() { s.Up(program) }, func() { s.ExpectNoChanges(program) }}
}

func newTypeScriptExample(t *testing.T, c *cluster.Cluster, folder string) example {
	e := newExample(t, c, folder, nil)
	program := typescript.New(t, e.stack, process.InRepository("examples", folder, "index.ts"))
	e.up, e.expectNoChanges = func() { program.Up() }, func() { program.ExpectNoChanges() }
	return e
}

// changeImage requires that a new image restarts each node of the networks once, and one of a network at a time.
// It returns each network's nodes in the order in which they went.
func (e example) changeImage(networks ...string) map[string][]string {
	uids := e.cluster.UIDs()
	watches := map[string]*cluster.Watch{}
	for _, network := range networks {
		watches[network] = e.cluster.Watch(cluster.Nodes(network))
	}

	e.stack.Pulumi("config", "set", "image", nextImage)
	e.up()

	order := map[string][]string{}
	for network, watch := range watches {
		var nodes []string
		for _, pod := range e.cluster.Pods(cluster.Nodes(network)) {
			nodes = append(nodes, pod.Name)
			assert.True(e.t, cluster.IsReady(&pod), pod.Name)
			assert.Equal(e.t, nextImage, pod.Spec.Containers[0].Image, pod.Name)
		}
		order[network] = watch.Restarts()
		assert.ElementsMatch(e.t, nodes, order[network])
		assert.Equal(e.t, 1, watch.MostDown(), network)
	}
	assert.Equal(e.t, uids, e.cluster.UIDs())
	return order
}

// destroy requires that the pods go and the claims stay.
func (e example) destroy() {
	claims := len(e.cluster.Claims())
	e.stack.Destroy()
	e.cluster.Await("the pods to go", func() bool { return len(e.cluster.Pods("")) == 0 })
	require.Len(e.t, e.cluster.Claims(), claims)
	for _, claim := range e.cluster.Claims() {
		assert.Nil(e.t, claim.DeletionTimestamp, claim.Name)
	}
}

// hostsOf returns the distinct hosts of the pods that a selector matches, sorted.
func (e example) hostsOf(selector string) []string {
	return slices.Compact(slices.Sorted(maps.Values(e.cluster.Placement(selector))))
}

var linuxHosts = []string{"host-1", "host-2", "host-3"}

// mixedHosts are the linuxHosts and as many Windows ones.
func mixedHosts() []cluster.Host {
	hosts := cluster.Hosts(2 * len(linuxHosts))
	for i := len(linuxHosts); i < len(hosts); i++ {
		hosts[i].OS = "windows"
	}
	return hosts
}

// answering stands in for a server that a lifecycle step asks.
func answering(text string) http.Handler {
	return http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { fmt.Fprint(reply, text) })
}
