package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
	appsv1 "k8s.io/api/apps/v1"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const inputs = `network: net
instances:
  a: {replicas: 2}
  b: {replicas: 2}
template:
  spec:
    containers:
      - name: node
        image: repo/node:1
        readinessProbe: {tcpSocket: {port: 3001}}
        env:
          - name: SETTING
            value: VALUE
`

func withValue(value string) string { return strings.Replace(inputs, "VALUE", value, 1) }

func run(text string) (out, warnings string, err error) {
	var stdout, stderr strings.Builder
	err = Render(strings.NewReader(text), &stdout, &stderr)
	return stdout.String(), stderr.String(), err
}

func rendered(t *testing.T, text string) string {
	t.Helper()
	out, _, err := run(text)
	require.NoError(t, err)
	return out
}

func refusal(t *testing.T, text string) string {
	t.Helper()
	out, _, err := run(text)
	require.Error(t, err)
	assert.Empty(t, out)
	return err.Error()
}

// readAsKubectl returns each object of a stream as JSON.
func readAsKubectl(t *testing.T, stream string) []json.RawMessage {
	t.Helper()
	var objects []json.RawMessage
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(stream), 4096); ; {
		var object json.RawMessage
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		require.NoError(t, err)
		objects = append(objects, object)
	}
}

func firstStatefulSet(t *testing.T, text string) appsv1.StatefulSet {
	t.Helper()
	var set appsv1.StatefulSet
	require.NoError(t, json.Unmarshal(readAsKubectl(t, rendered(t, text))[1], &set))
	return set
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	var generic any
	require.NoError(t, yaml.Unmarshal([]byte(inputs), &generic))
	asJSON, err := json.MarshalIndent(generic, "", "\t")
	require.NoError(t, err)
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(inputs)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	const instances = "  a: {replicas: 2}\n  b: {replicas: 2}\n"

	for name, text := range map[string]string{
		"CRLF":                    strings.ReplaceAll(inputs, "\n", "\r\n"),
		"a byte-order mark":       "\uFEFF" + inputs,
		"UTF-16":                  string(wide),
		"comments":                "# A network\n" + strings.ReplaceAll(inputs, "\n", " # note\n"),
		"a leading ---":           "---\n" + inputs,
		"empty documents":         "# A network\n---\n---\n" + inputs + "---\n",
		"no final newline":        strings.TrimSpace(inputs),
		"an alias":                strings.Replace(inputs, instances, "  a: &a {replicas: 2}\n  b: *a\n", 1),
		"a merge under own keys":  strings.Replace(inputs, instances, "  a: &a {replicas: 2}\n  b: {<<: {replicas: 9}, replicas: 2}\n", 1),
		"a list of merges":        strings.Replace(inputs, instances, "  a: &a {replicas: 2}\n  b: {<<: [*a, {replicas: 9}]}\n", 1),
		"a whole number as 2.0":   strings.ReplaceAll(inputs, "replicas: 2", "replicas: 2.0"),
		"null for unset":          inputs + "namespace:\nlabels: ~\n",
		"JSON with tabs":          string(asJSON),
		"JSON, marked, with CRLF": "\uFEFF" + strings.ReplaceAll(string(asJSON), "\n", "\r\n"),
		"JSON with escaped /":     strings.ReplaceAll(string(asJSON), "/", `\/`),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, rendered(t, inputs), rendered(t, text)) })
	}

	t.Run("JSON with a surrogate pair", func(t *testing.T) {
		set := firstStatefulSet(t, strings.Replace(string(asJSON), "VALUE", `\ud83d\ude00 \\/ \\ud83d`, 1))
		assert.Equal(t, `😀 \/ \ud83d`, set.Spec.Template.Spec.Containers[0].Env[0].Value)
	})
}

func TestTextStaysThatTextForKubectl(t *testing.T) {
	written := map[string]string{"on": "on", "No": "No", "y": "y", "2026-01-31": "2026-01-31", "1:30": "1:30", "<<": "<<", "!!str 0123": "0123"}
	for _, text := range []string{
		"on", "0123", "1e3", "0x1F", "0o17", "1_000", "1.10", ".inf", "null", "~", "true", "", " ", "=", "- a", "a: b", "#",
		"\nfirst\n", "  indented\nless\n\n", "a\n---\nb\n", "a\r\nb", "\ttab\n", "\x00\x7f\u0085\u2028\uFEFF", strings.Repeat("long  line ", 30),
	} {
		written[fmt.Sprintf("%+q", text)] = text
	}
	for source, want := range written {
		assert.Equal(t, want, firstStatefulSet(t, withValue(source)).Spec.Template.Spec.Containers[0].Env[0].Value, source)
	}
}

