package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

// The limits on a file, and on what it comes to once its aliases are expanded.
const (
	maxFileBytes     = 4 << 20
	maxExpandedBytes = 16 << 20
	maxValues        = 500_000
	maxKeyBytes      = 512
)

// subject is what a file holds.
type subject struct {
	name, ifTooLarge string
	// forKubectl means that the file was written for kubectl, whose YAML is 1.1.
	forKubectl bool
}

var (
	inputsFile    = subject{name: "the inputs", ifTooLarge: "put shared settings on the network"}
	manifestsFile = subject{name: "the manifests", ifTooLarge: "give only the StatefulSets and Services of one network", forKubectl: true}
)

// file is the inputs as read.
type file struct {
	inputs property.Map
	places *place
	// faults are those that did not stop the reading.
	faults settings.Problems
}

func read(in io.Reader) (file, error) {
	text, err := inputsFile.readAll(in)
	if err != nil {
		return file{}, err
	}
	var root *yaml.Node
	for document, err := range inputsFile.documents(respellJSONEscapes(text)) {
		switch {
		case err != nil:
			return file{}, err
		case root != nil:
			return file{}, fmt.Errorf("line %d: a second document starts here: render each network from a file of its own", document.Line)
		}
		root = document.Content[0]
	}
	if root == nil {
		return file{}, errors.New("the inputs are empty: give network, template and instances, as YAML or JSON")
	}
	if root.Kind != yaml.MappingNode || root.ShortTag() != "!!map" {
		return file{}, fmt.Errorf("line %d: the inputs must be a map with network, template and instances", root.Line)
	}
	c := converter{subject: inputsFile}
	value, places := c.convert(root, "", 0)
	if c.overflow != nil {
		return file{}, c.overflow
	}
	return file{inputs: value.AsMap(), places: places, faults: c.faults}, nil
}

func (s subject) readAll(in io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", s.name, err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s are larger than the limit of %d MiB: %s", s.name, maxFileBytes>>20, s.ifTooLarge)
	}
	return text, nil
}

// documents yields the YAML documents of a text, apart from empty ones such as the one that a trailing --- starts.
func (s subject) documents(text []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
			var document yaml.Node
			switch err := decoder.Decode(&document); {
			case errors.Is(err, io.EOF):
				return
			case err != nil:
				yield(nil, s.syntaxError(text, err))
				return
			case document.Content[0].ShortTag() != "!!null" && !yield(&document, nil):
				return
			}
		}
	}
}

var jsonEscape = regexp.MustCompile(`\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\.`)

// respellJSONEscapes rewrites the two escapes that JSON has and the YAML parser lacks: \/ and surrogate pairs.
func respellJSONEscapes(text []byte) []byte {
	if !json.Valid(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		return text
	}
	return jsonEscape.ReplaceAllFunc(text, func(escape []byte) []byte {
		var character string
		if escape[1] != '/' && len(escape) == 2 || json.Unmarshal(fmt.Appendf(nil, `"%s"`, escape), &character) != nil {
			return escape
		}
		return fmt.Appendf(nil, `\U%08X`, []rune(character)[0])
	})
}
