package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// kubernetesLoader answers with the schema of the Kubernetes provider that the tests run, with no plugin or engine.
// That schema names no version, so it suits whichever one the references in schema.json name.
type kubernetesLoader struct {
	kubernetes schema.PackageReference
}

func newKubernetesLoader() (*kubernetesLoader, error) {
	download := exec.Command("go", "mod", "download", "-json", "github.com/pulumi/pulumi-kubernetes/provider/v4")
	download.Dir = filepath.Join("..", "kubernetes-provider")
	download.Stderr = os.Stderr
	reply, err := download.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", download, err, reply)
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(reply, &module); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(module.Dir, "cmd", "pulumi-resource-kubernetes", "schema.json"))
	if err != nil {
		return nil, err
	}
	var spec schema.PartialPackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	loader := &kubernetesLoader{}
	loader.kubernetes, err = schema.ImportPartialSpec(spec, nil, loader)
	return loader, err
}

// LoadPackageReferenceV2 need not check the name: Pulumi reports a reply for another package than it asked for.
func (l *kubernetesLoader) LoadPackageReferenceV2(context.Context, *schema.PackageDescriptor) (schema.PackageReference, error) {
	return l.kubernetes, nil
}

func (l *kubernetesLoader) LoadPackageReference(string, *semver.Version) (schema.PackageReference, error) {
	return l.kubernetes, nil
}

func (l *kubernetesLoader) LoadPackageV2(context.Context, *schema.PackageDescriptor) (*schema.Package, error) {
	return l.kubernetes.Definition()
}

func (l *kubernetesLoader) LoadPackage(string, *semver.Version) (*schema.Package, error) {
	return l.kubernetes.Definition()
}
