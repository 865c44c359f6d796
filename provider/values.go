package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// toInput hands a value to the SDK leaf by leaf, without its dependencies. A StatefulSet whose spec depended on
// a Secret by property would be deleted and made again whenever that Secret is.
func toInput(value property.Value) pulumi.Input {
	var input pulumi.Input
	switch {
	case value.IsComputed():
		input = pulumi.UnsafeUnknownOutput(nil)
	case value.IsString():
		input = pulumi.String(value.AsString())
	case value.IsNumber():
		input = pulumi.Float64(value.AsNumber())
	case value.IsBool():
		input = pulumi.Bool(value.AsBool())
	case value.IsMap():
		input = toInputs(value.AsMap())
	case value.IsArray():
		items := make(pulumi.Array, 0, value.AsArray().Len())
		for _, item := range value.AsArray().All {
			items = append(items, toInput(item))
		}
		input = items
	default:
		return nil
	}
	if value.Secret() {
		return pulumi.ToSecret(input)
	}
	return input
}

func toInputs(values property.Map) pulumi.Map {
	inputs := make(pulumi.Map, values.Len())
	for key, value := range values.All {
		if !value.IsNull() {
			inputs[key] = toInput(value)
		}
	}
	return inputs
}

// encode turns one of this plugin's own structs into a value, by its JSON tags.
func encode[T any](data T) property.Value {
	text, err := json.Marshal(data)
	var message structpb.Value
	if err == nil {
		err = message.UnmarshalJSON(text)
	}
	value, unmarshalErr := propertyrpc.UnmarshalValue(&message)
	contract.AssertNoErrorf(errors.Join(err, unmarshalErr), "encoding a %T", data)
	return value
}

// decode is the reverse of encode, for a resource's inputs or state. What a preview does not know is left out.
func decode[T any](message *structpb.Struct) (data T, err error) {
	values, err := propertyrpc.Unmarshal(message)
	if err == nil {
		_, err = settings.Decode(property.New(values), &data)
	}
	return data, err
}

// walk visits a value and everything in it. secret is true inside a secret.
func walk(value property.Value, secret bool, visit func(value property.Value, secret bool)) {
	secret = secret || value.Secret()
	visit(value, secret)
	switch {
	case value.IsMap():
		for _, child := range value.AsMap().All {
			walk(child, secret, visit)
		}
	case value.IsArray():
		for _, child := range value.AsArray().All {
			walk(child, secret, visit)
		}
	}
}

// secrets are texts to keep out of messages. Kubernetes quotes the values that it objects to.
type secrets []string

// shortestSecret keeps a secret such as "1" from blotting out every digit of a message. No message holds more than
// longestSecret, which is the most that a container can leave as its last words.
const shortestSecret, longestSecret = 4, 4096

func secretsOf(network settings.Network) secrets {
	found := map[string]bool{}
	collect := func(value property.Value, secret bool) {
		if !secret || !value.IsString() {
			return
		}
		if text := strings.TrimSpace(value.AsString()); len(text) >= shortestSecret && len(text) <= longestSecret {
			found[text] = true
		}
	}
	for _, instance := range network.Instances {
		walk(instance.Template, false, collect)
		for _, files := range instance.Files {
			walk(files.Data, files.Secret, collect)
		}
	}
	// The longest come first, since one secret may hold another.
	return slices.SortedFunc(maps.Keys(found), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		quoted := strconv.Quote(secret)
		text = strings.NewReplacer(secret, "[secret]", quoted[1:len(quoted)-1], "[secret]").Replace(text)
	}
	return text
}

// refusal words an error that was found before anything changed.
func refusal(cause error) error {
	return fmt.Errorf("refused, and nothing was changed:\n%w", cause)
}
