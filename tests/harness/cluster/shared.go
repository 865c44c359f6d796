package cluster

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// shared has the control planes that the tests of one package share, by whether their pods wait for a Probe.
var shared struct {
	sync.Mutex
	clusters   map[bool]*Cluster
	session    *process.Session
	namespaces int
}

// Shared returns a new namespace of a cluster with three hosts, which other tests use too. It is the default namespace of
// Kubeconfig, and the only one that the methods search. Those that would change what the tests share fail.
//
// With a probe, which may be nil, a pod takes 300 ms more to turn Ready once it has passed. That gives a rollout which does not
// wait the time to take a second node down.
func Shared(t process.T, probe Probe) *Cluster {
	t.Helper()
	c := *sharedCluster(t, probe != nil)
	c.t, c.scratch, c.shared = t, t.TempDir(), true
	c.startFront()
	c.createNamespace(c.Namespace, nil)
	if probe != nil {
		c.startProbing(probe)
	}
	return &c
}

func sharedCluster(t process.T, probed bool) *Cluster {
	shared.Lock()
	defer shared.Unlock()
	require.NotNil(t, shared.session, "the package needs a TestMain that calls cluster.Share")
	if shared.clusters[probed] == nil {
		options := Options{Hosts: Hosts(3), probed: probed}
		if probed {
			options.ReadyAfter = 300 * time.Millisecond
		}
		started := shared.session.Run(func() { shared.clusters[probed] = Start(shared.session, options) })
		require.True(t, started, "the shared cluster did not start")
	}
	shared.namespaces++
	view := *shared.clusters[probed]
	view.Namespace = fmt.Sprint("test-", shared.namespaces)
	return &view
}

// Share runs a package's tests, and then stops the clusters that Shared has started. It is for TestMain.
func Share(tests interface{ Run() int }) {
	shared.clusters, shared.session = map[bool]*Cluster{}, process.NewSession(context.Background())
	defer shared.session.End()
	tests.Run()
}

// scope is the namespace that a search covers.
func (c *Cluster) scope() string {
	if c.shared {
		return c.Namespace
	}
	return metav1.NamespaceAll
}

// unique makes the name of an object that has no namespace this test's own.
func (c *Cluster) unique(name string) string {
	if c.shared {
		return c.Namespace + "-" + name
	}
	return name
}

func (c *Cluster) requireOwn() {
	c.t.Helper()
	require.False(c.t, c.shared, "other tests use this cluster too: start one with cluster.Start")
}
