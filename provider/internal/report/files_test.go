package report

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnEditOfFilesShowsItsLines(t *testing.T) {
	long := strings.Repeat("x", 1000)
	for name, c := range map[string]struct{ before, after, want string }{
		"one line":      {"a\nport 1\nz\n", "a\nport 2\nz\n", "       2 - port 1\n       2 + port 2"},
		"two places":    {"a\nb\nc\nd\n", "a\nc\nd\ne\n", "       2 - b\n       4 + e"},
		"a line ending": {"a\n", "a\r\n", `       1 - "a\n"` + "\n" + `       1 + "a\r\n"`},
		"an escape":     {"", "\x1b[2J\n", `       1 + "\x1b[2J"`},
		"a long line":   {long + "1" + long, long + "2" + long, "       1 - …" + long[:80] + "1" + long[:79] + "…\n       1 + …" + long[:80] + "2" + long[:79] + "…"},
		"a huge edit":   {"a\n", "a\n" + strings.Repeat("b\n", linesCompared+1), "    It changes from line 2 on, over too many lines to show."},
	} {
		assert.Equal(t, "  f\n"+c.want, FileEdits(map[string]string{"f": c.before, "same": "x"}, map[string]string{"f": c.after, "same": "x"}), name)
	}
	assert.Equal(t, "  new is new, with 2 lines.\n  old is removed.", FileEdits(map[string]string{"old": ""}, map[string]string{"new": "a\nb"}))
	assert.True(t, strings.HasSuffix(FileEdits(map[string]string{"f": ""}, map[string]string{"f": strings.Repeat("b\n", 50)}), "  40 + b\n    and 10 more"))
}
