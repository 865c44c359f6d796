package install_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Generated code is regular enough to read by line. A declaration starts one, and its members are indented once.
var sdkSyntax = map[string]struct{ declaration, member *regexp.Regexp }{
	".go": {
		regexp.MustCompile(`^(?:type|func|const) (?:\((?:\w+ )?\*?([A-Z]\w*)\) )?([A-Z]\w*|\($)`),
		regexp.MustCompile(`^\t([A-Z]\w*)[ (]`),
	},
	".ts": {
		regexp.MustCompile(`^export (const|type|interface|class|function) (\w+)`),
		regexp.MustCompile(`^    (?:\S+ )*?(\w+)\??:`),
	},
}

// withdrawn matches the names that CHANGELOG.md gives an upgrade step for.
var withdrawn = regexp.MustCompile(`^nodejs/types/enums: const \w+ (PlacementCheckPlacementCheck|RolloutStrategyRolloutStrategy)\w+$`)

func TestAnUpgradeOfTheSDKsLosesNoNameUnannounced(t *testing.T) {
	t.Parallel()
	for _, commit := range releases() {
		assertNamesKept(t, commit)
	}
}

func assertNamesKept(t *testing.T, commit string) {
	older := t.TempDir()
	shell(t, process.InRepository(), nil, fmt.Sprintf("git archive %q sdk | tar -x -C %q", commit, older))
	released, present := exportedNames(t, older), exportedNames(t, process.InRepository())

	for _, known := range []string{
		"go/nodenetwork: NodeNetworkArgs SpreadHosts",
		"go/nodenetwork: PlacementCheckOutput ToStringOutput",
		"nodejs: interface NodeNetworkArgs spreadHosts",
		"nodejs/types/enums: const PlacementCheck PlacementCheckPlacementCheckWarn",
	} {
		require.True(t, released[known], "the patterns miss %s", known)
	}
	for name := range released {
		assert.Equal(t, !withdrawn.MatchString(name), present[name], "whether the SDK still has %s", name)
	}
}

func exportedNames(t *testing.T, checkout string) map[string]bool {
	sdk, names := os.DirFS(filepath.Join(checkout, "sdk")), map[string]bool{}
	for _, pattern := range []string{"go/nodenetwork/*.go", "nodejs/*.ts", "nodejs/types/*.ts", "nodejs/types/enums/*.ts"} {
		files, err := fs.Glob(sdk, pattern)
		require.NoError(t, err)
		for _, file := range files {
			text, err := fs.ReadFile(sdk, file)
			require.NoError(t, err)
			syntax, within := sdkSyntax[filepath.Ext(file)], ""
			for _, line := range strings.Split(string(text), "\n") {
				if match := syntax.declaration.FindStringSubmatch(line); match != nil {
					within = filepath.Dir(file) + ": " + strings.TrimSpace(match[1]+" "+match[2])
					names[within] = true
				} else if match := syntax.member.FindStringSubmatch(line); match != nil && within != "" {
					names[within+" "+match[1]] = true
				} else if strings.HasPrefix(line, "}") || line == ")" {
					within = ""
				}
			}
		}
	}
	return names
}
