package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// Format is how inputs are written.
type Format string

// The formats.
const (
	YAML Format = "yaml"
	JSON Format = "json"
	// Program is a whole Pulumi.yaml, and HCL a program for Pulumi's HCL runtime. Both take the network over.
	Program Format = "program"
	HCL     Format = "hcl"
)

// Formats lists them all.
var Formats = []Format{YAML, JSON, Program, HCL}

// keyOrder has the keys that people put first and last in a map. The others stand at the *, by the alphabet.
var keyOrder = strings.Fields(`name network namespace takeOver prefixLabels statefulSetName instance perNode key operator weight type image imagePullPolicy
	command args replicas spreadHosts spreadHostsRequired spreadZones spreadZonesRequired size storageClassName containerPort port targetPort
	metadata labels annotations serviceAccountName initContainers containers ports env envFrom exec httpGet tcpSocket grpc requests mountPath
	* spec volumeMounts volumes template storage files lifecycle instances headlessService services`)

// namedByUser has the maps whose keys are not fields.
var namedByUser = []string{"labels", "annotations", "matchLabels", "nodeSelector", "instances", "services", "storage", "files", "data"}

func orderedKeys(fields property.Map, under string) []string {
	keys := slices.Sorted(fields.Keys())
	rank := func(key string) int { return cmp.Or(slices.Index(keyOrder, key)+1, slices.Index(keyOrder, "*")+1) }
	if !slices.Contains(namedByUser, under) {
		slices.SortStableFunc(keys, func(a, b string) int { return rank(a) - rank(b) })
	}
	return keys
}

func marshalJSON(inputs property.Value) ([]byte, error) {
	var out bytes.Buffer
	err := json.Indent(&out, append(appendJSON(nil, inputs, ""), '\n'), "", "  ")
	return out.Bytes(), err
}

func marshalYAML(root *yaml.Node) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return out.Bytes(), err
}

// needsQuotes matches what some reader of YAML 1.1 or 1.2 takes for other than text, and what a block cannot hold exactly.
var needsQuotes = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<|[-+]?[\d.][\d_.:]*(e[-+]?\d+)?|[-+]?0[box][\da-f_]+|\d{4}-\d\d?-\d\d?([t ].*)?)$` +
	`|^\s|[\r\x{85}\x{2028}\x{2029}]`)

func yamlNode(v property.Value, under string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch {
	case v.IsMap():
		node.Kind = yaml.MappingNode
		for _, key := range orderedKeys(v.AsMap(), under) {
			node.Content = append(node.Content, yamlNode(property.New(key), ""), yamlNode(v.AsMap().Get(key), key))
		}
	case v.IsArray():
		node.Kind = yaml.SequenceNode
		for _, item := range v.AsArray().All {
			node.Content = append(node.Content, yamlNode(item, ""))
		}
	case v.IsString():
		if node.SetString(v.AsString()); needsQuotes.MatchString(node.Value) {
			node.Style = yaml.DoubleQuotedStyle
		}
	default:
		node.Value = string(appendJSON(nil, v, ""))
	}
	return node
}

// unprintable matches what JSON may hold as it is, and a YAML parser refuses or takes for a line break.
var unprintable = regexp.MustCompile(`[\x7f-\x9f\x{feff}\x{fffe}\x{ffff}]`)

func appendJSON(out []byte, v property.Value, under string) []byte {
	switch {
	case v.IsMap():
		out = append(out, '{')
		for _, key := range orderedKeys(v.AsMap(), under) {
			out = append(appendJSON(append(appendJSON(out, property.New(key), ""), ':'), v.AsMap().Get(key), key), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), '}')
	case v.IsArray():
		out = append(out, '[')
		for _, item := range v.AsArray().All {
			out = append(appendJSON(out, item, ""), ',')
		}
		return append(bytes.TrimSuffix(out, []byte(",")), ']')
	}
	var scalar strings.Builder
	encoder := json.NewEncoder(&scalar)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(tree.Plain(v)) // Only a number that is not finite fails, and settings refuses those.
	return append(out, unprintable.ReplaceAllStringFunc(strings.TrimSpace(scalar.String()), func(character string) string {
		return fmt.Sprintf(`\u%04x`, []rune(character)[0])
	})...)
}
