package manifest

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const statefulSet = `apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  template:
    spec:
      containers:
        - name: db
          image: db:1
`

func withPodField(field string) string { return statefulSet + "      " + field + "\n" }

func convertText(text string, format Format) (out, warnings string, err error) {
	var stdout, stderr strings.Builder
	err = Convert(strings.NewReader(text), format, &stdout, &stderr)
	return stdout.String(), stderr.String(), err
}

func converted(t *testing.T, text string) string {
	t.Helper()
	out, _, err := convertText(text, YAML)
	require.NoError(t, err)
	return out
}

func TestEveryFormOfAFileGivesTheSameInputs(t *testing.T) {
	asJSON, err := utilyaml.ToJSON([]byte(statefulSet))
	require.NoError(t, err)
	set, want := string(asJSON), converted(t, statefulSet)
	const other = `{"kind": "ConfigMap", "data": {"a": "\/"}}`
	for name, text := range map[string]string{
		"a List":                   `{"kind": "List", "items": [` + other + "," + set + `]}`,
		"a list of one kind":       `{"kind": "StatefulSetList", "items": [` + strings.Replace(set, `"kind":"StatefulSet",`, "", 1) + `]}`,
		"JSON after JSON":          other + other + "\n" + set,
		"empty documents":          "---\n# Source: a.yaml\n---\n" + statefulSet + "---\nkind: List\nitems:\n",
		"faults in another kind":   statefulSet + "---\nkind: ConfigMap\ndata: {a: 007, a: !x b}\n",
		"a key twice, alike":       strings.Replace(statefulSet, "{name: db}", "{name: db, name: db}", 1),
		"a byte-order mark":        "\uFEFF" + set,
		"nulls and a status":       withPodField("volumes:") + "status: {replicas: three}\n",
		"a merge that is overcome": strings.Replace(statefulSet, "{name: db}", "{<<: {name: other}, name: db}", 1),
	} {
		assert.Equal(t, want, converted(t, text), name)
	}
}

func TestManifestsAreReadAsKubectlMeansThem(t *testing.T) {
	for field, want := range map[string]string{
		"hostNetwork: yes":                  "hostNetwork: true",
		"automountServiceAccountToken: Off": "automountServiceAccountToken: false",
		"volumes: [{name: v, secret: {secretName: s, defaultMode: 0400}}]": "defaultMode: 256",
		"overhead: {cpu: 1}":                `cpu: "1"`,
		"nodeSelector: {since: 2026-01-31}": `since: "2026-01-31"`,
	} {
		assert.Contains(t, converted(t, withPodField(field)), want)
	}
}

func TestConvertRefusesWithNoOutput(t *testing.T) {
	for text, fault := range map[string]string{
		"":                                               "the manifests are empty",
		"NAME READY\ndb 1/1":                             "line 1: this is not a Kubernetes object",
		statefulSet + statefulSet:                        `line 11: a second "kind"`,
		withPodField("nodeSelector: {ssd: yes}"):         "StatefulSet db: spec.template.spec.nodeSelector.ssd: must be text",
		withPodField("nodeSelector: {on: a}"):            "StatefulSet db: line 10: kubectl does not take the key on",
		withPodField("nodeSelector: {a: b, a: c}"):       `the key "a" is already on line 10`,
		withPodField("nodeSelector: {a: b, <<: {a: c}}"): "put << first",
		withPodField("priority: 010"):                    "octal",
		withPodField("nodeName: {{ .Values.host }}"):     "StatefulSet db: line 10: " + unrendered,
		withPodField(`nodeName: "{{.Values.host}}"`):     "StatefulSet db: line 10: " + unrendered,
		withPodField(`nodeName: {{ include "host" $ }}`): "StatefulSet db: line 10: " + unrendered,
		withPodField("{{- with .Values.tolerations }}"):  "StatefulSet on line 10: " + unrendered,
		withPodField("nodeSelector: [a"):                 "the manifests are not valid YAML",
		"&a {kind: List, items: [*a, *a]}":               "nested deeper",
		statefulSet + strings.Repeat("#", maxFileBytes):  "larger than the limit",
	} {
		out, warnings, err := convertText(text, YAML)
		assert.ErrorContains(t, err, fault)
		assert.Empty(t, out+warnings)
	}
}

func TestTextStaysTextForEveryReader(t *testing.T) {
	texts := []string{"yes", "N", "0123", "1e3", "1_000", "12:30", "0x1f", "0o7", ".5", ".inf", "2026-01-31", "null", "~", "=", "<<", "true", "",
		" a\nb", "a \nb\n\n", "\n", "a\n\tb", "a\r\nb", "a\u0085b\u2028", "\x7f\uFEFF", "# a: b", "😀", strings.Repeat("long ", 40)}
	var written string
	for _, text := range texts {
		written += fmt.Sprintf("            - %+q\n", text)
	}
	for _, format := range []Format{YAML, JSON} {
		out, _, err := convertText(statefulSet+"          args:\n"+written, format)
		require.NoError(t, err)
		asKubectl, err := utilyaml.ToJSON([]byte(out))
		require.NoError(t, err)
		var inputs struct {
			Template struct {
				Spec struct{ Containers []struct{ Args []string } }
			}
		}
		require.NoError(t, json.Unmarshal(asKubectl, &inputs))
		assert.Equal(t, texts, inputs.Template.Spec.Containers[0].Args)
	}
}

func TestConvertWarnsOfWhatPulumiYAMLWouldExpand(t *testing.T) {
	for arg, warned := range map[string]bool{"${HOME}": true, "$$": true, "$(HOME)": false} {
		_, warnings, err := convertText(statefulSet+"          args: ['"+arg+"']", YAML)
		require.NoError(t, err)
		assert.Equal(t, warned, strings.Contains(warnings, "Pulumi YAML"), arg)
	}
}

func TestWarningsComeBeforeNotes(t *testing.T) {
	_, remarks, err := convertText(statefulSet, Program)
	require.NoError(t, err)
	assert.Regexp(t, `^(warning: .*\n)+(note: .*\n)+$`, remarks)
}

func TestAProgramTakesOverAlsoWhatRolledByItself(t *testing.T) {
	objects, _, err := run(`{network: db, instances: {a: {}}, rollout: {strategy: kubernetes}, template: {spec: {containers: [{name: db, image: "db:1"}]}}}`)
	require.NoError(t, err)
	out, remarks, err := convertText(objects, Program)
	require.NoError(t, err)
	assert.Regexp(t, "(?s)takeOver: true.*strategy: guarded", out)
	assert.Contains(t, remarks, "which takeOver needs")
}

func TestTheManualsConversionIsWhatConvertPrints(t *testing.T) {
	out, _, err := convertText(docsBlock(t, "takeover.md", "db.yaml"), Program)
	require.NoError(t, err)
	assert.Equal(t, docsBlock(t, "takeover.md", "Pulumi.yaml"), out)
}
