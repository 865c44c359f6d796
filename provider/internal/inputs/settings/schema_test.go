package settings

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// schemaType is the part of Pulumi's schema format that describes a type, a property or a resource.
type schemaType struct {
	Type                        string
	Ref                         string `json:"$ref"`
	Plain                       bool
	Items, AdditionalProperties *schemaType
	Properties, InputProperties map[string]schemaType
	Enum                        []struct{ Value string }
}

type packageSchema struct {
	Resources, Types map[string]schemaType
	Functions        map[string]struct{ Inputs, Outputs schemaType }
}

const token = "nodenetwork:index:"

func readSchema(t *testing.T) packageSchema {
	text, err := os.ReadFile("../../../../schema.json")
	require.NoError(t, err)
	var schema packageSchema
	require.NoError(t, json.Unmarshal(text, &schema))
	return schema
}

func TestTheSchemaAndTheCodeHaveTheSameInputs(t *testing.T) {
	schema := readSchema(t)
	for name, c := range map[string]struct {
		schema map[string]schemaType
		code   []string
	}{
		"NodeNetwork":      {schema.Resources[token+"NodeNetwork"].InputProperties, networkInputs},
		"SpreadDeployment": {schema.Resources[token+"SpreadDeployment"].InputProperties, deploymentInputs},
		"getNodes":         {schema.Functions[token+"getNodes"].Inputs.Properties, queryInputs},
		"Instance":         {schema.Types[token+"Instance"].Properties, instanceInputs},
		"Volume":           {schema.Types[token+"Volume"].Properties, storageInputs},
		"Files":            {schema.Types[token+"Files"].Properties, filesInputs},
		"Service":          {schema.Types[token+"Service"].Properties, serviceInputs},
		"HeadlessService":  {schema.Types[token+"HeadlessService"].Properties, headlessInputs},
		"Rollout":          {schema.Types[token+"Rollout"].Properties, rolloutInputs},
		"Lifecycle":        {schema.Types[token+"Lifecycle"].Properties, lifecycleInputs},
		"Step":             {schema.Types[token+"Step"].Properties, stepInputs},
	} {
		assert.ElementsMatch(t, c.code, slices.Collect(maps.Keys(c.schema)), name)
	}
	assert.Subset(t, instanceInputs, slices.Collect(maps.Keys(schema.Types[token+"InstanceLayout"].Properties)))
}

// eachInput visits every input under a type, down to Kubernetes' own types, with a path at which it can be set.
func (s packageSchema) eachInput(path string, input schemaType, visit func(string, schemaType)) {
	if own, ok := s.Types[strings.TrimPrefix(input.Ref, "#/types/")]; ok {
		own.Plain = input.Plain
		input = own
	} else if input.Ref != "" {
		input.Type = "object"
	}
	visit(path, input)
	for name, field := range input.Properties {
		s.eachInput(path+"."+name, field, visit)
	}
	if input.AdditionalProperties != nil {
		s.eachInput(path+".a", *input.AdditionalProperties, visit)
	}
	if input.Items != nil {
		s.eachInput(path+"[0]", *input.Items, visit)
	}
}

func TestTheSchemaAndTheCodeAgreeOnTypesAndPlainness(t *testing.T) {
	schema := readSchema(t)
	samples := map[string]string{"string": "1Gi", "integer": "1", "boolean": "true", "array": "[]", "object": "{}", "number": "1.5"}
	for resource, parse := range map[string]func(edit string) error{
		"NodeNetwork": func(edit string) error {
			_, _, err := ParseNetwork("", treetest.Network(t, edit))
			return err
		},
		"SpreadDeployment": func(edit string) error {
			_, _, err := ParseDeployment("", treetest.Deployment(t, edit))
			return err
		},
	} {
		refuses := func(path, value, reason string) bool {
			var faults Problems
			errors.As(parse(path+" = "+value), &faults)
			return slices.ContainsFunc(faults, func(p Problem) bool { return p.Path == path && strings.Contains(p.Message, reason) })
		}
		for name, input := range schema.Resources[token+resource].InputProperties {
			schema.eachInput(name, input, func(path string, input schemaType) {
				assert.Equal(t, input.Plain, refuses(path, "!unknown", "is not known yet"), "plainness of %s's %s", resource, path)
				for kind, sample := range samples {
					assert.Equal(t, kind != input.Type, refuses(path, sample, "must be"), "%s's %s given a %s", resource, path, kind)
				}
				var words []string
				for _, word := range input.Enum {
					words = append(words, word.Value)
				}
				if len(words) > 0 {
					require.ErrorContains(t, parse(path+" = other"), "use one of "+strings.Join(words, ", "))
				}
			})
		}
	}
}
