package sim

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each script is played with several draws of the delays and the scheduler's choices, so that none passes by luck.
func TestScenarios(t *testing.T) {
	files, err := filepath.Glob("testdata/scenarios/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			for chance := range uint64(10) {
				if err := PlayScript(file, string(text), chance); err != nil {
					t.Fatalf("with chance %d, %v", chance, err)
				}
			}
		})
	}
}

func TestAScriptThatIsWrongFailsAtItsLine(t *testing.T) {
	const start = "add-hosts 2\nedit instances: {a: {}, b: {}}\nup\n# A comment.\nedit\n  image: node:2\nup\n"
	for ending, want := range map[string]string{
		"":                                   "1: the script expects nothing",
		"reboot":                             `8: reboot: there is no command "reboot"`,
		"up fails":                           "8: up fails: it succeeded",
		"preview is refused":                 "8: preview is refused: it succeeded",
		"up works":                           "8: up works: want nothing",
		"stops net-b-0, net-a-0":             "8: stops net-b-0, net-a-0: got net-a-0, net-b-0",
		"most-down 2":                        "8: most-down 2: got 1",
		"down net-a-0":                       "8: down net-a-0: got none",
		"steps canStop net-a-0":              "8: steps canStop net-a-0: got none",
		"images none":                        "8: images none: got net-a-0 node:2, net-b-0 node:2",
		"claims data-net-a-0":                "8: claims data-net-a-0: got none",
		"unchanged":                          "8: unchanged: a StatefulSet, a pod or a claim has changed",
		"says lands on":                      "8: says lands on: it is said 0 times",
		"says":                               "8: says: want a regular expression",
		"says-once net-a-0":                  "8: says-once net-a-0: it is said",
		"never-says restarted 2":             "8: never-says restarted 2: it is said 1 times",
		"never-says $(host)":                 "8: never-says $(host): $(host) has no value",
		"crash net-z-0":                      "8: crash net-z-0: there is no pod net-z-0",
		"crash":                              "8: crash: it takes a node that runs",
		"kill":                               "8: kill: no update is running",
		"when stops net-a-0 => kill":         "8: no update follows",
		"when stops net-a-0 => kill\nup":     "9: up: the event of line 8 did not come",
		"when pulumi up => down net-a-0\nup": "8: down net-a-0: got none",
		"edit spread: true\nup":              "9: up: spread",
	} {
		assert.ErrorContains(t, PlayScript("wrong.txt", start+ending, 0), "wrong.txt:"+want)
	}
}
