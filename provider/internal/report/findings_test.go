package report

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

func TestEveryKindOfFindingHasWords(t *testing.T) {
	files, err := filepath.Glob("../engine/finding/*.go")
	require.NoError(t, err)
	seen := map[finding.Kind]bool{}
	for _, file := range files {
		source, err := os.ReadFile(file)
		require.NoError(t, err)
		for _, match := range regexp.MustCompile(`\bKind += "(.*?)"`).FindAllSubmatch(source, -1) {
			kind := finding.Kind(match[1])
			assert.False(t, seen[kind], "two kinds are called %s", kind)
			if seen[kind] = true; kind != finding.Worded {
				words := Words(finding.Finding{Kind: kind, Cause: errors.New("cause")})
				assert.NotEmpty(t, words, kind)
				assert.NotContains(t, words, "%!", kind)
			}
		}
	}
	assert.Contains(t, seen, finding.Worded, "the declarations of the kinds were not found")
}

func TestEveryCheckHasAQuestion(t *testing.T) {
	source, err := os.ReadFile("../engine/finding/unchecked.go")
	require.NoError(t, err)
	matches := regexp.MustCompile(`\bCheck += "(.*?)"`).FindAllSubmatch(source, -1)
	require.Len(t, matches, len(questions))
	for _, match := range matches {
		assert.NotEmpty(t, questions[finding.Check(match[1])], "%s", match[1])
	}
}
