package manifest

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

const hclHeader = `# Save this as main.hcl, beside a Pulumi.yaml that has a name and "runtime: hcl".
# For a runtime that reads .tf files, save it as main.tf and add:
#   terraform {
#     required_providers {
#       nodenetwork = { source = "pulumi/nodenetwork" }
#     }
#   }
`

const hclPaddingComment = "# The entries have been given one type with nulls, tolist and tomap, which runtimes before 0.12 need.\n"

// inputMaps leads to each map among the inputs. The runtime keeps a map's keys, and wants every other key in snake case.
type inputMaps struct {
	Template corev1.PodTemplateSpec `json:"template"`
	Storage  map[string]struct {
		Labels      map[string]string    `json:"labels"`
		Annotations map[string]string    `json:"annotations"`
		Selector    metav1.LabelSelector `json:"selector"`
	} `json:"storage"`
	Files map[string]struct {
		Data map[string]string `json:"data"`
	} `json:"files"`
	Instances       map[string]*inputMaps `json:"instances"`
	Services        map[string]*inputMaps `json:"services"`
	HeadlessService *inputMaps            `json:"headlessService"`
	Spec            corev1.ServiceSpec    `json:"spec"`
	Labels          map[string]string     `json:"labels"`
	Annotations     map[string]string     `json:"annotations"`
}

// hclKind is what HCL makes of a value.
type hclKind int

const (
	hclScalar hclKind = iota
	hclList
	hclMap
	hclObject
)

// hclValue is a value with its keys as the runtime wants them, in the order in which they are written.
type hclValue struct {
	kind   hclKind
	scalar property.Value
	// keys is nil for a list.
	keys    []string
	members []*hclValue
}

func (v *hclValue) field(key string) *hclValue {
	if at := slices.Index(v.keys, key); at >= 0 {
		return v.members[at]
	}
	return nil
}

// hclProgram writes one resource, which is named as the network is.
func hclProgram(inputs property.Value) ([]byte, error) {
	root, err := toHCL(inputs, reflect.TypeFor[inputMaps](), "", "")
	if err != nil {
		return nil, err
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s\nresource \"nodenetwork_node_network\" %q {\n", hclHeader, tree.Text(tree.Get(inputs, "network")))
	for i, input := range root.members {
		text := input.text(nil)
		// The runtime crashes on an input that is a map, if its entries differ in type.
		if input.kind == hclMap {
			if entries := commonType(input.members); entries.isPadded() {
				out.WriteString(hclPaddingComment)
				text = input.membersText(func(string) *hclType { return entries }, input.keys)
			}
		}
		fmt.Fprintf(&out, "%s = %s\n", root.keys[i], text)
	}
	return hclwrite.Format([]byte(out.String() + "}\n")), nil
}

// toHCL takes a nil type for that of a field that holds no map.
func toHCL(v property.Value, t reflect.Type, path, under string) (*hclValue, error) {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	result, element := &hclValue{}, reflect.Type(nil)
	if t != nil && (t.Kind() == reflect.Map || t.Kind() == reflect.Slice) {
		element = t.Elem()
	}
	add := func(member property.Value, t reflect.Type, path, under string) error {
		converted, err := toHCL(member, t, path, under)
		result.members = append(result.members, converted)
		return err
	}
	var err error
	switch {
	case v.IsArray():
		result.kind = hclList
		for i, item := range v.AsArray().All {
			err = cmp.Or(err, add(item, element, fmt.Sprintf("%s[%d]", path, i), ""))
		}
	case v.IsMap() && element != nil:
		result.kind, result.keys = hclMap, slices.Sorted(v.AsMap().Keys())
		for _, key := range result.keys {
			err = cmp.Or(err, add(v.AsMap().Get(key), element, path+"."+key, ""))
		}
	case v.IsMap():
		var fields map[string]reflect.StructField
		if result.kind = hclObject; t != nil && t.Kind() == reflect.Struct {
			fields = settings.JSONFields(t)
		}
		for _, key := range orderedKeys(v.AsMap(), under) {
			result.keys = append(result.keys, snakeCase(key))
			err = cmp.Or(err, add(v.AsMap().Get(key), fields[key].Type, path+"."+key, key))
		}
	case v.IsString() && cty.NormalizeString(v.AsString()) != v.AsString():
		err = fmt.Errorf("%s: HCL would change this text, since it rewrites all text in Unicode's form NFC: use --output program", strings.TrimPrefix(path, "."))
	default:
		result.scalar = v
	}
	return result, err
}

// wordStart is a capital after anything else, or the last of several where a small letter follows. So clusterIPs is cluster_i_ps, as the runtime has it.
var (
	wordStart       = regexp.MustCompile(`([^A-Z])([A-Z])`)
	startInCapitals = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)
)

func snakeCase(key string) string {
	return strings.ToLower(startInCapitals.ReplaceAllString(wordStart.ReplaceAllString(key, "${1}_$2"), "${1}_$2"))
}

// text writes a value, which may be nil, so that it has a type. With no type it is written as it is.
func (v *hclValue) text(t *hclType) string {
	switch {
	case v == nil:
		return "false ? " + t.sample() + " : null"
	case v.kind == hclScalar:
		return scalarText(v.scalar, t.isPadded())
	case !t.isPadded():
		return v.membersText(func(string) *hclType { return nil }, v.keys)
	case v.kind == hclObject:
		return v.membersText(func(key string) *hclType { return t.fields[key] }, t.keys)
	}
	members := v.membersText(func(string) *hclType { return t.element }, v.keys)
	if len(v.members) == 0 {
		return "true ? " + members + " : " + t.sample()
	}
	return collectionFunctions[v.kind] + "(" + members + ")"
}

var collectionFunctions = map[hclKind]string{hclList: "tolist", hclMap: "tomap"}

func (v *hclValue) membersText(typeOf func(key string) *hclType, keys []string) string {
	var lines []string
	if v.kind == hclList {
		for _, item := range v.members {
			lines = append(lines, item.text(typeOf("")))
		}
		return enclosed("[", lines, ",", "]")
	}
	for _, key := range keys {
		lines = append(lines, keyText(key)+" = "+v.field(key).text(typeOf(key)))
	}
	return enclosed("{ ", lines, "", " }")
}

// enclosed puts what is short on one line.
func enclosed(opening string, members []string, lineEnd, closing string) string {
	const longest = 80
	line := strings.Join(members, ", ")
	if len(line) <= longest && !strings.Contains(line, "\n") {
		return opening + line + closing
	}
	return opening + "\n" + strings.Join(members, lineEnd+"\n") + lineEnd + "\n" + closing
}

var plainKey = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

func keyText(key string) string {
	if plainKey.MatchString(key) && key != "for" {
		return key
	}
	return quoted(key)
}

// scalarText writes a script as a list of lines, since a heredoc cannot hold every text.
func scalarText(v property.Value, asText bool) string {
	switch {
	case !v.IsString() && asText:
		return quoted(string(appendJSON(nil, v, "")))
	case !v.IsString():
		return string(appendJSON(nil, v, ""))
	case !strings.Contains(strings.TrimSuffix(v.AsString(), "\n"), "\n"):
		return quoted(v.AsString())
	}
	text := "join(\"\\n\", [\n"
	for line := range strings.SplitSeq(v.AsString(), "\n") {
		text += quoted(line) + ",\n"
	}
	return text + "])"
}

func quoted(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}
