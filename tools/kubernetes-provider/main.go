// Command kubernetes-provider is pulumi-resource-kubernetes for the tests. The published module's own main
// embeds generated files that the module leaves out, so it cannot be built as it stands.
package main

import (
	"embed"
	"log"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

// install.sh copies the module's schema into this folder before it builds.
//
//go:embed all:upstream
var upstream embed.FS

func main() {
	schema, err := upstream.ReadFile("upstream/schema.json")
	if err != nil {
		log.Fatalf("built without the Kubernetes schema; run `make tools`: %v", err)
	}
	provider.Serve("kubernetes", version.Version, schema, nil)
}
