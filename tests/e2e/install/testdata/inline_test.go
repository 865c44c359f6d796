package main

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// TestUp does what `pulumi up` would, with no Go language host.
func TestUp(t *testing.T) {
	stack, err := auto.SelectStackInlineSource(t.Context(), "test", "first", program, auto.WorkDir("."))
	if err == nil {
		_, err = stack.Up(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
}
