package convert

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// tidier gives one spelling to all the values that the API server would store alike: the shortest.
type tidier struct {
	faults settings.Problems
	// unknown has the paths of the fields that the type lacks. They are kept.
	unknown []string
}

func (t *tidier) fail(path, format string, args ...any) property.Value {
	t.faults = append(t.faults, settings.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	return property.Value{}
}

func (t *tidier) tidy(v property.Value, goType reflect.Type, path string) property.Value {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	switch want := misfit(v, goType); {
	case v.IsNull():
		return v
	case want != "":
		return t.fail(path, "must be %s", want)
	case goType == reflect.TypeFor[resource.Quantity]():
		return t.quantity(v, path, false)
	case goType == reflect.TypeFor[intstr.IntOrString]():
		return settings.AsPort(v)
	case v.IsArray():
		items := tree.Items(v)
		for i, item := range items {
			items[i] = t.member(item, goType, fmt.Sprintf("%s[%d]", path, i))
		}
		return tree.List(items...)
	case v.IsMap() && goType.Kind() == reflect.Map:
		entries := tree.Fields{}
		for key, entry := range v.AsMap().AllStable {
			entries[key] = t.member(entry, goType, join(path, key))
		}
		return tree.Map(entries)
	case v.IsMap():
		return t.structure(v, goType, path)
	}
	return v
}

func (t *tidier) member(v property.Value, collection reflect.Type, path string) property.Value {
	switch {
	case v.IsNull():
		return t.fail(path, `has no value, which Kubernetes takes for an empty one or for none, by how it is applied: give one, such as "", or remove it`)
	case collection == reflect.TypeFor[corev1.ResourceList]():
		return t.quantity(v, path, true)
	}
	return t.tidy(v, collection.Elem(), path)
}

func (t *tidier) structure(v property.Value, goType reflect.Type, path string) property.Value {
	known, fields := settings.JSONFields(goType), tree.Fields{}
	for name, value := range v.AsMap().AllStable {
		field, ok := known[name]
		switch {
		case value.IsNull():
		case !ok:
			t.unknown = append(t.unknown, join(path, name))
			fields[name] = withoutNulls(value)
		default:
			if value = t.tidy(value, field.Type, join(path, name)); !zeroIsUnset(field) || !isZero(value) {
				fields[name] = value
			}
		}
	}
	dropDefaults(fields, goType)
	return tree.Map(fields)
}

func withoutNulls(v property.Value) property.Value {
	switch {
	case v.IsArray():
		return tree.List(each(tree.Items(v), withoutNulls)...)
	case v.IsMap():
		fields := v.AsMap().AsMap()
		for key, field := range fields {
			fields[key] = withoutNulls(field)
		}
		return tree.Map(fields)
	}
	return v
}

// misfit says what a value of the type must be, if this one is not.
func misfit(v property.Value, goType reflect.Type) string {
	fits, want := v.IsMap(), "a map"
	switch kind := goType.Kind(); {
	case goType == reflect.TypeFor[resource.Quantity](), goType == reflect.TypeFor[intstr.IntOrString]():
		fits, want = v.IsString() || v.IsNumber(), "a number or text"
	case kind == reflect.String, goType == reflect.TypeFor[metav1.Time]():
		fits, want = v.IsString(), "text: put it in quotes"
	case kind == reflect.Bool:
		fits, want = v.IsBool(), "true or false, with no quotes"
	case kind == reflect.Int32, kind == reflect.Int64:
		fits, want = v.IsNumber() && v.AsNumber() == math.Trunc(v.AsNumber()), "a whole number, with no quotes"
	case kind == reflect.Slice:
		fits, want = v.IsArray(), "a list"
	}
	if fits {
		return ""
	}
	return want
}

func isZero(v property.Value) bool {
	return tree.UnlessEmpty(v).IsNull() || v.IsBool() && !v.AsBool() || v.IsNumber() && v.AsNumber() == 0 || v.IsString() && v.AsString() == ""
}

// Kubernetes' parser takes minutes over a long exponent.
var outlandishQuantity = regexp.MustCompile(`[eE][-+]?\d{3}|.{65}`)

// quantity is always text, which is all that Pulumi's types take.
func (t *tidier) quantity(v property.Value, path string, rounded bool) property.Value {
	written := strings.TrimSpace(fmt.Sprint(tree.Plain(v)))
	if !outlandishQuantity.MatchString(written) {
		if quantity, err := resource.ParseQuantity(written); err == nil {
			if rounded {
				quantity.RoundUp(resource.Milli)
			}
			return property.New(quantity.String())
		}
	}
	return t.fail(path, "%.80q is not a Kubernetes quantity: write one such as 500m or 10Gi", written)
}

// zeroIsUnset says whether the API server cannot tell false, 0, "" or an empty collection in a field from nothing.
func zeroIsUnset(field reflect.StructField) bool {
	return field.Type.Kind() != reflect.Pointer && strings.Contains(field.Tag.Get("json"), ",omitempty")
}
