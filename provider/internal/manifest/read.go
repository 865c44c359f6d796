package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"go.yaml.in/yaml/v3"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// The limits on a file, and on what it comes to once its aliases are expanded.
const (
	maxFileBytes     = 4 << 20
	maxExpandedBytes = 16 << 20
	maxValues        = 500_000
	maxKeyBytes      = 512
)

// file is the inputs as read.
type file struct {
	inputs property.Map
	places *place
	// faults are those that did not stop the reading.
	faults settings.Problems
}

func read(in io.Reader) (file, error) {
	text, err := io.ReadAll(io.LimitReader(in, maxFileBytes+1))
	if err != nil {
		return file{}, fmt.Errorf("reading the inputs: %w", err)
	}
	if len(text) > maxFileBytes {
		return file{}, fmt.Errorf("the inputs are larger than the limit of %d MiB: share settings between instances", maxFileBytes>>20)
	}
	root, err := onlyDocument(respellJSONEscapes(text))
	if err != nil {
		return file{}, err
	}
	if root.Kind != yaml.MappingNode || root.ShortTag() != "!!map" {
		return file{}, fmt.Errorf("line %d: the inputs must be a map with network, template and instances", root.Line)
	}
	c := converter{}
	value, places := c.convert(root, "", 0)
	if c.overflow != nil {
		return file{}, c.overflow
	}
	return file{inputs: value.AsMap(), places: places, faults: c.faults}, nil
}

// onlyDocument passes over empty documents, such as the one that a trailing --- starts.
func onlyDocument(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the inputs are empty: give network, template and instances, as YAML or JSON")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(text, err)
		case document.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document starts here: render each network from a file of its own", document.Line)
		default:
			root = document.Content[0]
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
