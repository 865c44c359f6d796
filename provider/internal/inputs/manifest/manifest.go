// Package manifest reads and writes the files of the render and convert commands: a NodeNetwork's inputs, and Kubernetes objects.
package manifest

import (
	"errors"
	"fmt"
	"io"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

var guardedWarning = settings.Problem{
	Path: "rollout.strategy",
	Message: `with "guarded", the default, the StatefulSets are OnDelete, and only pulumi up restarts their nodes ` +
		`after a change: set it to "kubernetes" if something else applies these objects`,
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
	return write(out, render.Network(network).All())
}
