// Package manifest reads and writes the files of the render and convert commands: a NodeNetwork's inputs, and Kubernetes objects.
package manifest

import (
	"errors"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

var guardedWarning = settings.Problem{
	Path: "rollout.strategy",
	Message: `with "guarded", the default, the StatefulSets are OnDelete, so applying a change restarts no node: ` +
		`follow each apply with kubectl nodenetwork restart NETWORK --outdated`,
}

// Render reads inputs and writes the objects that they come to. If it refuses, it writes nothing to out,
// and the error has every fault, one on each line.
func Render(in io.Reader, out, warnings io.Writer) error {
	file, err := read(in)
	if err != nil {
		return err
	}
	network, cautions, err := settings.ParseNetwork("", file.inputs)
	var faults settings.Problems
	if err != nil && !errors.As(err, &faults) {
		return err
	}
	if network.Guarded() {
		cautions = append(cautions, guardedWarning)
	}
	for _, caution := range file.located(cautions) {
		fmt.Fprintln(warnings, "warning:", caution)
	}
	if faults = append(file.faults, file.located(faults)...); len(faults) > 0 {
		return faults
	}
	return write(out, documents(network))
}

// documents are a network's objects, with what `restart` and `drain` need where no update runs.
func documents(network settings.Network) (all []map[string]any) {
	objects := render.Network(network)
	objects.Headless.Body = tree.Set(property.New(objects.Headless.Body), property.New(specs.SpecOf(network).Annotation()), "metadata", "annotations", naming.SettingsAnnotation).AsMap()
	for _, object := range objects.All() {
		document := tree.Plain(property.New(object.Body)).(map[string]any)
		if object.Kind == "StatefulSet" && network.Guarded() {
			// The null takes away the partition of an unfinished restart, beside which the API server would refuse OnDelete.
			document["spec"].(map[string]any)["updateStrategy"].(map[string]any)["rollingUpdate"] = nil
		}
		all = append(all, document)
	}
	return all
}
