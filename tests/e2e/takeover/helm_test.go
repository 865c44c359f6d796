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

	variables := []string{"NAMESPACE=" + c.Namespace, "RELEASE=db"}
	convert := exec.CommandContext(t.Context(), "sh", "-ec", manual.Block(t, "docs/takeover.md", "Convert")+"mv Pulumi.yaml live.yaml\n"+manual.Block(t, "docs/takeover.md", "Convert a release"))
	convert.Dir, convert.Env = s.Dir, append(variables, s.Env...)
	remarks, err := convert.CombinedOutput()
	require.NoError(t, err, "%s", remarks)
	assert.Contains(t, string(remarks), "OrderedReady")
	s.Pulumi("stack", "init", "converted", "--secrets-provider=hashivault://test")
	program, err := os.ReadFile(filepath.Join(s.Dir, "Pulumi.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(program), "spreadHostsRequired: true")
	ofLive, err := os.ReadFile(filepath.Join(s.Dir, "live.yaml"))
	require.NoError(t, err)
	assert.Contains(t, string(ofLive), "spreadHostsRequired: true")
	s.WriteProject(string(program) + "      rollout: {trialSeconds: 0}\noutputs: {endpoints: '${db.endpoints}'}\n")

	refusal := s.AssertRefused(c, nil, "the Helm release db still has StatefulSet db, Service peers-db, Service db, and `helm uninstall`")
	assert.Equal(t, "kubectl delete secret --namespace "+c.Namespace+" --selector owner=helm,name=db", advised(t, refusal))
	// The current namespace is another one, as it often is.
	c.Shell(`cp "$KUBECONFIG" "$DIR/config"; export KUBECONFIG="$DIR/config"; kubectl config set-context --current --namespace default`+"\n"+
		manual.Block(t, "docs/takeover.md", "Make Helm forget"), append(variables, "DIR="+t.TempDir())...)
	assert.Empty(t, helm("list", "--short"))
	stack.AssertSays(t, s.Preview(nil), `The pod template of db differs from the live one in:\n *~ spec.affinity.podAntiAffinity.required\w+\n *2 nodes will restart`)
	s.Up(nil)
	db.assertTakenOver()
	assert.NotContains(t, c.Kubectl("get", "statefulsets,services", "--output=jsonpath={.items[*].metadata}"), "meta.helm.sh")
	assert.Contains(t, c.Kubectl("get", "configmaps", "--output=name"), "db-conf")
	var endpoints map[string]struct{ External string }
	s.Output("endpoints", &endpoints)
	assert.Equal(t, "192.0.2.7", endpoints["db"].External)
	s.ExpectNoChanges(nil)
}
