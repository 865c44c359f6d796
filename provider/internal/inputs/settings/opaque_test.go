package settings

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/asset"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// eachSubtree visits a value and everything in it.
func eachSubtree(v property.Value, path []property.PathSegment, visit func([]property.PathSegment)) {
	visit(path)
	for i, item := range tree.Items(v) {
		eachSubtree(item, append(slices.Clone(path), property.NewSegment(i)), visit)
	}
	if v.IsMap() {
		for key, field := range v.AsMap().AllStable {
			eachSubtree(field, append(slices.Clone(path), property.NewSegment(key)), visit)
		}
	}
}

func TestAnUnknownAnywhereInAValidTemplateDrawsNoProblem(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(validPods)) {
		inputs := property.New(treetest.Network(t, validPods[name]...))
		eachSubtree(tree.Get(inputs, "template"), []property.PathSegment{property.NewSegment("template")}, func(path []property.PathSegment) {
			_, warnings, err := ParseNetwork("", treetest.Put(inputs, path, tree.Unknown).AsMap())
			assert.NoError(t, err, "%s, unknown at %v", name, path)
			assert.Empty(t, warnings, "%s, unknown at %v", name, path)
		})
	}
}

func TestASecretAnywhereAppearsInNoMessage(t *testing.T) {
	const secret = "hunter2"
	inputs := property.New(treetest.Network(t, append(slices.Concat(
		validPods["variables of every kind"], validPods["quantities in every spelling"], validPods["a volume with no source"],
		validPods["one term that can hold"], validPods["a toleration of everything"], validPods["one port on two protocols"],
	), "storage.data = {size: 1Gi, accessModes: [ReadWriteOnce], storageClassName: x}", "files.conf = {data: {a: b}, defaultMode: 256}",
		"services.p2p = {instance: a, spec: {type: NodePort, selector: {a: b}, ports: [{port: 1, targetPort: x}]}}", "labels.role = node",
		"rollout = {order: [a], strategy: guarded}", "externallyManaged = [spec.replicas]", "instances.a = {statefulSetName: x, replicas: 1}")...))

	refused := 0
	eachSubtree(inputs, nil, func(path []property.PathSegment) {
		if len(path) == 0 {
			return
		}
		for _, text := range []string{secret, secret + " /..!", "spec." + secret, "72220002GB", "72220002.5", "-72220002"} {
			leaf := treetest.Value(t, text)
			values := []property.Value{leaf.WithSecret(true), tree.List(leaf).WithSecret(true), tree.Map(tree.Fields{"key": leaf}).WithSecret(true)}
			for _, value := range values {
				_, warnings, err := ParseNetwork("", treetest.Put(inputs, path, value).AsMap())
				if err != nil {
					refused++
				}
				assert.NotRegexp(t, secret+"|72220002", fmt.Sprint(warnings, err), "at %v", path)
			}
		}
	})
	assert.Greater(t, refused, 1000)
}

func TestTheKeysOfASecretMapAppearInNoMessage(t *testing.T) {
	faults := faultsOf(t, "template.metadata.labels = !secret {hunter 2: x}", "files.conf = {secret: true, data: !secret {hunter/2: 1}}")
	assert.Len(t, faults, 3)
	assert.NotContains(t, faults.Error(), "hunter")
}

func TestWhatKubernetesCannotTakeIsRefused(t *testing.T) {
	file, err := asset.FromText("content")
	require.NoError(t, err)
	inputs := property.New(treetest.Network(t, "POD.deep = "+strings.Repeat("[", 70)+strings.Repeat("]", 70), "POD.infinite = .inf"))
	inputs = tree.Set(inputs, property.New(file), "template", "spec", "newer", "field")
	inputs = tree.Set(inputs, property.New(file), "files", "conf", "data", "file")

	_, _, err = ParseNetwork("", inputs.AsMap())
	var faults Problems
	require.ErrorAs(t, err, &faults)
	assertProblems(t, faults, "POD.deep: more than 64 levels", "POD.infinite: not finite", "POD.newer: holds an asset",
		"files.conf.data.file: must be text, not an asset")
}

func TestDecodeRevealsSecretsAndListsUnknowns(t *testing.T) {
	var container corev1.Container
	unknown, err := Decode(treetest.Value(t, "{name: !secret x, image: !unknown , args: [a, !unknown , c], newer: 1}"), &container)
	require.NoError(t, err)
	assert.Equal(t, corev1.Container{Name: "x", Args: []string{"a", "", "c"}}, container)
	assert.Equal(t, []property.Path{property.Path{}.AppendKey("args").AppendIndex(1), property.Path{}.AppendKey("image")}, unknown)
}

func TestDecodeQuotesNoSecretWhenItFails(t *testing.T) {
	_, err := Decode(treetest.Value(t, "{containerPort: !secret 7222.5}"), &corev1.ContainerPort{})
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "7222")
}
