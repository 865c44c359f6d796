package drift

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const manager = "pulumi-kubernetes-1"

// object is a Service, given its spec and each manager's "name operation second fields".
func object(t *testing.T, spec string, managers ...string) *unstructured.Unstructured {
	service := &unstructured.Unstructured{}
	require.NoError(t, service.UnmarshalJSON(fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "rpc", "uid": "1"}, "spec": %s}`, spec)))
	var entries []metav1.ManagedFieldsEntry
	for _, text := range managers {
		words := strings.SplitN(text, " ", 4)
		second, err := strconv.ParseInt(words[2], 10, 64)
		require.NoError(t, err)
		entries = append(entries, metav1.ManagedFieldsEntry{
			Manager: words[0], Operation: metav1.ManagedFieldsOperationType(words[1]), Time: new(metav1.Unix(second, 0)), FieldsV1: metav1.NewFieldsV1(`{"f:spec": {` + words[3] + `}}`),
		})
	}
	service.SetManagedFields(entries)
	return service
}

func TestOnlyWhatTheProviderHasWrittenSinceIsPutBack(t *testing.T) {
	const both = `"f:type": {}, "f:externalName": {}`
	saved := Saved{Unstructured: object(t, `{"type": "a", "externalName": "a"}`, manager+" Apply 1 "+both), Manager: manager}
	for _, test := range []struct {
		name string
		live *unstructured.Unstructured
		// spec is the restoration's.
		spec string
	}{
		{"a change", object(t, `{"type": "b", "externalName": "a"}`, manager+" Apply 2 "+both), `{"type": "a", "externalName": "a"}`},
		{"an addition", object(t, `{"type": "a", "externalName": "a", "clusterIP": "b"}`, manager+` Apply 2 "f:clusterIP": {}, `+both), `{"type": "a", "externalName": "a"}`},
		{"a removal", object(t, `{"type": "a"}`, manager+` Apply 2 "f:type": {}`), `{"type": "a", "externalName": "a"}`},
		{"a change beside someone else's", object(t, `{"type": "b", "externalName": "b"}`, manager+` Apply 2 "f:type": {}`, `oncall Update 3 "f:externalName": {}`), `{"type": "a"}`},
		{"someone else's alone", object(t, `{"type": "a", "externalName": "b"}`, manager+` Apply 1 "f:type": {}`, `oncall Update 3 "f:externalName": {}`), ""},
		{"another resource's patch", object(t, `{"type": "a", "externalName": "a", "clusterIP": "b"}`, manager+" Apply 1 "+both, `pulumi-kubernetes-2 Apply 3 "f:clusterIP": {}`), ""},
		{"what is back already", object(t, `{"type": "a", "externalName": "a"}`, manager+" Apply 3 "+both), ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			restoration, err := saved.Compare(test.live, nil)
			require.NoError(t, err)
			if test.spec == "" {
				assert.Nil(t, restoration)
				return
			}
			require.NotNil(t, restoration)
			assert.JSONEq(t, `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "rpc"}, "spec": `+test.spec+`}`, restoration.Body)
			assert.True(t, restoration.Pending(test.live))
			assert.False(t, restoration.Pending(saved))
		})
	}
}

func TestWhatIsAsTheInputsSayStaysThoughTheStateHasAnOlderObject(t *testing.T) {
	const asked, fields = `"type": "b", "clusterIP": "b", "ports": [{"port": 2`, `"f:type": {}, "f:clusterIP": {}, "f:ports": {"k:{\"port\":2,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}}}`
	saved := Saved{
		Unstructured: object(t, `{"type": "a", "externalName": "a", "ports": [{"port": 1, "protocol": "TCP"}]}`,
			manager+` Apply 1 "f:type": {}, "f:externalName": {}, "f:ports": {"k:{\"port\":1,\"protocol\":\"TCP\"}": {".": {}, "f:port": {}}}`),
		Manager: manager, Inputs: *object(t, `{`+asked+`}]}`),
	}
	restoration, err := saved.Compare(object(t, `{`+asked+`, "protocol": "TCP"}]}`, manager+" Apply 2 "+fields), nil)
	require.NoError(t, err)
	assert.Nil(t, restoration)

	restoration, err = saved.Compare(object(t, `{`+asked+`, "protocol": "TCP"}], "loadBalancerIP": "c"}`, manager+` Apply 3 "f:loadBalancerIP": {}, `+fields), nil)
	require.NoError(t, err)
	require.NotNil(t, restoration)
	assert.Equal(t, []string{"spec.loadBalancerIP"}, restoration.Fields)
	assert.JSONEq(t, `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "rpc"}, "spec": {`+asked+`, "protocol": "TCP"}]}}`, restoration.Body)
}

func TestAnObjectThatIsMadeAgainIsStillTheOneThatPulumiKnows(t *testing.T) {
	restoration, err := Saved{Unstructured: object(t, `{"type": "a"}`), Manager: manager}.Recreate()
	require.NoError(t, err)
	recreated := &unstructured.Unstructured{}
	require.NoError(t, recreated.UnmarshalJSON([]byte(restoration.Body)))
	assert.Empty(t, recreated.GetUID())
	assert.True(t, SameObject(recreated, "1"))
	assert.False(t, SameObject(recreated, "2"))
}

func TestAHandOverPutsAllThatTheProviderHasWrittenUnderOneManager(t *testing.T) {
	const (
		theirs       = `oncall Update 9 "f:externalName": {}`
		account      = `"f:template": {"f:spec": {"f:serviceAccountName": {}}}`
		bothAccounts = `"f:template": {"f:spec": {"f:serviceAccount": {}, "f:serviceAccountName": {}}}`
	)
	for _, test := range []struct {
		name       string
		have, want []string
	}{
		{"a plain create", []string{PlainManager + ` Update 1 "f:type": {}`, theirs}, []string{manager + ` Apply 1 "f:type": {}`, theirs}},
		{"plain writes after an apply, the last of which gives the time",
			[]string{manager + ` Apply 1 "f:type": {}`, PlainManager + ` Update 2 "f:ports": {}`, `pulumi-resource-kubernetes Update 3 "f:selector": {}`},
			[]string{manager + ` Apply 3 "f:ports": {}, "f:selector": {}, "f:type": {}`}},
		{"the server's copy of the account's name", []string{manager + " Apply 1 " + account}, []string{manager + " Apply 1 " + bothAccounts}},
		{"nothing to hand over", []string{manager + " Apply 1 " + bothAccounts, theirs}, nil},
		{"nothing of the provider's", []string{theirs}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			entries, err := HandedOver(object(t, `{}`, test.have...), manager)
			require.NoError(t, err)
			got := object(t, `{}`)
			got.SetManagedFields(entries)
			assert.Equal(t, object(t, `{}`, test.want...), got)
		})
	}
}
