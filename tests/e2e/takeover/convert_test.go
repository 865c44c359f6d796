package takeover_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// This holds the convert command's idea of a default against a real API server's.
func TestLiveObjectsConvertAsTheFileThatMadeThem(t *testing.T) {
	t.Parallel()
	const written = "testdata/written.yaml"
	c := cluster.WithHosts(t, 1)
	c.Kubectl("apply", "--filename", written)
	inputs := plugin(t, c, "", "convert", written)
	for _, format := range []string{"yaml", "json"} {
		live := c.Kubectl("get", "statefulsets,services", "--show-managed-fields", "--output", format)
		assert.Equal(t, inputs, strings.Replace(plugin(t, c, live, "convert"), "namespace: default\n", "", 1), format)
	}

	c.AddNamespace("again", nil)
	c.Kubectl("delete", "service", "db-public")
	inputs = strings.Replace(inputs, "\n", "\nnamespace: again\n", 1)
	c.Apply(plugin(t, c, inputs, "render"))
	podSpec := func(namespace string) string {
		return c.Kubectl("get", "statefulset", "db", "--namespace", namespace, "--output", "jsonpath={.spec.template.spec}{.spec.volumeClaimTemplates}")
	}
	assert.Equal(t, podSpec("default"), podSpec("again"), "the server fills in all that was dropped")
	assert.Equal(t, inputs, plugin(t, c, c.Kubectl("get", "all,poddisruptionbudgets", "--namespace", "again", "--output", "yaml"), "convert"))
}

func TestAConvertedProgramRunsAsPrintedAndKeepsEveryText(t *testing.T) {
	for format, file := range map[string]string{"program": "Pulumi.yaml", "hcl": "main.hcl"} {
		t.Run(format, func(t *testing.T) {
			c, s := stack.OnSharedCluster(t)
			texts := treetest.Texts(2, 1000)
			args, err := json.Marshal(texts)
			require.NoError(t, err)
			// The two sets and the two client Services are unlike, which HCL has to allow for, and YAML stumbles over an instance called replicas.
			set, _, _ := strings.Cut(strings.ReplaceAll(manifest, "NAME", "db"), "---")
			c.Apply(strings.NewReplacer("{name: db,", "{name: db-replicas,", "replicas: 2", "replicas: 1", "{app: db}}", "{app: db, set: x}}", "env: [", "args: "+string(args)+"\n          env: [{name: A}, ").Replace(set))
			c.Apply(strings.Replace(strings.ReplaceAll(manifest, "NAME", "db"), "port: 5432", "port: 5432, targetPort: 6432", 1))
			c.Apply("{apiVersion: v1, kind: Service, metadata: {name: admin}, spec: {selector: {app: db, set: x}, ports: [{name: a, port: 80, targetPort: admin}, {name: b, port: 81}]}}")
			c.AwaitReady("app=db", 3)
			const specs = "--output=jsonpath={.items[*].spec.template.spec}{.items[*].spec.ports}"
			before := c.Kubectl("get", "statefulsets,services", specs)

			s.WriteProject("name: test\nruntime: hcl\n")
			program := plugin(t, c, c.Kubectl("get", "statefulsets,services,poddisruptionbudgets", "--output=yaml"), "convert", "-o", format)
			require.NoError(t, os.WriteFile(filepath.Join(s.Dir, file), []byte(program), 0o600))
			upAsPrinted(s)
			assert.Equal(t, texts, c.Pod("db-replicas-0").Spec.Containers[0].Args)
			assert.Equal(t, "replicas", c.Pod("db-replicas-0").Labels["instance"])
			assert.Equal(t, before, c.Kubectl("get", "statefulsets,services", specs))
		})
	}
}

// upAsPrinted makes a stack for the project that convert has named, and updates it.
func upAsPrinted(s *stack.Stack) {
	s.Pulumi("stack", "init", "converted", "--secrets-provider=hashivault://test")
	s.Pulumi("up", "--yes")
	s.ExpectNoChanges(nil)
}

func TestTwoNetworksThatNameOneHeadlessServiceAreToldToDropIt(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	const advice = "drop headlessService from this network"
	one, two := inputsOf("one"), inputsOf("two").With("headlessService: {name: peers-one}")
	stack.AssertSays(t, s.PreviewFails(stack.All(stack.Network("one", one), stack.Network("two", two))), advice)

	s.Up(stack.Network("one", one))
	second := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	for _, inputs := range []stack.Inputs{two, two.With("takeOver: true")} {
		second.AssertRefused(c, stack.Network("two", inputs), "Service peers-one belongs to the network one", advice)
	}
	second.Up(stack.Network("two", two.With("headlessService: null")))
}
