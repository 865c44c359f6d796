package manifest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// hclInput evaluates one input of the program that convert prints.
func hclInput(t *testing.T, manifests, name string) (value cty.Value, asJSON string) {
	t.Helper()
	out, _, err := convertText(manifests, HCL)
	require.NoError(t, err)
	file, faults := hclsyntax.ParseConfig([]byte(out), "main.hcl", hcl.InitialPos)
	require.Empty(t, faults, out)
	value, faults = file.Body.(*hclsyntax.Body).Blocks[0].Body.Attributes[name].Expr.Value(&hcl.EvalContext{Functions: map[string]function.Function{
		"join": stdlib.JoinFunc, "tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
	}})
	require.Empty(t, faults, out)
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	require.NoError(t, err)
	return value, string(text)
}

func TestTextStaysTextInHCL(t *testing.T) {
	texts := treetest.Texts(1, 5000)
	args, err := json.Marshal(texts)
	require.NoError(t, err)
	template, _ := hclInput(t, statefulSet+"          args: "+string(args), "template")
	for i, arg := range template.GetAttr("spec").GetAttr("containers").Index(cty.Zero).GetAttr("args").AsValueSlice() {
		require.Equal(t, texts[i], arg.AsString())
	}

	out, remarks, err := convertText(statefulSet+`          args: ["e\u0301"]`, HCL)
	assert.ErrorContains(t, err, "template.spec.containers[0].args[0]: HCL would change this text")
	assert.Empty(t, out+remarks)
}

func TestFieldsAreInSnakeCaseAndAMapKeepsItsKeys(t *testing.T) {
	_, template := hclInput(t, withPodField("hostIPC: true\n      nodeSelector: {diskType: a, for: b}\n      volumes: [{name: v, csi: {driver: d, volumeAttributes: {subPath: c}}}]"), "template")
	assert.JSONEq(t, `{"spec": {"containers": [{"name": "db", "image": "db:1"}], "host_ipc": true, "node_selector": {"diskType": "a", "for": "b"},
		"volumes": [{"name": "v", "csi": {"driver": "d", "volume_attributes": {"subPath": "c"}}}]}}`, template)
	for name, want := range map[string]string{"clusterIP": "cluster_ip", "externalIPs": "external_i_ps", "setHostnameAsFQDN": "set_hostname_as_fqdn", "diskURI": "disk_uri"} {
		assert.Equal(t, want, snakeCase(name))
	}
}

func TestUnlikeEntriesOfAMapGetOneType(t *testing.T) {
	service := func(name, spec string) string {
		return "---\n{apiVersion: v1, kind: Service, metadata: {name: db-" + name + "}, spec: {" + spec + "}}\n"
	}
	manifests := strings.Replace(statefulSet, "  template:\n", "  template:\n    metadata: {labels: {app: db, tier: hot}}\n", 1) +
		service("a", "selector: {app: db}, ports: [{port: 1, targetPort: 2}]") +
		service("b", "selector: {app: db, tier: hot}, externalIPs: [192.0.2.1], ports: [{name: x, port: 1, targetPort: x}, {name: z, port: 2}]")
	services, asJSON := hclInput(t, manifests, "services")
	assert.True(t, cty.CanMapVal(services.AsValueMap()))
	assert.JSONEq(t, `{
		"a": {"spec": {"selector": {"app": "db"}, "external_i_ps": null, "ports": [{"name": null, "port": 1, "target_port": "2"}]}},
		"b": {"spec": {"selector": {"app": "db", "tier": "hot"}, "external_i_ps": ["192.0.2.1"],
			"ports": [{"name": "x", "port": 1, "target_port": "x"}, {"name": "z", "port": 2, "target_port": null}]}}}`, asJSON)
}
