package checks_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

func (f *fake) TrySpare(context.Context, *appsv1.StatefulSet) error { return nil }

func (f *fake) TrySuccessor(context.Context, *unstructured.Unstructured) error { return nil }

// mounting has a volume of 1Gi for each name.
func mounting(mounts string, volumes ...string) []string {
	edits := []string{"MAIN.volumeMounts = [" + mounts + "]"}
	for _, volume := range volumes {
		edits = append(edits, `storage["`+volume+`"].size = 1Gi`)
	}
	return edits
}

func boundClaim(name string, labels map[string]string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
	}
}

// withData is running for a program with some edits, and has a bound claim for each of its volumes.
func withData(t *testing.T, edits []string) *fake {
	f := running(t, "new", "new")
	f.live.Claims = map[string]*corev1.PersistentVolumeClaim{}
	for _, node := range network.Members(editOf(t, edits...).Sets, nil) {
		f.live.Sets[node.Set.Name].Annotations, f.live.Sets[node.Set.Name].Spec = node.Set.Annotations, node.Set.Spec
		claims := node.SubmittedClaims()
		for _, claim := range claims {
			f.live.Claims[claim.Name] = boundClaim(claim.Name, claim.Labels)
		}
	}
	return f
}

func TestAnEditThatEmptiesEveryDiskIsRefusedHoweverItIsSpelled(t *testing.T) {
	const data, logs = "{name: data, mountPath: /data}", "{name: logs, mountPath: /logs}"
	const prepare = "template.spec.initContainers = [{name: prepare, image: tools, volumeMounts: [" + data + "]}]"
	one, two := mounting(data, "data"), mounting(data+", "+logs, "data", "logs")
	for _, test := range []struct {
		name     string
		from, to []string
		refused  bool
	}{
		{"a new name", one, mounting("{name: db, mountPath: /data}", "db"), true},
		{"a new name, and the path spelled otherwise", one, mounting("{name: db, mountPath: /data/}, {name: data, mountPath: /old}", "db", "data"), true},
		{"a new name and a new path", one, mounting("{name: db, mountPath: /db}", "db"), true},
		{"a new name beside a volume that stays", two, mounting("{name: db, mountPath: /data}, "+logs, "db", "logs"), true},
		{"a new volume under the path, with the old one kept", one, mounting("{name: db, mountPath: /data}", "db", "data"), true},
		{"a subPath", one, mounting("{name: data, mountPath: /data, subPath: chain}", "data"), true},
		{"an emptyDir of the same name", one, append(mounting(data), "template.spec.volumes = [{name: data, emptyDir: {}}]"), true},
		{"a new name for one instance, and the other removed", one, append(mounting("{name: db, mountPath: /data}", "db"), "instances = {a: {}}"), true},
		{"a subPath that an init container does not follow", append(slices.Clone(one), prepare), append(mounting("{name: data, mountPath: /data, subPath: chain}", "data"), prepare), true},

		{"a new path", one, mounting("{name: data, mountPath: /var/lib/node}", "data"), false},
		{"one more volume", one, two, false},
		{"one volume less", two, one, false},
		{"an emptyDir where an earlier update has removed a mount", one, append(mounting(data+", "+logs, "data"), "template.spec.volumes = [{name: logs, emptyDir: {}}]"), false},
		{"a new name for the container", one, append(slices.Clone(one), "MAIN.name = server"), false},
		{"a second mount of a folder", one, mounting(data+", {name: data, mountPath: /keys, subPath: keys}", "data"), false},
		{"a switch to a volume that has been mounted", two, mounting("{name: logs, mountPath: /data}", "logs"), false},
		{"a name that is not known yet", one, mounting("{name: !unknown , mountPath: /data}", "data"), false},
	} {
		t.Run(test.name, func(t *testing.T) {
			report, err := withData(t, test.from).check(t, true, test.to...)
			require.NoError(t, err)
			if test.refused {
				assert.Contains(t, strings.Join(report.Refusals, "\n"), "would start every node on an empty disk")
			} else {
				assert.Empty(t, report.Refusals)
				assert.NotContains(t, report.String(), "restart on an empty disk")
			}
		})
	}
}

func TestTheNodesOfOneInstanceMayStartOnEmptyDisksAndAreNamed(t *testing.T) {
	one := mounting("{name: data, mountPath: /data}", "data")
	report, err := withData(t, one).check(t, true, append(one,
		"instances.a.template.spec.containers = [{name: node, volumeMounts: [{name: data, mountPath: /data, subPath: next}]}]")...)
	require.NoError(t, err)
	assert.Empty(t, report.Refusals)
	assert.Regexp(t, `warning: storage: these nodes restart on an empty disk.*: net-a-0\.`, report.String())
}

func TestAClaimIsNotOursByItsNameAlone(t *testing.T) {
	wanted := append(mounting("{name: data-x, mountPath: /data}", "data-x"), "instances.c = {}")

	f := withData(t, wanted[:2])
	f.live.Claims["data-x-net-c-0"] = boundClaim("data-x-net-c-0", naming.Plain.InstanceSelector("x-net", "c"))
	report, err := f.check(t, true, wanted...)
	require.NoError(t, err)
	assert.Regexp(t, `refusal: .*net-c-0 would mount claim data-x-net-c-0, .* of StatefulSet x-net-c`, report.String(), "a claim that another network has left")

	f.live.Claims["data-x-net-c-0"].Labels = naming.Plain.InstanceSelector("net", "c")
	report, err = f.check(t, true, wanted...)
	require.NoError(t, err)
	assert.Empty(t, report.Refusals, "a claim that this instance has left")

	f.live.Claims["data-x-my-net-c-0"] = boundClaim("data-x-my-net-c-0", naming.Plain.InstanceSelector("net", "c"))
	report, err = f.check(t, true, append(wanted, "instances.c.statefulSetName = my-net-c")...)
	require.NoError(t, err)
	assert.Empty(t, report.Refusals, "the same under a name that ends in the default one")
}
