// Package v2 has what the provider needs of its namesake in order to compile.
package v2

import (
	"fmt"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// RegisterResource fails the component that calls it.
func RegisterResource(_ *pulumi.Context, _, kind, name string, _ kubernetes.UntypedArgs, _ ...pulumi.ResourceOption) (pulumi.CustomResource, error) {
	return nil, fmt.Errorf("%s %s: this build of the Kubernetes provider leaves out the YAML, Kustomize and Helm components: use an official one", kind, name)
}
