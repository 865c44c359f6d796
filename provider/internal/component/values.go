package component

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/contract"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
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

// textOf is a string, a number or a boolean as text, and empty for anything else.
func textOf(value property.Value) string {
	if value.IsString() || value.IsNumber() || value.IsBool() {
		return fmt.Sprint(tree.Plain(value))
	}
	return ""
}
