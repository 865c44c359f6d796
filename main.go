// Command pulumi-resource-nodenetwork is the plugin of the nodenetwork Pulumi package.
package main

import (
	_ "embed"
	"os"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/nodenetwork/pulumi-nodenetwork/provider"
)

//go:embed schema.json
var schema []byte

func main() {
	os.Exit(provider.Main(schema, os.Args, genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}))
}
