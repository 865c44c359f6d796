package main

import (
	"github.com/nodenetwork/pulumi-nodenetwork/examples/cockroachdb/program"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() { pulumi.Run(program.Run) }
