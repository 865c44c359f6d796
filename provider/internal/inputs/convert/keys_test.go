package convert

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestAnOwnUseOfAPlainKeySetsPrefixLabels(t *testing.T) {
	const label = "spec.template.metadata.labels."
	node := func(name string, edits ...string) property.Value {
		return statefulSet(t, name, append([]string{label + "role = node", label + "network = db"}, edits...)...)
	}
	for name, objects := range map[string][]property.Value{
		"a role":                   pair(t, label+"role = validator"),
		"a chain's name":           pair(t, label+"network = mainnet"),
		"two networks":             {node("db-a"), node("db-b", label+"network = two")},
		"one instance twice":       {node("db-a", label+"instance = prod"), node("db-b", label+"instance = prod")},
		"no instance's name":       {node("db", label+"instance = Prod_1")},
		"a role set at run time":   append(pair(t), clientService(t, "rw", "spec.selector.role = primary")),
		"a role on a Service":      append(pair(t), clientService(t, "rw", "metadata.labels.role = front")),
		"another workload's nodes": append(pair(t), deployment(t, "{role: node, network: db}")),
	} {
		inputs, notes := converted(t, objects...)
		assert.Equal(t, property.New(true), tree.Get(inputs, "prefixLabels"), name)
		assert.Equal(t, "db", tree.Text(tree.Get(inputs, "network")), name)
		assert.Contains(t, notes, "prefixLabels: is true", name)

		again, _ := converted(t, rendered(t, inputs)...)
		assert.Equal(t, tree.Get(inputs, "template"), tree.Get(again, "template"), name)
		assert.Equal(t, tree.Get(inputs, "instances"), tree.Get(again, "instances"), name)
		assert.Equal(t, property.New(true), tree.Get(again, "prefixLabels"), name)
	}
	for _, objects := range [][]property.Value{pair(t), {node("db-a"), node("db-b", label+"instance = b")}} {
		inputs, _ := converted(t, objects...)
		assert.True(t, tree.Get(inputs, "prefixLabels").IsNull())
	}
}

func TestAServiceKeepsTheLabelsThatAreSetAtRunTime(t *testing.T) {
	for _, selector := range []string{"{app: db, role: replica}", `{app: db, vault-active: "true"}`} {
		inputs, notes := converted(t, append(pair(t), clientService(t, "db-ro", "spec.selector = "+selector))...)
		treetest.Equal(t, selector, tree.Get(inputs, "services", "ro", "spec", "selector"))
		assert.Contains(t, notes, "which the pods can only get as they run")

		inputs, _ = converted(t, append(pair(t), clientService(t, "db-ro", "spec.selector = "+selector), deployment(t, selector))...)
		assert.True(t, tree.Get(inputs, "services").IsNull(), "it is the Deployment's")
	}
}

func TestAChartsHookIsNoWorkload(t *testing.T) {
	pod := treetest.Value(t, "{apiVersion: v1, kind: Pod, metadata: {name: test, labels: {app: db}}}")
	inputs, _ := converted(t, append(pair(t), clientService(t, "db-sql"), pod)...)
	assert.True(t, tree.Get(inputs, "services").IsNull())
	inputs, _ = converted(t, append(pair(t), clientService(t, "db-sql"), treetest.Edit(t, pod, "metadata.annotations = {helm.sh/hook: test}"))...)
	assert.Equal(t, []string{"sql"}, keysOf(tree.Get(inputs, "services")))
}

func TestWhatNeedsADecisionIsApartFromWhatNeedsNone(t *testing.T) {
	result, err := try(pair(t, "spec.ordinals.start = 1", "spec.revisionHistoryLimit = 0")...)
	require.NoError(t, err)
	assert.Regexp(t, "ordinals.start", result.Warnings)
	assert.NotRegexp(t, "revisionHistoryLimit", result.Warnings)
	assert.Regexp(t, "revisionHistoryLimit", result.Notes)
}
