package main

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const pythonModule = "pulumi_nodenetwork/"

var (
	//go:embed pymodules/_arguments.py
	argumentsModule string
	//go:embed pymodules/_templates.py
	templatesModule string
)

// edit replaces each match of a pattern in a generated file.
type edit struct{ file, pattern, replacement string }

// pythonPackage generates the Python SDK, and mends what Pulumi's generator gets wrong for this schema.
func pythonPackage(pkg *schema.Package, loader schema.ReferenceLoader) (map[string][]byte, error) {
	files, err := python.GeneratePackage(tool, pkg, nil, loader)
	if err != nil {
		return nil, err
	}
	// pyproject.toml looks for the README beside itself.
	files["README.md"] = files[pythonModule+"README.md"]
	delete(files, pythonModule+"README.md")
	const copied = "# *** WARNING: this file was copied from " + tool + "/pymodules. Do not edit it here. ***\n\n"
	files[pythonModule+"_arguments.py"] = []byte(copied + argumentsModule)
	files[pythonModule+"_templates.py"] = []byte(copied + templatesModule)

	for _, e := range slices.Concat(exactVersion(pkg), checkedTemplates(), getNodesTakesDicts()) {
		pattern := regexp.MustCompile(e.pattern)
		if !pattern.Match(files[e.file]) {
			return nil, fmt.Errorf("%s no longer has %s: update tools/generate/python.go", e.file, e.pattern)
		}
		files[e.file] = pattern.ReplaceAll(files[e.file], []byte(e.replacement))
	}
	return files, nil
}

// exactVersion asks for the schema's version of the plugin. Pulumi would work it out from the wheel's, in which
// 0.2.0-rc.1 and 0.2.0-rc1 are one.
func exactVersion(pkg *schema.Package) []edit {
	const derived = `(?s)def _get_semver_version\(\):.*?\n_version = _get_semver_version\(\)`
	return []edit{
		{pythonModule + "_utilities.py", derived, fmt.Sprintf("_version = SemverVersion.parse(%q)", pkg.Version)},
		{"pyproject.toml", `(?m)^(\s*version =) ".*"$`, fmt.Sprintf("$1 %q", wheelVersion(*pkg.Version))},
	}
}

// checkedTemplates applies _templates.py. Pulumi lets a constructor take any dict for another package's type.
func checkedTemplates() []edit {
	const anyDict = `pulumi\.Input\[Optional\[pulumi\.InputType\['pulumi_kubernetes\.core\.v1\.PodTemplateSpecArgs'\]\]\]`
	const patchDict = `pulumi\.Input\[Optional\['pulumi_kubernetes\.core\.v1\.PodTemplateSpecPatchArgsDict'\]\]`
	return []edit{
		importing("node_network.py", "_templates"),
		{pythonModule + "node_network.py", anyDict, "_templates.PodTemplateSpecInput"},
		importing("spread_deployment.py", "_templates"),
		{pythonModule + "spread_deployment.py", anyDict, "_templates.PodTemplateSpecInput"},
		importing("_inputs.py", "_templates"),
		{pythonModule + "_inputs.py", patchDict, "_templates.PodTemplateSpecPatchInput"},
	}
}

// getNodesTakesDicts applies _arguments.py. The wider classes let a program pass the network's own inputs.
func getNodesTakesDicts() []edit {
	return []edit{
		importing("get_nodes.py", "_arguments"),
		{pythonModule + "get_nodes.py", `Union\['InstanceLayout', `, `$0'InstanceArgs', `},
		{pythonModule + "get_nodes.py", `(__args__\['instances'\] =) instances`, `$1 _arguments.as_map_of(InstanceArgs, instances)`},
		{pythonModule + "get_nodes.py", `Union\['HeadlessServiceLayout', `, `$0'HeadlessServiceArgs', `},
		{pythonModule + "get_nodes.py", `(__args__\['headlessService'\] =) headless_service`, `$1 _arguments.as_class(HeadlessServiceArgs, headless_service)`},
		// The arguments are in alphabetical order, so a new one would move those that a program gives by position.
		{pythonModule + "get_nodes.py", `def get_nodes(_output)?\(`, `$0*, `},
	}
}

func importing(file, module string) edit {
	return edit{pythonModule + file, `from \. import _utilities\n`, "from . import " + module + "\n$0"}
}
