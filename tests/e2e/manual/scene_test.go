package manual_test

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var update = flag.Bool("update", false, "write what the runs print into the manual")

// scene follows a page of the manual on the manual's first program.
type scene struct {
	*stack.Stack
	t       *testing.T
	cluster *cluster.Cluster
	page    string
	// text is Pulumi.yaml, as the edits so far have left it.
	text string
}

func newScene(t *testing.T, page string, options cluster.Options) *scene {
	t.Parallel()
	c := cluster.Start(t, options)
	return &scene{
		Stack: stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}),
		t:     t, cluster: c, page: page, text: manual.Block(t, "docs/start.md", "Pulumi.yaml"),
	}
}

// running starts a scene in which the program has been deployed.
func running(t *testing.T, page string, options cluster.Options) *scene {
	s := newScene(t, page, options)
	s.Up(s.program())
	return s
}

func hosts(count int) cluster.Options { return cluster.Options{Hosts: cluster.Hosts(count)} }

func (s *scene) program() pulumi.RunFunc {
	return stack.AsWritten("first", propertiesOf(s.t, s.text, "first"))
}

func propertiesOf(t *testing.T, pulumiYAML, resource string) stack.Inputs {
	var project struct {
		Resources map[string]struct{ Properties stack.Inputs }
	}
	require.NoError(t, yaml.Unmarshal([]byte(pulumiYAML), &project), pulumiYAML)
	return project.Resources[resource].Properties
}

func (s *scene) replace(old, with string) {
	s.t.Helper()
	require.Equal(s.t, 1, strings.Count(s.text, old), "%q in:\n%s", old, s.text)
	s.text = strings.Replace(s.text, old, with, 1)
}

// add gives the network one more line of inputs.
func (s *scene) add(line string) { s.replace("outputs:\n", "      "+line+"\noutputs:\n") }

// edit applies a diff of the page's, in which a line "@@" stands between two places.
func (s *scene) edit(title string) {
	s.t.Helper()
	for hunk := range strings.SplitSeq(manual.Block(s.t, s.page, title), "@@\n") {
		before, after := "\n", "\n"
		for line := range strings.Lines(hunk) {
			if line[0] != '+' {
				before += line[1:]
			}
			if line[0] != '-' {
				after += line[1:]
			}
		}
		s.replace(before, after)
	}
}

// try shows the preview of an edit, and undoes the edit.
func (s *scene) try(edit, preview string) {
	s.t.Helper()
	defer func(text string) { s.text = text }(s.text)
	s.edit(edit)
	s.previews(preview)
}

// tryFor is try for a preview that the page does not quote.
func (s *scene) tryFor(edit, pattern string) {
	s.t.Helper()
	defer func(text string) { s.text = text }(s.text)
	s.edit(edit)
	stack.AssertSays(s.t, s.Preview(s.program()), pattern)
}

func (s *scene) previews(title string) { s.t.Helper(); s.shows(title, said(s.Preview(s.program()))) }
func (s *scene) updates(title string)  { s.t.Helper(); s.shows(title, said(s.Up(s.program()))) }

func (s *scene) refuses(title string) {
	s.t.Helper()
	s.shows(title, said(s.PreviewFails(s.program())))
}

// status returns what the command prints, and its exit code.
func (s *scene) status() (string, int) {
	result := command.Start(s.t, s.cluster.Kubeconfig, "status first --namespace default").Result()
	return result.Err + result.Out, result.Code
}

func (s *scene) unsettled(title string) {
	s.t.Helper()
	output, code := s.status()
	assert.Equal(s.t, 3, code)
	s.shows(title, output)
}

// shows checks that a block of the page has what a command printed.
func (s *scene) shows(title, printed string) {
	s.t.Helper()
	require.NotEmpty(s.t, printed, title)
	if *update {
		manual.Rewrite(s.t, s.page, title, wrap(printed))
	}
	assert.Equal(s.t, steady(manual.Block(s.t, s.page, title)), steady(printed), "%s: %s. If the change is meant, run this test with -update.", s.page, title)
}

// pulumisOwn are the lines that Pulumi puts around the plugin's: each resource's name, and its notes and verdict.
// Pulumi 3.256 adds that the NodeNetwork has failed too.
var pulumisOwn = regexp.MustCompile(`^  \S+ \(.*\):$|NodeNetwork resource 'first' has a problem: (refused, and nothing was changed|grpc: .*|rpc error: code = Canceled .*)$|from \$PATH at|^\s*error: (preview|update) failed$|^\s*$`)

// said returns the plugin's messages among those that close a command's output.
func said(output string) (messages string) {
	diagnostics, _, _ := strings.Cut(stack.Diagnostics(output), "\nResources:\n")
	for line := range strings.SplitSeq(diagnostics, "\n") {
		if !pulumisOwn.MatchString(line) {
			messages += strings.ReplaceAll(strings.TrimPrefix(line, "    "), "\t", "    ") + "\n"
		}
	}
	return messages
}

// wrap breaks sentences that would not fit a page. A line that is indented, or a row of a table, stays whole.
func wrap(text string) (wrapped string) {
	const width = 112
	for line := range strings.Lines(text) {
		for len(line) > width && (!strings.Contains(line, "  ") || strings.HasPrefix(line, "    * ")) {
			cut := strings.LastIndex(line[:width], " ")
			wrapped, line = wrapped+line[:cut]+"\n", line[cut+1:]
		}
		wrapped += line
	}
	return wrapped
}

var (
	uid     = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	chancy  = regexp.MustCompile(uid.String() + `|\b(\d+m)?\d+s\b|host-\d|process\s\d+\son\s\S+\ssince\s\S+|(?s)0/\d\snodes\sare\savailable.*?scheduling\.|nodeinfo\snot\sfound.*?"\.`)
	hostRow = regexp.MustCompile(`(?m)(^(?:  )?\?  .*\n)+`)
)

// steady leaves out what differs from run to run: UIDs, times, processes, the scheduler's choices and words, and line breaks.
func steady(text string) string {
	text = hostRow.ReplaceAllStringFunc(chancy.ReplaceAllString(text, "?"), func(rows string) string {
		return strings.Join(slices.Sorted(strings.Lines(rows)), "")
	})
	return strings.Join(strings.Fields(text), " ")
}
