package convert

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Result is a NodeNetwork's inputs, and a line for each thing that they change or leave out.
type Result struct {
	Inputs property.Map
	// Warnings need a decision of the user's, and Notes need none.
	Warnings, Notes []string
}

// conversion is what the steps work on. Each reads the source, and adds to the inputs and the notes.
type conversion struct {
	source
	network, namespace string
	keys               naming.Keys
	headless           headless
	clients            []*client
	// budget is the one that becomes the network's own, if any does.
	budget *budget
	// files has the entry of files for each ConfigMap and Secret that became one.
	files map[subject]property.Value
	// marks are the keys by which another tool knows the objects.
	marks sets.Set[string]
	// inputs are the network settings. Each set holds its own node settings.
	inputs                  property.Value
	warnings, notes, faults remarks
}

// Network converts the objects of a file. An error is settings.Problems, each with the object at fault.
func Network(objects []Object) (Result, error) {
	c := &conversion{files: map[subject]property.Value{}, marks: sets.New[string]()}
	for _, step := range []func(){
		func() { c.sort(objects) },
		c.chooseNamespace,
		c.chooseKeys,
		c.chooseNames,
		c.carrySets,
		c.carryRollout,
		c.carryHeadless,
		c.carryServices,
		c.carryBudget,
		c.carryMetadata,
		c.addServices,
		c.noteOtherKinds,
	} {
		if step(); len(c.faults.lines) > 0 {
			return Result{}, c.faults.problems()
		}
	}
	inputs, err := c.verifiedInputs()
	if err != nil {
		return Result{}, err
	}
	return Result{Inputs: inputs, Warnings: each(c.warnings.problems(), settings.Problem.String), Notes: each(c.notes.problems(), settings.Problem.String)}, nil
}
