package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"gopkg.in/yaml.v3"
)

const (
	referenceStart = "<!-- `make generate` writes this part from schema.json. -->\n"
	referenceEnd   = "<!-- The generated part ends here. -->\n"
)

// reference writes the manual's tables of inputs and outputs.
type reference struct {
	strings.Builder
	spec schema.PackageSpec
	// document has the schema's keys in the order that they were written in, which the spec's maps lose.
	document yaml.Node
	// types are those that the tables so far have linked to.
	types []string
	// explained has each input so far, with its meaning.
	explained map[string]bool
}

const asAbove = "As above."

// writeReference replaces the part of a page that is between the two marks.
func writeReference(schemaPath, pagePath string) error {
	text, err := os.ReadFile(schemaPath)
	if err != nil {
		return err
	}
	r := reference{explained: map[string]bool{}}
	if err := json.Unmarshal(text, &r.spec); err != nil {
		return err
	}
	if err := yaml.Unmarshal(text, &r.document); err != nil {
		return err
	}
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(page), referenceStart)
	_, after, found := strings.Cut(rest, referenceEnd)
	if !found {
		return fmt.Errorf("%s lacks the two lines that mark its generated part: %q and %q", pagePath, referenceStart, referenceEnd)
	}
	r.writeAll()
	return os.WriteFile(pagePath, []byte(before+referenceStart+r.String()+"\n"+referenceEnd+after), 0o644)
}

func (r *reference) writeAll() {
	written := 0
	// Each type follows the first resource or function that uses it, and may bring more.
	writeTypes := func() {
		for ; written < len(r.types); written++ {
			r.writeType(r.types[written])
		}
	}
	for _, token := range r.keys("resources") {
		resource := r.spec.Resources[token]
		r.heading("###", token, resource.Description)
		r.inputs(resource.InputProperties, resource.RequiredInputs, r.keys("resources", token, "inputProperties"))
		r.outputs(resource.Properties, r.keys("resources", token, "properties"))
		writeTypes()
	}
	for _, token := range r.keys("functions") {
		function := r.spec.Functions[token]
		r.heading("###", token, function.Description)
		r.inputs(function.Inputs.Properties, function.Inputs.Required, r.keys("functions", token, "inputs", "properties"))
		r.outputs(function.ReturnType.ObjectTypeSpec.Properties, r.keys("functions", token, "outputs", "properties"))
		writeTypes()
	}
}

func (r *reference) writeType(token string) {
	object := r.spec.Types[token]
	r.heading("####", token, object.Description)
	switch order := r.keys("types", token, "properties"); {
	case len(object.Enum) > 0:
		r.row("\n| Value | Meaning |\n|---|---|")
		for _, value := range object.Enum {
			r.row("| `%v` | %s |", value.Value, value.Description)
		}
	case slices.Contains(outputTypes, shortName(token)):
		r.outputs(object.Properties, order)
	default:
		r.inputs(object.Properties, object.Required, order)
	}
}

// outputTypes have no column for what an unset field means.
var outputTypes = []string{"Node", "Endpoint"}

func (r *reference) heading(level, token, description string) {
	description, _, _ = strings.Cut(description, "\n\n{{% examples %}}")
	r.row("\n%s %s\n\n%s", level, shortName(token), description)
}

func (r *reference) inputs(properties map[string]schema.PropertySpec, required, order []string) {
	r.row("\n| Input | Type | Unset | Meaning |\n|---|---|---|---|")
	for _, name := range order {
		meaning, unset, _ := strings.Cut(properties[name].Description, " Unset: ")
		if slices.Contains(required, name) {
			unset = "required"
		}
		if r.explained[name+meaning] && len(meaning) > len(asAbove) {
			meaning = asAbove
		}
		r.explained[name+meaning] = true
		r.row("| `%s` | %s | %s | %s |", name, r.typeOf(properties[name].TypeSpec), strings.TrimSuffix(unset, "."), meaning)
	}
}

func (r *reference) outputs(properties map[string]schema.PropertySpec, order []string) {
	r.row("\n| Output | Type | Meaning |\n|---|---|---|")
	for _, name := range order {
		r.row("| `%s` | %s | %s |", name, r.typeOf(properties[name].TypeSpec), properties[name].Description)
	}
}

func (r *reference) row(format string, args ...any) { fmt.Fprintf(r, format+"\n", args...) }

func (r *reference) typeOf(spec schema.TypeSpec) string {
	switch {
	case strings.HasPrefix(spec.Ref, "#/types/"):
		token := path.Base(spec.Ref)
		if !slices.Contains(r.types, token) {
			r.types = append(r.types, token)
		}
		return fmt.Sprintf("[%s](#%s)", shortName(token), strings.ToLower(shortName(token)))
	case spec.Ref != "":
		return "Kubernetes' `" + shortName(spec.Ref) + "`"
	case spec.Items != nil:
		return "list of " + r.typeOf(*spec.Items)
	case spec.AdditionalProperties != nil:
		return "map of " + r.typeOf(*spec.AdditionalProperties)
	}
	return spec.Type
}

// keys lists the keys of the schema's object at a path.
func (r *reference) keys(at ...string) (keys []string) {
	pairs := r.document.Content[0].Content
	for _, key := range at {
		var inner []*yaml.Node
		for pair := range slices.Chunk(pairs, 2) {
			if pair[0].Value == key {
				inner = pair[1].Content
			}
		}
		pairs = inner
	}
	for pair := range slices.Chunk(pairs, 2) {
		keys = append(keys, pair[0].Value)
	}
	return keys
}

func shortName(token string) string { return token[strings.LastIndex(token, ":")+1:] }
