package manifest

import (
	"fmt"
	"maps"
	"math"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// converter turns YAML nodes into property values. It counts what it makes, since aliases can multiply a small file.
type converter struct {
	subject
	values, bytes int
	faults        settings.Problems
	reported      map[*yaml.Node]bool
	// overflow is the limit that was passed. Once it is set, nothing more is converted.
	overflow error
}

func (c *converter) fail(node *yaml.Node, format string, args ...any) {
	if c.reported == nil {
		c.reported = map[*yaml.Node]bool{}
	}
	if !c.reported[node] {
		c.reported[node] = true
		c.faults = append(c.faults, settings.Problem{Path: fmt.Sprintf("line %d", node.Line), Message: fmt.Sprintf(format, args...)})
	}
}

func (c *converter) withinLimits(node *yaml.Node, depth int) bool {
	c.values++
	c.bytes += len(node.Value)
	switch {
	case c.overflow != nil:
	case depth > settings.MaxDepth:
		c.overflow = fmt.Errorf("line %d: nested deeper than the limit of %d levels: look for an alias inside its own anchor", node.Line, settings.MaxDepth)
	case c.values+len(node.Content) > maxValues || c.bytes > maxExpandedBytes:
		c.overflow = fmt.Errorf("line %d: with aliases expanded, %s pass the limit of %d keys and values or %d MiB: %s",
			node.Line, c.name, maxValues, maxExpandedBytes>>20, c.ifTooLarge)
	}
	return c.overflow == nil
}

// convert returns the value of a node and the lines of its parts. The key above it tells whether 0644 is a file mode.
func (c *converter) convert(node *yaml.Node, key string, depth int) (property.Value, *place) {
	at := &place{line: node.Line}
	if !c.withinLimits(node, depth) {
		return property.Value{}, at
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		return c.convert(node.Alias, key, depth)
	case node.Kind == yaml.MappingNode && tag == "!!map":
		fields := tree.Fields{}
		at.fields = map[string]*place{}
		c.addFields(fields, at, node, depth, nil)
		return property.New(fields), at
	case node.Kind == yaml.SequenceNode && tag == "!!seq":
		items := make([]property.Value, len(node.Content))
		at.items = make([]*place, len(node.Content))
		for i := 0; i < len(items) && c.overflow == nil; i++ {
			items[i], at.items[i] = c.convert(node.Content[i], "", depth+1)
		}
		return tree.List(items...), at
	case node.Kind == yaml.ScalarNode:
		return c.scalar(node, key), at
	}
	return c.unreadable(node), at
}

// addFields adds a mapping's own entries, and then those of its << merges. An entry that is there already stays.
// Early has the lines of the keys that stand before the << which merges this mapping.
func (c *converter) addFields(fields tree.Fields, at *place, mapping *yaml.Node, depth int, early map[string]int) {
	lines, inherited := map[string]int{}, early
	var merged *yaml.Node
	for i := 0; i < len(mapping.Content) && c.overflow == nil; i += 2 {
		written, value := mapping.Content[i], mapping.Content[i+1]
		key := resolve(written)
		switch _, present := fields[key.Value]; {
		case !c.withinLimits(key, depth):
		case c.forKubectl && key.Kind == yaml.MappingNode:
			// This is what YAML makes of {{ an action }}.
			c.fail(written, "%s", unrendered)
		case key.Kind != yaml.ScalarNode || len(key.Value) > maxKeyBytes:
			c.fail(written, "a key must be text of at most %d bytes", maxKeyBytes)
		case c.forKubectl && lines[key.Value] != 0 && value.Kind == yaml.ScalarNode && fields[key.Value].Equals(c.scalar(value, key.Value)):
			// Charts often give a label twice, and with one value there is nothing to choose.
		case lines[key.Value] != 0:
			c.fail(written, "the key %q is already on line %d: remove one of them", key.Value, lines[key.Value])
		case key.ShortTag() == "!!merge":
			merged, inherited = value, maps.Clone(lines)
			maps.Copy(inherited, early)
		case c.forKubectl && respelledAsKey(key):
			c.fail(written, "kubectl does not take the key %s for that text: put it in quotes", key.Value)
		case c.forKubectl && early[key.Value] != 0:
			c.fail(written, "kubectl lets this %q override the one on line %d, and other tools do not: put << first in its map", key.Value, early[key.Value])
		case !present:
			fields[key.Value], at.fields[key.Value] = c.convert(value, key.Value, depth+1)
			at.fields[key.Value].line = written.Line
		}
		lines[key.Value] = written.Line
	}
	if merged == nil {
		return
	}
	sources := []*yaml.Node{merged}
	if list := resolve(merged); list.Kind == yaml.SequenceNode {
		sources = list.Content
	}
	for _, source := range sources {
		switch {
		case !c.withinLimits(source, depth+1):
			return
		case resolve(source).Kind != yaml.MappingNode:
			c.fail(source, "<< merges maps, and this is not one")
		default:
			c.addFields(fields, at, resolve(source), depth+1, inherited)
		}
	}
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

// scalar reads YAML 1.2, in which on, no and 2026-01-31 are text. A faulty value becomes unknown, so it is reported once.
func (c *converter) scalar(node *yaml.Node, key string) property.Value {
	if c.forKubectl {
		if flag, isFlag := kubectlFlag(node); isFlag {
			return property.New(flag)
		}
		if chartValue.MatchString(node.Value) {
			c.fail(node, "%s", unrendered)
			return tree.Unknown
		}
	}
	switch tag := node.ShortTag(); tag {
	case "!!null":
		return property.Value{}
	case "!!str", "!!timestamp", "!!merge":
		return property.New(node.Value)
	case "!!bool":
		var flag bool
		if node.Decode(&flag) == nil {
			return property.New(flag)
		}
	case "!!int", "!!float":
		var number float64
		if node.Decode(&number) != nil {
			break
		}
		isMode := tag == "!!int" && (key == "mode" || key == "defaultMode")
		if leadingZero.MatchString(node.Value) && !isMode {
			c.fail(node, "%.80s could be text, or an octal or a decimal number: put it in quotes, or drop the leading zero", node.Value)
			return tree.Unknown
		}
		if math.Abs(number) > tree.MaxExactInt {
			c.fail(node, "%.80s is too large to keep exactly as a number: put it in quotes", node.Value)
			return tree.Unknown
		}
		return property.New(number)
	}
	return c.unreadable(node)
}

func (c *converter) unreadable(node *yaml.Node) property.Value {
	c.fail(node, "a value with the tag %.80s cannot be read: remove the tag, or put the whole value in quotes", node.ShortTag())
	return tree.Unknown
}
