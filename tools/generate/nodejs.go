package main

import (
	"bytes"
	"encoding/json"

	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// nodePackage generates the TypeScript SDK. Pulumi's layout is published from its bin folder, after copying files
// there. Naming the entry point instead lets the folder itself be linked, packed and installed.
func nodePackage(pkg *schema.Package, loader schema.ReferenceLoader) (map[string][]byte, error) {
	files, err := nodejs.GeneratePackage(tool, pkg, nil, nil, false, loader)
	if err != nil {
		return nil, err
	}
	files["utilities.ts"] = bytes.ReplaceAll(files["utilities.ts"], []byte("./package.json"), []byte("../package.json"))
	var manifest map[string]any
	if err := json.Unmarshal(files["package.json"], &manifest); err != nil {
		return nil, err
	}
	manifest["main"] = "bin/index.js"
	manifest["types"] = "bin/index.d.ts"
	manifest["files"] = []string{"bin"}
	text, err := json.MarshalIndent(manifest, "", "    ")
	files["package.json"] = append(text, '\n')
	return files, err
}
