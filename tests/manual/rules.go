package manual

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
)

// Rules returns the rules of the role in a checkout's page on rollouts.
func Rules(t process.T, checkout string) []rbacv1.PolicyRule {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "rollouts.md"))
	require.NoError(t, err)
	_, block, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ = strings.Cut(block, "```")

	var role rbacv1.ClusterRole
	require.NoError(t, yaml.Unmarshal([]byte(block), &role))
	require.NotEmpty(t, role.Rules)
	return role.Rules
}

// AllRules adds those that the page gives for replacing claims and resizing pods.
func AllRules(t process.T) []rbacv1.PolicyRule {
	t.Helper()
	var more []rbacv1.PolicyRule
	require.NoError(t, yaml.Unmarshal([]byte(Block(t, "docs/rollouts.md", "more-rules.yaml")), &more))
	return append(Rules(t, process.InRepository()), more...)
}
