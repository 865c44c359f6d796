package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// longestSearched bounds the files that are parsed again to find an error's line.
const longestSearched = 256 << 10

var parserError = regexp.MustCompile(`^yaml: (line \d+: )?`)

// syntaxError finds the line at fault. The parser names the one before the start of the list or map that holds it.
func (s subject) syntaxError(text []byte, cause error) error {
	if len(text) > longestSearched || !utf8.Valid(text) {
		return fmt.Errorf("%s are not valid YAML or JSON: %w, or further down", s.name, cause)
	}
	lines := slices.Collect(bytes.Lines(text))
	at := sort.Search(len(lines)-1, func(last int) bool {
		return firstError(bytes.Join(lines[:last+1], nil)).Error() == cause.Error()
	})
	advice := "check its indentation, and the quotes, colons and brackets up to there"
	if line := lines[at]; bytes.ContainsRune(line[:len(line)-len(bytes.TrimLeft(line, " \t"))], '\t') && !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) {
		advice = "indent with spaces, since YAML allows no tab there"
	}
	return fmt.Errorf("line %d: %s are not valid YAML or JSON: %s: %s", at+1, s.name, parserError.ReplaceAllString(cause.Error(), ""), advice)
}

// firstError is io.EOF for text that parses.
func firstError(text []byte) error {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(&yaml.Node{}); err != nil {
			return err
		}
	}
}
