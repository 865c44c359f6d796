package stack

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// parallelT is a test. The demo, which uses this package too, does not link the package testing.
type parallelT interface {
	process.T
	Parallel()
}

// OnSharedCluster makes a test parallel, and gives it a namespace of a cluster with three hosts, and an empty stack.
func OnSharedCluster(t parallelT) (*cluster.Cluster, *Stack) {
	t.Helper()
	t.Parallel()
	c := cluster.Shared(t, nil)
	return c, New(t, Options{Kubeconfig: c.Kubeconfig})
}

// OnOwnCluster is OnSharedCluster for a test that changes the hosts, or anything else outside one namespace.
func OnOwnCluster(t parallelT) (*cluster.Cluster, *Stack) {
	t.Helper()
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	return c, New(t, Options{Kubeconfig: c.Kubeconfig})
}

// AssertRefused checks that a program fails in a preview and without one, with messages that match each regular expression,
// and that nothing is written to the cluster. It returns what the preview printed.
func (s *Stack) AssertRefused(c *cluster.Cluster, program pulumi.RunFunc, patterns ...string) string {
	s.t.Helper()
	earlier, preview := len(c.Requests()), s.PreviewFails(program)
	AssertSays(s.t, preview, patterns...)
	AssertSays(s.t, s.UpFails(program), patterns...)
	assert.Empty(s.t, c.Requests()[earlier:].Where(cluster.Request.Writes), "requests that change the cluster")
	return preview
}

// ApplyClientSide has the default Kubernetes provider create and update without server-side apply.
func (s *Stack) ApplyClientSide() {
	s.t.Helper()
	s.Pulumi("config", "set", "kubernetes:enableServerSideApply", "false")
}
