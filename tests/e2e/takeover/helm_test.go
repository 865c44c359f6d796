package takeover_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAHelmReleaseIsConvertedAndTakenOverOnceHelmHasForgottenIt(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	helm := func(args ...string) string { return run(t, c, "", process.Tool(t, "helm"), args...) }
	helm("install", "db", filepath.Join("testdata", "chart"))
	c.Kubectl("patch", "service/db", "--subresource=status", "--field-manager=pulumi-cloud-controller", `--patch={"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}}`)
	db := observe(t, c, "db")

	convert := exec.CommandContext(t.Context(), "sh", "-ec", manual.Block(t, "docs/takeover.md", "Convert"))
	convert.Dir, convert.Env = s.Dir, s.Env
	notes, err := convert.CombinedOutput()
	require.NoError(t, err, "%s", notes)
	assert.Contains(t, string(notes), "OrderedReady")
	text, err := os.ReadFile(filepath.Join(s.Dir, "network.yaml"))
	require.NoError(t, err)
	inputs := stack.Inputs{}.With("%s", text).With("takeOver: true")
	assert.Equal(t, true, inputs["spreadHostsRequired"])

	c.Shell(advised(t, s.AssertRefused(c, stack.Net(inputs), "the Helm release db still has StatefulSet db, Service peers-db, Service db, and `helm uninstall`")))
	assert.Empty(t, helm("list", "--short"))
	stack.AssertSays(t, s.Preview(stack.Net(inputs)), `The pod template of db differs from the live one in:\n *~ spec.affinity.podAntiAffinity.required\w+\n *2 nodes will restart`)
	s.Up(stack.Net(inputs))
	db.assertTakenOver()
	assert.NotContains(t, c.Kubectl("get", "statefulsets,services", "--output=jsonpath={.items[*].metadata}"), "meta.helm.sh")
	assert.Contains(t, c.Kubectl("get", "configmaps", "--output=name"), "db-conf")
	var outputs struct {
		Endpoints map[string]struct{ External string }
	}
	s.Output("net", &outputs)
	assert.Equal(t, "192.0.2.7", outputs.Endpoints["db"].External)
	s.ExpectNoChanges(stack.Net(inputs))
}
