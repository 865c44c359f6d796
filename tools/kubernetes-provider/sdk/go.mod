// This module stands in for the Kubernetes provider's own Go SDK, whose 62 API packages take a third of a cold build.
// The provider imports it only for its ConfigFile, ConfigGroup, Directory and Chart components, which no test uses.
module github.com/pulumi/pulumi-kubernetes/sdk/v4

go 1.26.8

require github.com/pulumi/pulumi/sdk/v3 v3.215.0
