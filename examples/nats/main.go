package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/examples/nats/program"
)

func main() { pulumi.Run(program.Run) }
