package render_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

// pinned is the part of a workload in which a change restarts its pods, or replaces it.
func pinned(workload render.Object) property.Value {
	fields := tree.Fields{}
	for _, name := range []string{"template", "selector", "serviceName", "podManagementPolicy", "revisionHistoryLimit", "volumeClaimTemplates"} {
		fields[name] = tree.Get(property.New(workload.Body), "spec", name)
	}
	return tree.Map(fields)
}

// A golden file is written when it is missing, and is never rewritten: a difference means that the release
// would restart or replace users' nodes.
func TestAReleaseChangesNoPodTemplateAndNoImmutableField(t *testing.T) {
	paths, err := filepath.Glob("testdata/golden/*.inputs.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			workloads := tree.Fields{}
			for _, workload := range workloadsOf(t, treetest.Value(t, string(text)).AsMap()) {
				workloads[workload.Name] = pinned(workload)
			}
			got := treetest.Format(t, property.New(workloads))

			golden := strings.Replace(path, ".inputs.", ".pinned.", 1)
			want, err := os.ReadFile(golden)
			if os.IsNotExist(err) {
				require.NoError(t, os.WriteFile(golden, []byte(got), 0o644))
				t.Fatalf("wrote %s: read it, and commit it", golden)
			}
			require.NoError(t, err)
			assert.Equal(t, string(want), got)
		})
	}
}

func workloadsOf(t *testing.T, inputs property.Map) []render.Object {
	if !inputs.Get("instances").IsNull() {
		return render.Network(parseNetwork(t, inputs)).StatefulSets
	}
	deployment, _, err := settings.ParseDeployment("", inputs)
	require.NoError(t, err)
	return render.Deployment(deployment)[:1]
}
