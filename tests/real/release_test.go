package real

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/typescript"
)

// crashesLate is an etcd that exits 20 seconds after each start has made it healthy.
const crashesLate = `
etcd-server "$@" &
server=$!
trap 'kill $server; wait $server; exit' TERM
until wget -q -O - http://127.0.0.1:2379/health 2>/dev/null | grep -q true; do sleep 1; done
sleep 20 &
wait $!
echo "panic: the new release has a bug"
exit 2
`

func (e example) pushLateCrash() string {
	program, err := os.ReadFile(process.Tool(e.t, "etcd"))
	require.NoError(e.t, err)
	server := filepath.Join(e.t.TempDir(), "etcd-server")
	require.NoError(e.t, os.WriteFile(server, program, 0o700))
	return e.cluster.Registry.Push("etcd:late", registry.Image{Programs: []string{server, process.Tool(e.t, "etcdctl")}, Scripts: map[string]string{"etcd": crashesLate}})
}

func (e example) nodesOn(image string) (nodes []string) {
	for node, has := range e.cluster.Images(cluster.Nodes(e.name)) {
		if has == image {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func TestEtcdLosesOneNodeAndNoWriteToABadReleaseThatAPlainRollingUpdateSpreads(t *testing.T) {
	e := newExample(t, etcd)
	c, nodes := e.cluster, cluster.Nodes("etcd")
	e.stack.Pulumi("config", "set", "onFailure", "revert")
	e.up()
	e.startClient()
	before, bad, watch := c.Images(nodes), e.pushLateCrash(), c.Watch(nodes)

	e.stack.Pulumi("config", "set", "image", bad)
	fails := typescript.New(t, e.stack, process.InRepository("examples", "etcd", "index.ts")).StartUp()
	c.Await("a node on the new image", func() bool { return len(e.nodesOn(bad)) > 0 })
	tried := e.nodesOn(bad)[0]
	c.AwaitPod(tried, cluster.IsReady)
	// One of the other two may lead, and its loss would make the node on trial unready before it has crashed.
	lost := "etcd-server-0"
	for node, metrics := range e.inEachNode("wget -q -O - http://127.0.0.1:2379/metrics") {
		if node != tried && !strings.Contains(metrics, "\netcd_server_is_leader 1") {
			lost = node
		}
	}
	assert.Equal(t, before[lost], c.LosePod(lost).Spec.Containers[0].Image)

	output := fails()
	t.Log(stack.Diagnostics(output))
	stack.AssertSays(t, output, tried+` had been up for \d+s of the 1m0s of its trial`, "the new release has a bug", "the last good template is back, also on "+tried)
	c.AwaitReady(nodes, 3)
	assert.Equal(t, before, c.Images(nodes))
	assert.Equal(t, []string{tried, lost, tried}, watch.Restarts())
	e.awaitWrites()
	e.assertNoWriteIsLost()

	e.rollPlainly(bad, 0)
	assert.Len(t, e.nodesOn(bad), 3)
}
