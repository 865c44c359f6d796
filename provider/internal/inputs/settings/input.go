package settings

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// input is a value together with its place. Its checks pass over what is unset or unknown, and quote no secret.
type input struct {
	property.Value
	path property.Path
	*scope
}

// scope says where the problems of an input go.
type scope struct {
	*report
	// instance and written are set while a merged template is checked. written leads from a path in the
	// merged template to where the user wrote that value.
	instance string
	written  func(property.Path) property.Path
}

func newInput(inputs property.Map) input {
	return input{Value: property.New(inputs), scope: &scope{report: &report{}}}
}

func (in input) with(v property.Value) input {
	in.Value = v
	return in
}

func (in input) field(keys ...string) input {
	in.Value = tree.Get(in.Value, keys...)
	for _, key := range keys {
		in.path = in.path.AppendKey(key)
	}
	return in
}

// item is null where the list has no such index.
func (in input) item(index int) input {
	item := input{path: in.path.AppendIndex(max(index, 0)), scope: in.scope}
	if in.IsArray() && index >= 0 && index < in.AsArray().Len() {
		item.Value = tree.Within(in.Value, in.AsArray().Get(index))
	}
	return item
}

func (in input) items() []input {
	if !in.IsArray() {
		return nil
	}
	items := make([]input, in.AsArray().Len())
	for i := range items {
		items[i] = in.item(i)
	}
	return items
}

// fields yields, by name, the fields that are set.
func (in input) fields() iter.Seq2[string, input] {
	return func(yield func(string, input) bool) {
		if !in.IsMap() {
			return
		}
		for key, value := range in.AsMap().AllStable {
			if !value.IsNull() && !yield(key, in.field(key)) {
				return
			}
		}
	}
}

// entries yields the keys and values of a map whose keys are the user's data, and so are secret if the map is.
func (in input) entries() iter.Seq2[input, input] {
	return func(yield func(key, value input) bool) {
		for key, value := range in.fields() {
			if in.Secret() {
				value.path = in.path.AppendKey("(secret key)")
			}
			if !yield(value.with(tree.Within(in.Value, property.New(key))), value) {
				return
			}
		}
	}
}

func (in input) where() string {
	path := in.path
	if in.written != nil {
		path = in.written(path)
	}
	text, _ := path.MarshalText() // fails only for the root, which has no name
	return string(text)
}

func (in input) fail(format string, args ...any) {
	in.faults.add(Problem{in.where(), fmt.Sprintf(format, args...)}, in.instance)
}

func (in input) warn(format string, args ...any) {
	in.warnings.add(Problem{in.where(), fmt.Sprintf(format, args...)}, in.instance)
}

// String is the value as a message may show it.
func (in input) String() string {
	switch {
	case in.Secret():
		return "the secret value"
	case in.IsString():
		return fmt.Sprintf("%.80q", in.AsString())
	case in.IsNumber():
		return strconv.FormatFloat(in.AsNumber(), 'g', 16, 64)
	case in.IsBool():
		return strconv.FormatBool(in.AsBool())
	case in.IsArray():
		return "a list"
	case in.IsMap():
		return "a map"
	case in.IsNull():
		return "null"
	}
	return "an asset, an archive or a resource"
}

// text is "" for anything but known text.
func (in input) text() string { return tree.Text(in.Value) }

func (in input) isTrue() bool { return in.IsBool() && in.AsBool() }

// empty says whether the value is known to hold nothing.
func (in input) empty() bool {
	return tree.UnlessEmpty(in.Value).IsNull() || in.IsString() && in.AsString() == ""
}

// filled says whether the value is known to hold something.
func (in input) filled() bool { return !in.empty() && !in.IsComputed() }

// optional reads empty text as unset, as Kubernetes does.
func (in input) optional() input {
	if in.empty() {
		return in.with(property.Value{})
	}
	return in
}

// nonZero reads 0 as unset, as Kubernetes does for optional ports and periods.
func (in input) nonZero() input {
	if in.IsNumber() && in.AsNumber() == 0 {
		return in.with(property.Value{})
	}
	return in
}

// required refuses an unset or empty value; the advice says what to write.
func (in input) required(advice string) input {
	if in.empty() {
		in.fail("is required: %s", advice)
	}
	return in.optional()
}

// valid applies one of Kubernetes' rules for text; what names the kind of text.
func (in input) valid(what string, rule func(string) []string) bool {
	if !in.IsString() {
		return true
	}
	broken := rule(in.AsString())
	if len(broken) > 0 {
		reason, _, _ := strings.Cut(broken[0], " (e.g.")
		in.fail("%s is not a valid %s: %s", in, what, reason)
	}
	return len(broken) == 0
}

func (in input) oneOf(allowed ...string) {
	if in.IsString() && !slices.Contains(allowed, in.AsString()) {
		in.fail("%s is not allowed: use one of %s", in, strings.Join(allowed, ", "))
	}
}

func (in input) between(low, high int) {
	if in.IsNumber() && (in.AsNumber() < float64(low) || in.AsNumber() > float64(high)) {
		in.fail("%s is out of range: use a number from %d to %d", in, low, high)
	}
}

func (in input) atLeast(low int) {
	if in.IsNumber() && in.AsNumber() < float64(low) {
		in.fail("%s is too small: use %d or more", in, low)
	}
}

// suggestion is the end of a message about a name that is not among the known ones.
func (in input) suggestion(known []string) string {
	if near := nearest(in.text(), known); near != "" && !in.Secret() {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}

// unique refuses text that was seen before.
func (in input) unique(seen map[string]bool, advice string) {
	if in.text() == "" {
		return
	}
	if seen[in.text()] {
		in.fail("%s is used twice: %s", in, advice)
	}
	seen[in.text()] = true
}
