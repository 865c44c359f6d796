// Package deletions_test looks at what would go with a node or an object: claims, data and addresses.
package deletions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }

// assertKept checks that some claims are there, and that nothing is left which would have Kubernetes delete one.
func assertKept(t *testing.T, c *cluster.Cluster, claims []corev1.PersistentVolumeClaim) {
	t.Helper()
	require.NotEmpty(t, claims)
	for _, claim := range claims {
		now := c.Claim(claim.Name)
		assert.Equal(t, claim.UID, now.UID, claim.Name)
		assert.Nil(t, now.DeletionTimestamp, claim.Name)
		assert.Empty(t, now.OwnerReferences, claim.Name)
	}
}
