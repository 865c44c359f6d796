package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/convert"
)

// Convert reads Kubernetes objects and writes the inputs of the NodeNetwork that they come to. If it refuses, it writes nothing.
func Convert(in io.Reader, format Format, out, warnings io.Writer) error {
	objects, err := readObjects(in)
	if err != nil {
		return err
	}
	result, err := convert.Network(objects)
	if err != nil {
		return err
	}
	text, err := format.marshal(property.New(result.Inputs))
	if err != nil {
		return fmt.Errorf("writing the inputs: %w", err)
	}
	switch again, err := read(bytes.NewReader(text)); {
	case err != nil:
		return fmt.Errorf("render would refuse the result, so convert fewer objects at a time: %w", err)
	case !property.New(again.inputs).Equals(property.New(result.Inputs)):
		return errors.New("the result would not read back as it was written: look for a value with unusual characters, or try the other --output")
	}

	if bytes.Contains(text, []byte("${")) || bytes.Contains(text, []byte("$$")) {
		result.Notes = append(result.Notes, "the output holds ${ or $$, which Pulumi YAML does not take for text: there, and only there, double each such $")
	}
	for _, note := range result.Notes {
		fmt.Fprintln(warnings, "warning:", note)
	}
	if _, err := out.Write(text); err != nil {
		return fmt.Errorf("writing the inputs: %w", err)
	}
	return nil
}
