package disks_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestClaimsThatComeBackAfterADestroyAreListedIfTheyDiffer(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withVolumes("data").With(`storage: {data: {storageClassName: %s}}`, cluster.FixedClass)))
	s.Destroy()
	c.AwaitReady(nodes, 0)

	for _, storage := range []string{`{}`, `{storageClassName: standard}`, `{storageClassName: fixed, size: 1Gi}`} {
		assert.ElementsMatch(t, c.Entries(threeDisks...), offered(s.Preview(stack.Net(withVolumes("data").With(`storage: {data: %s}`, storage)))), storage)
	}

	inputs := withVolumes("data").With(`storage: {data: {storageClassName: standard}}`)
	entries := offered(s.Up(stack.Net(inputs)))
	require.Len(t, entries, 3)
	assert.Empty(t, offered(s.Up(stack.Net(inputs.Set("replaceClaims", entries)))))
	assert.Equal(t, cluster.StandardClass, *c.Claim("data-net-c-0").Spec.StorageClassName)
}

func TestAClaimThatTheDriverCannotGrowIsListedByEveryRunAndByStatus(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(withVolumes("data")))
	huge := stack.Net(withVolumes("data").With(`storage: {data: {size: 10Ti}}`))
	stack.AssertSays(t, s.Up(huge), `yet to get the size that they ask for: data-net-a-0`)
	for claim, condition := range map[string]string{"data-net-a-0": "ControllerResizeError", "data-net-b-0": "FileSystemResizePending"} {
		c.Kubectl("patch", "pvc", claim, "--subresource=status", "-p", fmt.Sprintf(`{"status": {"conditions": [{"type": %q, "status": "True", "message": "too large"}]}}`, condition))
	}

	status := c.Shell(`"$PLUGIN" status net || test $? = 3`, "PLUGIN="+process.InRepository("bin", "pulumi-resource-nodenetwork"))
	assert.Contains(t, status, "net is NOT settled")
	for _, output := range []string{s.Preview(huge), s.Up(huge), status} {
		assert.Regexp(t, `could not grow these claims: data-net-a-0 has 2Gi of 10Ti \(too large\)`, output)
		assert.Regexp(t, `their file systems have not: data-net-b-0.*kubectl rollout restart`, output)
	}
}
