// Command generate writes the Go, TypeScript and Python SDKs from schema.json. Usage: go run . ROOT [PAGE]
//
// It reads ROOT/schema.json and rewrites the folders of ROOT/sdk, and the generated part of the manual's PAGE.
// Run it in its own folder.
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
	if len(os.Args) != 2 && len(os.Args) != 3 {
		log.Fatal("usage: go run . ROOT [PAGE]")
	}
	if err := generate(os.Args[1]); err != nil {
		log.Fatalf("generate: %v", err)
	}
	if len(os.Args) == 3 {
		if err := writeReference(filepath.Join(os.Args[1], "schema.json"), os.Args[2]); err != nil {
			log.Fatalf("generate: %v", err)
		}
	}
}

// sdk is one folder of sdk/.
type sdk struct {
	folder   string
	generate func(*schema.Package, schema.ReferenceLoader) (map[string][]byte, error)
	keep     []string
}

var sdks = []sdk{
	{"go", goPackage, []string{"go.mod", "go.sum"}},
	{"nodejs", nodePackage, []string{"bin", "node_modules"}},
	{"python", pythonPackage, nil},
}

func generate(root string) error {
	loader, err := newKubernetesLoader()
	if err != nil {
		return fmt.Errorf("the Kubernetes schema: %w", err)
	}
	for _, sdk := range sdks {
		// Each generator writes its language's names into the package, so no two may share one.
		pkg, err := bind(filepath.Join(root, "schema.json"), loader)
		if err != nil {
			return fmt.Errorf("schema.json: %w", err)
		}
		files, err := sdk.generate(pkg, loader)
		if err != nil {
			return fmt.Errorf("sdk/%s: %w", sdk.folder, err)
		}
		if err := replace(filepath.Join(root, "sdk", sdk.folder), files, sdk.keep...); err != nil {
			return err
		}
	}
	return nil
}

func goPackage(pkg *schema.Package, _ schema.ReferenceLoader) (map[string][]byte, error) {
	return gogen.GeneratePackage(tool, pkg, nil)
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
