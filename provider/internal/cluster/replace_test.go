package cluster

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichSettingsTheProviderTakesForAnotherCluster(t *testing.T) {
	kubeconfig := func(server, token string) string {
		return fmt.Sprintf(`{"current-context": "one",
			"contexts": [{"name": "one", "context": {"cluster": "one"}}, {"name": "two", "context": {"cluster": "two"}}],
			"clusters": [{"name": "one", "cluster": {"server": %q}}, {"name": "two", "cluster": {"server": "https://two.invalid"}}],
			"users": [{"name": "me", "user": {"token": %q}}]}`, server, token)
	}
	first, renewed, moved := kubeconfig("https://one.invalid", "a"), kubeconfig("https://one.invalid", "b"), kubeconfig("https://new.invalid", "a")
	for name, test := range map[string]struct {
		old, new Connection
		want     bool
	}{
		"a new token":               {Connection{Kubeconfig: first}, Connection{Kubeconfig: renewed}, false},
		"a new address":             {Connection{Kubeconfig: first}, Connection{Kubeconfig: moved}, true},
		"another context":           {Connection{Kubeconfig: first}, Connection{Kubeconfig: first, Context: "two"}, true},
		"another cluster":           {Connection{Kubeconfig: first}, Connection{Kubeconfig: first, Cluster: "two"}, true},
		"from the ambient one":      {Connection{}, Connection{Kubeconfig: moved}, false},
		"an identifier that stays":  {Connection{Kubeconfig: first, Identifier: "x"}, Connection{Kubeconfig: moved, Identifier: "x"}, false},
		"an identifier added late":  {Connection{Kubeconfig: first}, Connection{Kubeconfig: moved, Identifier: "x"}, true},
		"an identifier added alone": {Connection{Kubeconfig: first}, Connection{Kubeconfig: first, Identifier: "x"}, false},
		"another identifier":        {Connection{Identifier: "x"}, Connection{Identifier: "y"}, true},
	} {
		assert.Equal(t, test.want, test.new.Replaces(test.old), name)
	}
}
