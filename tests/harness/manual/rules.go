package manual

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

var roleBlock = regexp.MustCompile("(?m)^apiVersion: rbac[^`]*")

// Rules returns the rules of the role in a checkout's manual. Which page has it differs between releases.
func Rules(t process.T, checkout string) []rbacv1.PolicyRule {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	require.NoError(t, err)
	var blocks [][]byte
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		blocks = append(blocks, roleBlock.FindAll(text, -1)...)
	}
	require.Len(t, blocks, 1, "roles in the manual")

	var role rbacv1.ClusterRole
	require.NoError(t, yaml.Unmarshal(blocks[0], &role))
	require.NotEmpty(t, role.Rules)
	return role.Rules
}

// AllRules adds those that the manual gives for replacing claims and resizing pods.
func AllRules(t process.T) []rbacv1.PolicyRule {
	t.Helper()
	return append(Rules(t, process.InRepository()), MoreRules(t, process.InRepository())...)
}

// MoreRules returns those further rules from a checkout's manual.
func MoreRules(t process.T, checkout string) (more []rbacv1.PolicyRule) {
	t.Helper()
	page := filepath.Join(checkout, "docs", "reference.md")
	pages.Lock()
	defer pages.Unlock()
	text, err := os.ReadFile(page)
	require.NoError(t, err)
	start, end := locate(t, text, page, "more-rules.yaml")
	require.NoError(t, yaml.Unmarshal(text[start:end], &more))
	return more
}

// RulesIn returns those of one block of the reference.
func RulesIn(t process.T, title string) (rules []rbacv1.PolicyRule) {
	t.Helper()
	require.NoError(t, yaml.Unmarshal([]byte(Block(t, "docs/reference.md", title)), &rules))
	return rules
}