func TestKeysAreTextAndLargeNumbersStayWhole(t *testing.T) {
	out := rendered(t, strings.Replace(inputs, "  a:", "  007:", 1)+"    securityContext: {runAsUser: 1000000000}\n")
	assert.Contains(t, out, `instance: "007"`)
	assert.Contains(t, out, "runAsUser: 1000000000\n")
}

func TestAFileModeMayBeOctal(t *testing.T) {
	for _, mode := range []string{"0644", "0o644", "420"} {
		set := firstStatefulSet(t, inputs+"    volumes: [{name: x, secret: {secretName: x, defaultMode: "+mode+"}}]\n")
		assert.Equal(t, int32(0o644), *set.Spec.Template.Spec.Volumes[0].Secret.DefaultMode)
	}
}

func TestAFaultIsRefusedWithItsPlace(t *testing.T) {
	const value = "line 13: template.spec.containers[0].env[0].value: "
	for _, c := range []struct{ name, text, want string }{
		{"a duplicate key", inputs + "network: other\n", `line 14: the key "network" is already on line 1: remove one of them`},
		{"a duplicate key in JSON", strings.Replace(inputs, "{replicas: 2}", `{"replicas": 2, "replicas": 3}`, 1), `line 3: the key "replicas" is already on line 3: remove one of them`},
		{"a number for text", withValue("8080"), value + "must be text, not 8080: put it in quotes"},
		{"an exponent for text", withValue("1e3"), value + "must be text, not 1000: put it in quotes"},
		{"a flag for text", withValue("true"), value + "must be text, not true: put it in quotes"},
		{"a leading zero", withValue("0123"), "line 13: 0123 could be text, or an octal or a decimal number: put it in quotes, or drop the leading zero"},
		{"a leading zero in a count", inputs + "replicas: 010\n", "line 14: 010 could be text, or an octal or a decimal number: put it in quotes, or drop the leading zero"},
		{"a number that would be rounded", withValue("12345678901234567890"), "line 13: 12345678901234567890 is too large to keep exactly as a number: put it in quotes"},
		{"yes for a flag", inputs + "spreadHosts: yes\n", `line 14: spreadHosts: must be true or false, not "yes"`},
		{"a tag", withValue("!vault x"), "line 13: a value with the tag !vault cannot be read: remove the tag, or put the whole value in quotes"},
		{"a tag on a map", inputs + "labels: !secret {a: b}\n", "line 14: a value with the tag !secret cannot be read: remove the tag, or put the whole value in quotes"},
		{"a list as a key", inputs + "[a]: b\n", "line 14: a key must be text of at most 512 bytes"},
		{"a merge of text", inputs + "<<: x\n", "line 14: << merges maps, and this is not one"},
		{"a missing field", strings.Replace(inputs, "        image: repo/node:1\n", "", 1), "line 8: template.spec.containers[0].image: is required: name the container's image"},
		{"no network", strings.Replace(inputs, "network: net\n", "", 1), "network: is required: it is the start of every object's name"},
		{"nothing", "# nothing\n", "the inputs are empty: give network, template and instances, as YAML or JSON"},
		{"a list", "- a\n", "line 1: the inputs must be a map with network, template and instances"},
		{"two documents", inputs + "---\n" + inputs, "line 14: a second document starts here: render each network from a file of its own"},
	} {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, refusal(t, c.text)) })
	}
}

func TestASyntaxErrorHasItsOwnLineAndBlamesATabOnlyWhereThereIsOne(t *testing.T) {
	const harmless = "# a\tcomment\nnetwork: \"net\t\"\n"
	for text, want := range map[string]string{
		harmless + "template:\n  containers:\n    - name: a\n      image: b\n     args: c\nimage: d\n": `^line 7: .*expected '-' indicator: check`,
		harmless + "instances:\n  a: {}\n  b: [1\ntemplate:\n  spec: 1\n":                              `^line 5: .*expected ',' or '\]': check`,
		harmless + "image: a: b\nreplicas: 1\n":                                                        `^line 3: .*mapping values are not allowed.*: check`,
		harmless + "image: \"a\nreplicas: 1\n":                                                         `^line [34]: .*unexpected end of stream: check`,
		harmless + "image: *typo\nreplicas: 1\n":                                                       `^line 3: .*unknown anchor 'typo'`,
		harmless + "labels:\n  a: b\n\tc: d\nimage: e\n":                                               `^line 5: .*no tab there$`,
		"{\n\t\"labels\": {\n\t\t\"a\": \"b\",\n\t\t\"c\": \"d\"\n\t\t\"e\": \"f\"\n\t}\n}\n":          `^line 4: .*expected ',' or '}': check`,
	} {
		assert.Regexp(t, want, refusal(t, text), text)
	}
}

