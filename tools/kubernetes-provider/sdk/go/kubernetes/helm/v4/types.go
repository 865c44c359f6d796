// Package v4 has what the provider needs of its namesake in order to compile.
package v4

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// These are the types of a Chart's inputs.
type (
	RepositoryOptsInput = pulumi.Input
	PostRendererInput   = pulumi.Input

	RepositoryOpts struct {
		CaFile, CertFile, KeyFile pulumi.AssetOrArchive
		Repo, Username, Password  *string
	}
	PostRenderer struct {
		Command string
		Args    []string
	}
)
