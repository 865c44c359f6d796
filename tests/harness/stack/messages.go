package stack

import (
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Diagnostics returns the messages that close a command's output, without the progress lines that repeat them.
func Diagnostics(output string) string {
	_, messages, _ := strings.Cut(output, "\nDiagnostics:\n")
	messages, _, _ = strings.Cut(messages, "\nOutputs:\n")
	return messages
}

// AssertSays checks that a command's closing messages match each regular expression.
func AssertSays(t process.T, output string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		assert.True(t, regexp.MustCompile(pattern).MatchString(Diagnostics(output)), "nothing says %q in:\n%s", pattern, output)
	}
}

// AssertSaysOnce checks that a command's closing messages match a regular expression exactly once.
func AssertSaysOnce(t process.T, output, pattern string) {
	t.Helper()
	assert.Len(t, regexp.MustCompile(pattern).FindAllString(Diagnostics(output), -1), 1, "%q in:\n%s", pattern, output)
}

// Failure returns the error among a command's closing messages, without the warnings that came before it.
func Failure(output string) string {
	_, failure, _ := strings.Cut(Diagnostics(output), "error: ")
	return failure
}
