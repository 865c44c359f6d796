package stack_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// The other packages trust an empty preview, so one that is not empty must be seen to fail.
func TestAPreviewThatExpectsNoChangesFailsOnOne(t *testing.T) {
	stash := func(inputs stack.Inputs) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			var stash struct {
				pulumi.CustomResourceState
				Outputs pulumi.MapOutput `pulumi:""`
			}
			err := ctx.RegisterResource("pulumi:index:Stash", "stash", inputs, &stash)
			ctx.Export("stash", stash.Outputs)
			return err
		}
	}
	inputs := stack.Inputs{}.With(`input: {kept: [1], dropped: 2}`).With(`input: {dropped: null}`).Set("input.late", pulumi.Sprintf("known"))
	s := stack.New(t, stack.Options{})

	s.Up(stash(inputs))
	var outputs struct{ Output map[string]any }
	s.Output("stash", &outputs)
	assert.Equal(t, map[string]any{"kept": []any{1.0}, "late": "known"}, outputs.Output)

	s.ExpectNoChanges(stash(inputs))
	assert.Contains(t, s.PreviewFails(stash(inputs.Set("input.late", "other")), "--expect-no-changes"), "no changes were expected")
}
