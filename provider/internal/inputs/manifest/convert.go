package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/convert"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// Convert reads Kubernetes objects and writes the NodeNetwork that they come to. If it refuses, it writes nothing.
func Convert(in io.Reader, format Format, out, remarks io.Writer) error {
	objects, err := readObjects(in)
	if err != nil {
		return err
	}
	result, err := convert.Network(objects)
	if err != nil {
		return err
	}
	var text []byte
	switch format {
	case Program:
		text, err = yamlProgram(takingOver(&result))
	case HCL:
		text, err = hclProgram(takingOver(&result))
	default:
		text, err = inputsText(property.New(result.Inputs), format)
		if bytes.Contains(text, []byte("${")) || bytes.Contains(text, []byte("$$")) {
			result.Warnings = append(result.Warnings, "the output holds ${ or $$, which Pulumi YAML does not take for text: for a program, use --output program")
		}
	}
	if err != nil {
		return err
	}
	for _, warning := range result.Warnings {
		fmt.Fprintln(remarks, "warning:", warning)
	}
	for _, note := range result.Notes {
		fmt.Fprintln(remarks, "note:", note)
	}
	if _, err := out.Write(text); err != nil {
		return fmt.Errorf("writing the inputs: %w", err)
	}
	return nil
}

// inputsText returns YAML or JSON that render reads as these very inputs.
func inputsText(inputs property.Value, format Format) (text []byte, err error) {
	if format == JSON {
		text, err = marshalJSON(inputs)
	} else {
		text, err = marshalYAML(yamlNode(inputs, ""))
	}
	if err != nil {
		return nil, fmt.Errorf("writing the inputs: %w", err)
	}
	switch again, err := read(bytes.NewReader(text)); {
	case err != nil:
		return nil, fmt.Errorf("render would refuse the result, so convert fewer objects at a time: %w", err)
	case !property.New(again.inputs).Equals(inputs):
		return nil, errors.New("the result would not read back as it was written: look for a value with unusual characters, or try --output json")
	}
	return text, nil
}

// takingOver returns the inputs of a program that adopts the objects.
func takingOver(result *convert.Result) property.Value {
	inputs := tree.Set(property.New(result.Inputs), property.New(true), "takeOver")
	if tree.Text(tree.Get(inputs, "rollout", "strategy")) == string(policy.Kubernetes) {
		inputs = tree.Set(inputs, property.New(string(policy.Guarded)), "rollout", "strategy")
		result.Notes = append(result.Notes, `rollout.strategy: is "guarded", which takeOver needs: to have "kubernetes" again, set it once the takeover is done`)
	}
	return inputs
}
