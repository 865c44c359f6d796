package convert

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// statefulSet takes edits as treetest.Edit does, so its first container is spec.MAIN.
func statefulSet(t *testing.T, name string, edits ...string) property.Value {
	return treetest.Edit(t, treetest.Value(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %[1]s}, spec: {
		serviceName: peers, podManagementPolicy: Parallel, selector: {matchLabels: {app: db, set: %[1]s}},
		template: {metadata: {labels: {app: db, set: %[1]s}}, spec: {containers: [{name: db, image: "db:1"}]}}}}`, name)), edits...)
}

func clientService(t *testing.T, name string, edits ...string) property.Value {
	return treetest.Edit(t, treetest.Value(t, fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s},
		spec: {selector: {app: db}, ports: [{port: 5432}]}}`, name)), edits...)
}

func peers(t *testing.T, edits ...string) property.Value {
	return clientService(t, "peers", append([]string{"spec.clusterIP = None", "spec.publishNotReadyAddresses = true"}, edits...)...)
}

func disruptionBudget(t *testing.T, name, bound string) property.Value {
	return treetest.Value(t, fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {selector: {matchLabels: {app: db}}, %s}}`, name, bound))
}

func deployment(t *testing.T, podLabels string) property.Value {
	return treetest.Value(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: proxy}, spec: {template: {metadata: {labels: `+podLabels+`}}}}`)
}

// pair is two sets with the headless Service. The edits go to the second set.
func pair(t *testing.T, edits ...string) []property.Value {
	return []property.Value{statefulSet(t, "db-a"), statefulSet(t, "db-b", edits...), peers(t)}
}

func try(bodies ...property.Value) (Result, error) {
	objects := make([]Object, len(bodies))
	for i, body := range bodies {
		objects[i] = Object{Kind: tree.Text(tree.Get(body, "kind")), Line: i + 1, Body: body}
	}
	return Network(objects)
}

func converted(t *testing.T, bodies ...property.Value) (inputs property.Value, notes string) {
	t.Helper()
	result, err := try(bodies...)
	require.NoError(t, err)
	return property.New(result.Inputs), strings.Join(append(result.Warnings, result.Notes...), "\n")
}

func rendered(t *testing.T, inputs property.Value) []property.Value {
	t.Helper()
	network, _, err := settings.ParseNetwork("", inputs.AsMap())
	require.NoError(t, err)
	return each(render.Network(network).All(), func(object render.Object) property.Value { return property.New(object.Body) })
}
