package stack

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// EachStatefulSet returns an option with a transform that may edit each StatefulSet's spec and its resource options.
func EachStatefulSet(edit func(spec pulumi.Map, options *pulumi.ResourceOptions)) pulumi.ResourceOption {
	return pulumi.Transforms([]pulumi.ResourceTransform{func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
		if args.Type != "kubernetes:apps/v1:StatefulSet" {
			return nil
		}
		edit(args.Props["spec"].(pulumi.Map), &args.Opts)
		return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
	}})
}
