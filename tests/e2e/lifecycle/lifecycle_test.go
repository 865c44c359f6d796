// Package lifecycle_test shows on a real control plane how nodes leave, how the application is asked, and how a rollout is held back.
package lifecycle_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }

// application plays the program on the nodes. A step names itself and its node in the path.
type application struct {
	mutex  sync.Mutex
	leader string
	// passed has each step but isLeader that has passed, as in "canStop net-a-0".
	passed []string
	// answer, if it returns true, has answered in the application's place.
	answer func(step, node string, reply http.ResponseWriter, request *http.Request) bool
}

func (a *application) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	step, node, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	a.mutex.Lock()
	answer := a.answer
	a.mutex.Unlock()
	if answer != nil && answer(step, node, reply, request) {
		return
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	switch step {
	case "isLeader":
		if a.leader != node {
			reply.WriteHeader(http.StatusServiceUnavailable)
		}
		return
	case "handOver":
		// As with Redis, the answer comes before the lead has moved.
		time.AfterFunc(500*time.Millisecond, func() { a.lead(request.Header.Get("Peer")) })
	}
	a.passed = append(a.passed, step+" "+node)
}

func (a *application) lead(node string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.leader = node
}

func (a *application) answers(answer func(step, node string, reply http.ResponseWriter, request *http.Request) bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.answer = answer
}

// fails has one step answer 500 with some words.
func (a *application) fails(failing, words string) {
	a.answers(func(step, _ string, reply http.ResponseWriter, _ *http.Request) bool {
		if step == failing {
			http.Error(reply, words, http.StatusInternalServerError)
		}
		return step == failing
	})
}

func (a *application) story() []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Clone(a.passed)
}

func withSteps(inputs stack.Inputs, steps ...string) stack.Inputs {
	for _, step := range steps {
		inputs = inputs.With(`lifecycle: {%s: {httpGet: {port: 8080, path: "/%[1]s/$(node.name)", httpHeaders: [{name: Peer, value: "$(peer.name)"}]}}}`, step)
	}
	return inputs
}

func withClaims(inputs stack.Inputs) stack.Inputs {
	return inputs.With(`{storage: {data: {size: 1Gi}}, template: {spec: {containers: [
		{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}, volumeMounts: [{name: data, mountPath: /data}]}]}}}`)
}

// running is a network named net that is up on three hosts, and watched from then on.
type running struct {
	*application
	cluster *cluster.Cluster
	stack   *stack.Stack
	gate    *cluster.Gate
	watch   *cluster.Watch
}

func start(t *testing.T, inputs stack.Inputs) running {
	t.Helper()
	t.Parallel()
	r := running{gate: &cluster.Gate{}}
	r.cluster = cluster.Shared(t, r.gate.Probe)
	return r.deploy(t, inputs)
}

// startWithApplication is start on a cluster of the test's own, whose nodes answer lifecycle steps.
func startWithApplication(t *testing.T, inputs stack.Inputs) running {
	t.Helper()
	return startOn(t, cluster.Hosts(3), inputs)
}

func startOn(t *testing.T, hosts []cluster.Host, inputs stack.Inputs) running {
	t.Helper()
	t.Parallel()
	r := running{application: &application{}, gate: &cluster.Gate{}}
	r.cluster = cluster.Start(t, cluster.Options{Hosts: hosts, Probe: r.gate.Probe, ReadyAfter: 300 * time.Millisecond, Application: r.application})
	return r.deploy(t, inputs)
}

func (r running) deploy(t *testing.T, inputs stack.Inputs) running {
	t.Helper()
	r.stack = stack.New(t, stack.Options{Kubeconfig: r.cluster.Kubeconfig})
	r.stack.Up(network(inputs))
	r.watch = r.cluster.Watch(nodes)
	return r
}

func network(inputs stack.Inputs) pulumi.RunFunc { return stack.Network("net", inputs) }

// linger keeps a pod Terminating until the returned function is called.
func (r running) linger(node string) (release func()) {
	r.cluster.Kubectl("patch", "pod", node, "-p", `{"metadata":{"finalizers":["example.com/slow"]}}`)
	return func() {
		r.cluster.Kubectl("patch", "pod", node, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	}
}

func (r running) awaitLine(update *stack.Run, words string) {
	update.Await(r.cluster, words, func() bool { return strings.Contains(update.Output(), words) })
}

func (r running) kill(update *stack.Run) {
	update.Kill()
	r.stack.Cancel()
}

func (r running) podNames() []string { return slices.Sorted(maps.Keys(r.cluster.Images(nodes))) }

// assertStopped also requires that no two pods were Terminating at once.
func (r running) assertStopped(t *testing.T, want ...string) {
	t.Helper()
	assert.Equal(t, want, r.watch.Restarts())
	assert.LessOrEqual(t, r.watch.MostTerminating(), 1)
}
