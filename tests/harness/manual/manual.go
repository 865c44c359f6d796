// Package manual lets tests run the programs that the docs show.
package manual

import (
	"os"
	"regexp"
	"slices"
	"sync"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// pages keeps parallel tests from reading a page while one rewrites it.
var pages sync.Mutex

// Block returns the text of the one code block of a page, such as docs/start.md, whose fence carries a
// title, as in ```ts title="index.ts".
func Block(t process.T, page, title string) string {
	t.Helper()
	pages.Lock()
	defer pages.Unlock()
	text, err := os.ReadFile(process.InRepository(page))
	require.NoError(t, err)
	start, end := locate(t, text, page, title)
	return string(text[start:end])
}

// Rewrite gives such a block a new text.
func Rewrite(t process.T, page, title, block string) {
	t.Helper()
	pages.Lock()
	defer pages.Unlock()
	text, err := os.ReadFile(process.InRepository(page))
	require.NoError(t, err)
	start, end := locate(t, text, page, title)
	require.NoError(t, os.WriteFile(process.InRepository(page), slices.Concat(text[:start], []byte(block), text[end:]), 0o600))
}

func locate(t process.T, text []byte, page, title string) (start, end int) {
	t.Helper()
	fence := regexp.MustCompile("(?ms)^```\\w+ title=\"" + regexp.QuoteMeta(title) + "\"\n(.*?)^```$")
	blocks := fence.FindAllSubmatchIndex(text, -1)
	require.Len(t, blocks, 1, "code blocks titled %q in %s", title, page)
	return blocks[0][2], blocks[0][3]
}
