// Package treetest writes property values for tests as YAML, in which the tags !secret and !unknown mark a subtree.
package treetest

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

const template = `{spec: {containers: [{name: node, image: "node:1", readinessProbe: {tcpSocket: {port: 3001}}}]}}`

// Network returns the inputs of a NodeNetwork with the instances a and b, which draw no warning, after some edits.
func Network(t testing.TB, edits ...string) property.Map {
	t.Helper()
	return Edit(t, Value(t, `{network: net, namespace: ns, instances: {a: {}, b: {}}, template: `+template+`}`), edits...).AsMap()
}

// Deployment is Network for a SpreadDeployment.
func Deployment(t testing.TB, edits ...string) property.Map {
	t.Helper()
	return Edit(t, Value(t, `{name: proxy, namespace: ns, template: `+template+`}`), edits...).AsMap()
}

// Expand spells out the abbreviations that paths may use: POD for the template's spec, and MAIN for its first container.
func Expand(text string) string {
	return strings.NewReplacer("POD", "template.spec", "MAIN", "template.spec.containers[0]",
		"REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution",
		"PREFERRED", "preferredDuringSchedulingIgnoredDuringExecution").Replace(text)
}

// Edit applies edits of the form "path = YAML", creating what the path leads through.
func Edit(t testing.TB, v property.Value, edits ...string) property.Value {
	t.Helper()
	for _, edit := range edits {
		path, text, found := strings.Cut(edit, " = ")
		require.True(t, found, "the edit %q has no ' = '", edit)
		v = Put(v, segments(t, path), Value(t, Expand(text)))
	}
	return v
}

// Put sets the value at a path. An index just past the end of a list appends.
func Put(v property.Value, path []property.PathSegment, value property.Value) property.Value {
	if len(path) == 0 {
		return value
	}
	if key, ok := path[0].(property.KeySegment); ok {
		return tree.Edit(v, func(field property.Value) property.Value { return Put(field, path[1:], value) }, key.Key())
	}
	items, index := tree.Items(v), path[0].(property.IndexSegment).Index()
	if index == len(items) {
		items = append(items, property.Value{})
	}
	items[index] = Put(items[index], path[1:], value)
	return tree.List(items...).WithSecret(v.Secret())
}

// At returns the value at a path, or null. It is secret if anything that the path leads through is.
func At(t testing.TB, v property.Value, path string) property.Value {
	t.Helper()
	for _, segment := range segments(t, path) {
		switch segment := segment.(type) {
		case property.KeySegment:
			v = tree.Get(v, segment.Key())
		case property.IndexSegment:
			require.Less(t, segment.Index(), len(tree.Items(v)), "a list on the way to %s is too short", path)
			v = tree.Items(v)[segment.Index()]
		}
	}
	return v
}

func segments(t testing.TB, text string) []property.PathSegment {
	t.Helper()
	var path property.Path
	require.NoError(t, path.UnmarshalText([]byte(Expand(text))))
	var segments []property.PathSegment
	for segment := range path.Segments {
		segments = append(segments, segment)
	}
	return segments
}

// Value reads YAML.
func Value(t testing.TB, text string) property.Value {
	t.Helper()
	var document yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(text), &document), text)
	return fromNode(t, document.Content[0])
}

func fromNode(t testing.TB, node *yaml.Node) property.Value {
	switch node.Tag {
	case "!unknown":
		return tree.Unknown
	case "!secret":
		untagged := *node
		untagged.Tag = ""
		return fromNode(t, &untagged).WithSecret(true)
	}
	switch node.Kind {
	case yaml.MappingNode:
		fields := tree.Fields{}
		for i := 0; i < len(node.Content); i += 2 {
			fields[node.Content[i].Value] = fromNode(t, node.Content[i+1])
		}
		return property.New(fields)
	case yaml.SequenceNode:
		var items []property.Value
		for _, item := range node.Content {
			items = append(items, fromNode(t, item))
		}
		return tree.List(items...)
	}
	var scalar any
	require.NoError(t, node.Decode(&scalar))
	if number, ok := scalar.(int); ok {
		scalar = float64(number)
	}
	v, err := property.Any(scalar)
	require.NoError(t, err)
	return v
}

// Format writes a value as YAML that Value reads back.
func Format(t testing.TB, v property.Value) string {
	t.Helper()
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	require.NoError(t, encoder.Encode(toNode(t, v)))
	return text.String()
}

func toNode(t testing.TB, v property.Value) *yaml.Node {
	node := &yaml.Node{}
	switch {
	case v.IsComputed():
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!unknown"}
	case v.IsMap():
		node.Kind = yaml.MappingNode
		for key, value := range v.AsMap().AllStable {
			node.Content = append(node.Content, toNode(t, property.New(key)), toNode(t, value))
		}
	case v.IsArray():
		node.Kind = yaml.SequenceNode
		for _, item := range v.AsArray().All {
			node.Content = append(node.Content, toNode(t, item))
		}
	default:
		require.NoError(t, node.Encode(tree.Plain(v)))
	}
	if v.Secret() {
		node.Tag = "!secret"
	}
	return node
}

// Equal asserts that a value is the one written, with its secrets and unknowns in the same places.
func Equal(t testing.TB, want string, got property.Value) {
	t.Helper()
	assert.Equal(t, Format(t, Value(t, Expand(want))), Format(t, got))
}
