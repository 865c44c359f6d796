package manifest

import (
	"maps"
	"regexp"
	"slices"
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
	name, properties, variables := tree.Text(tree.Get(inputs, "network")), escaped(yamlNode(inputs, "")), mapping()
	for entry := range slices.Chunk(properties.Content, 2) {
		if key := entry[0].Value; slices.Contains(namedByUser, key) && namesAField(tree.Get(inputs, key)) {
			variable := name + "-" + key
			variables.Content = append(variables.Content, textNode(variable), entry[1])
			entry[1] = textNode("${" + variable + "}")
		}
	}
	project := mapping(textNode("name"), textNode(name), textNode("runtime"), textNode("yaml"))
	if len(variables.Content) > 0 {
		project.Content = append(project.Content, textNode("variables"), variables)
	}
	resource := mapping(textNode("type"), textNode("nodenetwork:NodeNetwork"), textNode("properties"), properties)
	project.Content = append(project.Content, textNode("resources"), mapping(textNode(name), resource))
	return marshalYAML(project)
}

// namesAField says whether an entry of a map has the name of a field within an entry, as an instance called replicas may.
// Pulumi YAML then takes the one for the other as it checks types, unless the map is in a variable.
func namesAField(entries property.Value) bool {
	var holdsAName func(v property.Value) bool
	holdsAName = func(v property.Value) bool {
		if v.IsMap() {
			for key, field := range v.AsMap().All {
				if !tree.Get(entries, key).IsNull() || holdsAName(field) {
					return true
				}
			}
		}
		return slices.ContainsFunc(tree.Items(v), holdsAName)
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(entries.AsMap().AsMap())), holdsAName)
}

func textNode(text string) *yaml.Node { return yamlNode(property.New(text), "") }

func mapping(keysAndValues ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: keysAndValues}
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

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