func TestFaultsOfTheFileAndOfItsInputsComeInOneRun(t *testing.T) {
	lines := strings.Split(refusal(t, withValue("0123")+"network: other\nmaxUnavailable: 0\n"), "\n")
	assert.Len(t, lines, 3)
}

func TestInputsPastTheLimitsAreRefused(t *testing.T) {
	multiplied := func(first, next string) string {
		text := "l0: &l0 " + first + "\n"
		for level := 1; level < 30; level++ {
			text += fmt.Sprintf("l%d: &l%d "+next+"\n", level, level, strings.Repeat(fmt.Sprintf("*l%d, ", level-1), 9))
		}
		return text
	}
	for name, c := range map[string]struct{ text, want string }{
		"size":                     {inputs + strings.Repeat("#\n", maxFileBytes/2), "larger than the limit of 4 MiB"},
		"nesting":                  {"a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "limit of 64 levels"},
		"an alias inside itself":   {"a: &a [*a]", "limit of 64 levels"},
		"a merge of itself":        {"a: &a {<<: *a}", "limit of 64 levels"},
		"aliases that multiply":    {multiplied("[x]", "[%s]"), "with aliases expanded"},
		"merges that multiply":     {multiplied("{}", "{<<: [%s]}"), "with aliases expanded"},
		"many aliases of one text": {"a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a, ", 20) + "]", "with aliases expanded"},
	} {
		t.Run(name, func(t *testing.T) { assert.Contains(t, refusal(t, c.text), c.want) })
	}
}

func TestTheGuardedStrategyIsWarnedOfOnce(t *testing.T) {
	_, warnings, err := run(inputs)
	require.NoError(t, err)
	assert.Regexp(t, "^warning: rollout.strategy: .*OnDelete.*restart NETWORK --outdated.*\n$", warnings)

	_, warnings, err = run(inputs + "        tyy: true\nrollout: {strategy: kubernetes}\n")
	require.NoError(t, err)
	assert.Regexp(t, `^warning: line 14: template.spec.containers\[0\].tyy: .*did you mean "tty"\?\n$`, warnings)
}

func TestFailuresToReadAndWriteAreReturned(t *testing.T) {
	assert.ErrorIs(t, Render(iotest.ErrReader(io.ErrUnexpectedEOF), io.Discard, io.Discard), io.ErrUnexpectedEOF)
	reader, closed := io.Pipe()
	reader.Close()
	assert.ErrorIs(t, Render(strings.NewReader(inputs), closed, io.Discard), io.ErrClosedPipe)
}

// docsBlock returns the code block of a page of the manual that has this title.
func docsBlock(t *testing.T, page, title string) string {
	text, err := os.ReadFile("../../../../docs/" + page)
	require.NoError(t, err)
	block := regexp.MustCompile(`(?s) title="` + regexp.QuoteMeta(title) + "\"\n(.*?)```").FindSubmatch(text)
	require.NotNil(t, block, "%s has no block %s", page, title)
	return string(block[1])
}

func TestTheManualsFilesGiveWhatItShows(t *testing.T) {
	out, warnings, err := run(docsBlock(t, "reference.md", "network.yaml"))
	require.NoError(t, err)
	assert.Regexp(t, `^warning: rollout.strategy: .* restart NETWORK --outdated\n$`, warnings)
	assert.Len(t, readAsKubectl(t, out), 4)
	assert.Equal(t, docsBlock(t, "reference.md", "faults"), refusal(t, docsBlock(t, "reference.md", "faulty.yaml"))+"\n")

	merged, err := json.Marshal(firstStatefulSet(t, docsBlock(t, "reference.md", "inputs")).Spec.Template.Spec.Containers)
	require.NoError(t, err)
	want, err := utilyaml.ToJSON([]byte(docsBlock(t, "reference.md", "the containers of preview-a")))
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(merged))
}
