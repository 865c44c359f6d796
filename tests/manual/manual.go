// Package manual lets tests run the programs that the docs show.
package manual

import (
	"os"
	"regexp"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
)

// Block returns the text of the one code block of a page, such as docs/install.md, whose fence carries a
// title, as in ```ts title="index.ts".
func Block(t process.T, page, title string) string {
	t.Helper()
	text, err := os.ReadFile(process.InRepository(page))
	require.NoError(t, err)
	fence := regexp.MustCompile("(?ms)^```\\w+ title=\"" + regexp.QuoteMeta(title) + "\"\n(.*?)^```$")
	blocks := fence.FindAllSubmatch(text, -1)
	require.Len(t, blocks, 1, "code blocks titled %q in %s", title, page)
	return string(blocks[0][1])
}
