// Command pulumi-resource-nodenetwork is the plugin of the nodenetwork Pulumi package.
package main

import (
	_ "embed"
	"os"

	"github.com/nodenetwork/pulumi-nodenetwork/provider"
)

//go:embed schema.json
var schema []byte

func main() {
	os.Exit(provider.Main(schema, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
