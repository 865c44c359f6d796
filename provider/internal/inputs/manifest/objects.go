package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/convert"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

const unrendered = "this is a chart's template, not a manifest: convert the output of helm template"

var (
	// chartValue is narrow, because other programs' templates may well stand in a manifest.
	chartValue = regexp.MustCompile(`\{\{[^}]*\.(Values|Release|Chart)\.`)
	// chartSyntax is an action where YAML needs a key or a value.
	chartSyntax = regexp.MustCompile(`(?m)^[ \t-]*([\w./-]+: +)?\{\{-? *(if|with|range|include|template|toYaml|define|end|/\*|\$\w* *:=|[^}]*\.(Values|Release|Chart)\b)`)
	kindLine    = regexp.MustCompile(`(?m)^kind: *(\w+)`)
)

// readObjects returns the objects of all the documents, with those of a list in its place.
func readObjects(in io.Reader) ([]convert.Object, error) {
	text, err := manifestsFile.readAll(in)
	if err != nil {
		return nil, err
	}
	reader, empty := objectReader{converter: converter{subject: manifestsFile}}, true
	for document, err := range manifestsFile.documents(jsonAsDocuments(text)) {
		if err == nil {
			err = reader.add(document.Content[0], "", 0)
		}
		if err != nil {
			return nil, cmp.Or(reader.overflow, chartError(text), err)
		}
		empty = false
	}
	if empty {
		return nil, errors.New("the manifests are empty, so there is no StatefulSet: give the output of kubectl get statefulsets,services -o yaml, or of helm template")
	}
	return reader.objects, nil
}

type objectReader struct {
	converter
	objects []convert.Object
}

// add collects the object or the list in a node. kind is for the items of a StatefulSetList, which need not name theirs.
func (r *objectReader) add(node *yaml.Node, kind string, depth int) error {
	if node = resolve(node); !r.withinLimits(node, depth) {
		return r.overflow
	}
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			if err := r.add(item, kind, depth+1); err != nil {
				return err
			}
		}
		return nil
	}

	heads := map[string]*yaml.Node{}
	for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
		if key := node.Content[i]; key.Value == "kind" || key.Value == "items" {
			if heads[key.Value] != nil {
				return fmt.Errorf("line %d: a second %q in one document: put a line of --- between the objects", key.Line, key.Value)
			}
			heads[key.Value] = resolve(node.Content[i+1])
		}
	}
	if own, items := heads["kind"], heads["items"]; own != nil && items != nil && strings.HasSuffix(own.Value, "List") {
		if items.ShortTag() == "!!null" {
			return nil
		}
		return r.add(items, strings.TrimSuffix(own.Value, "List"), depth+1)
	}

	r.faults, r.reported = nil, nil
	body, _ := r.convert(node, "", depth)
	if own := tree.Get(body, "kind"); own.IsString() {
		kind = own.AsString()
	}
	switch {
	case r.overflow != nil:
		return r.overflow
	case !body.IsMap() || kind == "":
		return fmt.Errorf("line %d: this is not a Kubernetes object, which is a map with a kind: give only manifests, such as kubectl get -o yaml prints", node.Line)
	}
	r.objects = append(r.objects, convert.Object{Kind: kind, Line: node.Line, Body: body, Faults: r.faults})
	return nil
}

// chartError is nil unless the text has a chart's actions in it.
func chartError(text []byte) error {
	at := chartSyntax.FindIndex(text)
	if at == nil {
		return nil
	}
	where := fmt.Sprintf("line %d", 1+bytes.Count(text[:at[0]], []byte("\n")))
	if kind := kindLine.FindSubmatch(text[max(0, bytes.LastIndex(text[:at[0]], []byte("\n---"))):]); kind != nil {
		where = fmt.Sprintf("%s on %s", kind[1], where)
	}
	return fmt.Errorf("%s: %s", where, unrendered)
}

// jsonAsDocuments marks off JSON values that follow one another, which kubectl takes and YAML does not.
func jsonAsDocuments(text []byte) []byte {
	var marked []byte
	rest := bytes.TrimPrefix(text, []byte("\uFEFF"))
	for decoder, start := json.NewDecoder(bytes.NewReader(rest)), int64(0); ; start = decoder.InputOffset() {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return marked
		} else if err != nil {
			return text
		}
		breaks := bytes.Count(rest[start:decoder.InputOffset()-int64(len(value))], []byte("\n"))
		if start > 0 {
			breaks = max(breaks, 1)
		}
		marked = fmt.Appendf(marked, "%s--- %s", strings.Repeat("\n", breaks), respellJSONEscapes(value))
	}
}

var kubectlFlags = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// kubectlFlag reads the words that are flags in YAML 1.1 alone.
func kubectlFlag(node *yaml.Node) (flag, isFlag bool) {
	flag, isFlag = kubectlFlags[node.Value]
	return flag, isFlag && (node.Style == 0 || node.ShortTag() == "!!bool")
}

// respelledAsKey says whether kubectl would make other text of a key, as it makes "true" of on, and "7" of 007.
func respelledAsKey(key *yaml.Node) bool {
	switch key.ShortTag() {
	case "!!bool":
		return key.Value != "true" && key.Value != "false"
	case "!!int", "!!float":
		var number float64
		return key.Decode(&number) != nil || strconv.FormatFloat(number, 'f', -1, 64) != key.Value
	}
	_, isFlag := kubectlFlag(key)
	return isFlag
}
