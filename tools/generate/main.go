// Command generate writes the Go and TypeScript SDKs from schema.json. Usage: go run . ROOT
//
// It reads ROOT/schema.json and rewrites ROOT/sdk/go and ROOT/sdk/nodejs. Run it in its own folder.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// tool is the name in each generated file's header.
const tool = "tools/generate"

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run . ROOT")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatalf("generate: %v", err)
	}
}

func generate(root string) error {
	loader, err := newKubernetesLoader()
	if err != nil {
		return fmt.Errorf("the Kubernetes schema: %w", err)
	}
	pkg, err := bind(filepath.Join(root, "schema.json"), loader)
	if err != nil {
		return fmt.Errorf("schema.json: %w", err)
	}
	goFiles, err := gogen.GeneratePackage(tool, pkg, nil)
	if err != nil {
		return fmt.Errorf("the Go SDK: %w", err)
	}
	nodeFiles, err := nodePackage(pkg, loader)
	if err != nil {
		return fmt.Errorf("the TypeScript SDK: %w", err)
	}
	if err := replace(filepath.Join(root, "sdk", "go"), goFiles, "go.mod", "go.sum"); err != nil {
		return err
	}
	return replace(filepath.Join(root, "sdk", "nodejs"), nodeFiles, "bin", "node_modules")
}

func bind(path string, loader schema.Loader) (*schema.Package, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	pkg, diagnostics, err := schema.BindSpec(spec, loader, schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if len(diagnostics) > 0 {
		return nil, diagnostics
	}
	return pkg, nil
}
