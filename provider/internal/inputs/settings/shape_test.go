package settings

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestEveryFieldOfKubernetesOwnTypesIsKnownAndKept(t *testing.T) {
	for seed := range int64(5) {
		var template corev1.PodTemplateSpec
		randfill.NewWithSeed(seed).NilChance(0).NumElements(1, 1).Funcs(
			func(s *string, c randfill.Continue) { *s = string(rune('a' + c.Intn(26))) },
			func(n *int64, c randfill.Continue) { *n = int64(c.Int31()) },
			func(q *resource.Quantity, c randfill.Continue) {
				*q = *resource.NewMilliQuantity(c.Int63n(1e9), resource.DecimalSI)
			},
			func(f *metav1.FieldsV1, _ randfill.Continue) {
				require.NoError(t, f.UnmarshalJSON([]byte(`{"f:spec":{}}`)))
			},
		).Fill(&template)
		text, err := json.Marshal(template)
		require.NoError(t, err)

		in := newInput(treetest.Value(t, string(text)).AsMap())
		kept := as[corev1.PodTemplateSpec](in)
		warnings, err := in.result()
		require.NoError(t, err)
		assert.Empty(t, warnings)
		assert.True(t, in.Equals(kept.Value), "seed %d", seed)
	}
}
