package manifest

import (
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// yamlProgram writes a Pulumi.yaml whose project and one resource are named as the network is.
func yamlProgram(inputs property.Value) ([]byte, error) {
	if _, err := inputsText(inputs, YAML); err != nil {
		return nil, err
	}
	name := tree.Text(tree.Get(inputs, "network"))
	return marshalYAML(mapping(
		textNode("name"), textNode(name),
		textNode("runtime"), textNode("yaml"),
		textNode("resources"), mapping(textNode(name), mapping(
			textNode("type"), textNode("nodenetwork:NodeNetwork"),
			textNode("properties"), escaped(yamlNode(inputs, "")),
		)),
	))
}

func textNode(text string) *yaml.Node { return yamlNode(property.New(text), "") }

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func sequence(items ...*yaml.Node) *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode, Content: items} }

var (
	// Pulumi YAML reads $$ as $, and ${ as the start of an expression. Any other $ stands for itself.
	interpolations = strings.NewReplacer("$$", "$$$$", "${", "$${")
	// The Pulumi CLI writes a project out and reads it again, and its YAML library garbles several lines that start with white space.
	garbled = regexp.MustCompile(`(?s)^(\n|[\s\x{85}\x{2028}\x{2029}].*\n)`)
)

// escaped has Pulumi YAML take every text for itself.
func escaped(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		node.Content[i] = escaped(child)
	}
	if node.Value = interpolations.Replace(node.Value); !garbled.MatchString(node.Value) {
		return node
	}
	lines := sequence()
	for line := range strings.SplitSeq(node.Value, "\n") {
		lines.Content = append(lines.Content, textNode(line))
	}
	return mapping(textNode("fn::join"), sequence(textNode("\n"), lines))
}
