package checks_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// fake answers what a check asks. Any other request, and so any write, panics.
type fake struct {
	cluster.Clock
	cluster.API
	live                                   network.Snapshot
	hosts                                  network.Hosts
	revisions                              map[string]*appsv1.ControllerRevision
	quotas                                 []*corev1.ResourceQuota
	budgets                                map[string]*policyv1.PodDisruptionBudget
	hostsErr, quotasErr, budgetsErr, tried error
	now                                    time.Time
}

func (f *fake) Now() time.Time { return f.now }

func (f *fake) Sleep(_ context.Context, until time.Time, _ cluster.Alarm) { f.now = until }

func (f *fake) ReadHosts(context.Context) (network.Hosts, error) { return f.hosts, f.hostsErr }

func (f *fake) AllPods(context.Context, string) (map[string]*corev1.Pod, error) {
	return f.live.Pods, nil
}

func (f *fake) StatefulSets(context.Context, string) (map[string]*appsv1.StatefulSet, error) {
	return f.live.Sets, nil
}

func (f *fake) Revisions(context.Context, string, string) (network.Revisions, error) {
	return network.NewRevisions(f.revisions), nil
}

func (f *fake) TryPods(_ context.Context, pods ...*corev1.Pod) []cluster.Trial {
	return slices.Repeat([]cluster.Trial{{Err: f.tried}}, len(pods))
}

func (f *fake) Quotas(context.Context, string) ([]*corev1.ResourceQuota, error) {
	return f.quotas, f.quotasErr
}

func (f *fake) Budgets(context.Context, string) (map[string]*policyv1.PodDisruptionBudget, error) {
	return f.budgets, f.budgetsErr
}

func (f *fake) MayRun(context.Context, string, string) error { return nil }

func (f *fake) TryClaim(context.Context, *corev1.PersistentVolumeClaim) error { return f.tried }

func (f *fake) Classes(context.Context) (map[string]*storagev1.StorageClass, error) {
	return map[string]*storagev1.StorageClass{"standard": {ObjectMeta: metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}}, AllowVolumeExpansion: new(true)}}, nil
}

func (f *fake) Volumes(context.Context) (map[string]*corev1.PersistentVolume, error) {
	return map[string]*corev1.PersistentVolume{"by-hand": {Spec: corev1.PersistentVolumeSpec{StorageClassName: "manual"}}}, nil
}

func (f *fake) TryGrow(context.Context, *corev1.PersistentVolumeClaim, resource.Quantity) error {
	return f.tried
}

func editOf(t *testing.T, edits ...string) checks.Edit {
	wanted, _, err := settings.ParseNetwork("net", treetest.Network(t, append([]string{"rollout.trialSeconds = 0"}, edits...)...))
	require.NoError(t, err)
	edit, err := specs.EditOf(wanted, render.Network(wanted).StatefulSets)
	require.NoError(t, err)
	return edit
}

// running has the instances a and b, whose revision "new" is the unedited program's.
func running(t *testing.T, a, b string) *fake {
	f := &fake{live: networktest.Live(a, b), hosts: networktest.Hosts("host-a", "host-b", "host-c"), now: networktest.Noon}
	for _, set := range editOf(t).Sets {
		f.live.Sets[set.Name].Annotations, f.live.Sets[set.Name].Spec = set.Annotations, set.Spec
	}
	return f
}

func (f *fake) check(t *testing.T, preview bool, edits ...string) (result, error) {
	found, err := checks.Check(t.Context(), checks.Update{Edit: editOf(t, edits...), Live: f.live, Cluster: f, Clock: f, Preview: preview})
	return result{found.Findings, report.Texts(found.Findings, finding.Refusal)}, err
}

type result struct {
	finding.List
	Refusals []string
}

func (r result) String() string {
	var text strings.Builder
	for i, lines := range [][]string{r.Refusals, report.Warnings(r.List), report.Texts(r.List, finding.Forecast), report.Texts(r.List, finding.Note), strings.FieldsFunc(report.Health(r.List), func(rune) bool { return false })} {
		for _, line := range lines {
			fmt.Fprintf(&text, "%s: %s\n", [...]string{"refusal", "warning", "plan", "note", "health"}[i], strings.ReplaceAll(line, "\n", " "))
		}
	}
	return text.String()
}

func TestWhatAPreviewSays(t *testing.T) {
	const newImage = `image = "node:2"`
	rejects := func(f *fake) { f.tried = &cluster.Rejection{Message: "no"} }
	withClaim := func(f *fake) {
		for _, set := range f.live.Sets {
			set.Spec.VolumeClaimTemplates = editOf(t, "storage.data.size = 1Gi").Sets[0].Spec.VolumeClaimTemplates
		}
		f.live.Claims = map[string]*corev1.PersistentVolumeClaim{"data-net-a-0": {
			ObjectMeta: metav1.ObjectMeta{Name: "data-net-a-0"}, Spec: corev1.PersistentVolumeClaimSpec{VolumeName: "volume", AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
		}}
	}
	withBudget := func(desired int32) func(*fake) {
		return func(f *fake) {
			f.budgets = map[string]*policyv1.PodDisruptionBudget{"theirs": {
				Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}, Status: policyv1.PodDisruptionBudgetStatus{ExpectedPods: 2, DesiredHealthy: desired},
			}}
		}
	}
	storage := []string{"storage = {data: {size: 2Gi}}", "MAIN.volumeMounts = [{name: data, mountPath: /data}]"}
	for _, test := range []struct {
		name, a, b string
		edits      []string
		given      func(*fake)
		// want has a pattern for each line.
		want []string
	}{
		{"nothing, if nothing changes", "new", "new", nil, nil, nil},
		{"the order of the restarts", "new", "new", []string{newImage, "rollout.order = [b]"}, nil, []string{"plan: 2 nodes will restart.*net-b-0, net-a-0."}},
		{"what an earlier update has left", "new", "old", nil, nil, []string{"plan: 1 node will restart.*net-b-0."}},
		{"that a node which is down goes first", "new", "new crashing", []string{newImage}, nil,
			[]string{"plan: .*net-b-0, net-a-0. Those that are already down go first: net-b-0.", "health: .*"}},
		{"that a node is down, whatever the edit", "new", "new crashing", []string{"labels = {team: chain}"}, nil,
			[]string{"health: .*1 of 2 nodes is Ready: net-b-0 .*with code 1.*"}},
		{"that it holds up the others", "new", "missing", []string{newImage}, nil,
			[]string{"warning: .*hold up the restarts: net-b-0.*", "plan: 1 node will restart.*", "health: .*net-b-0 has no pod."}},
		{"nothing of the health of a node that is yet to be made", "new", "new", []string{"instances.c = {}"}, nil, []string{"plan: 1 node will start: net-c-0."}},
		{"that a restart depends on an unknown", "new", "new", []string{"image = !unknown"}, nil, []string{"plan: 2 nodes may restart.*", "plan: The new pods of net-a, net-b will be checked in the update.*"}},
		{"that a revert spares the nodes that never restarted", "new", "old", []string{newImage}, func(f *fake) {
			f.revisions = map[string]*appsv1.ControllerRevision{"net-b-old": {ObjectMeta: metav1.ObjectMeta{Name: "net-b-old", Annotations: editOf(t, newImage).Sets[1].Annotations}}}
		}, []string{"plan: 1 node will restart.*net-a-0."}},
		{"that too few hosts are refused", "new", "new host-a", []string{"spreadHostsRequired = true"}, func(f *fake) { f.hosts = networktest.Hosts("host-a") },
			[]string{"refusal: With spreadHostsRequired, this update would leave net-.-0 with no host.*", "plan: 2 nodes.*"}},
		{"how many nodes lack a host, however unlike they are", "new", "new", []string{
			"instances.c.spreadHostsRequired = true", "instances.d = {spreadHostsRequired: true, template: {spec: {tolerations: [{key: x, operator: Exists}]}}}",
		}, func(f *fake) { f.hosts = networktest.Hosts("host-a", "host-b") },
			[]string{`warning: net-c-0 will stay Pending: 4 nodes need a host each, and 2 can take one.* net-d-0. The update does not wait for a host.*`, "plan: 2 nodes will start.*"}},
		{"that placement is not checked without the right", "new", "new", []string{newImage},
			func(f *fake) { f.hostsErr = apierrors.NewForbidden(corev1.Resource("nodes"), "", errors.New("no")) }, []string{"warning: Placement is not checked.*", "plan: .*"}},
		{"once that the API server rejects the new pods", "new", "new", []string{newImage}, rejects, []string{"refusal: template: .* reject the new pod of net-a-0: no .*", "plan: .*"}},
		{"which claims grow", "new", "new", storage, withClaim, []string{"plan: 2 nodes.*", "plan: 1 claim will grow, with no restart: data-net-a-0 to 2Gi."}},
		{"that a claim cannot grow", "new", "new", storage, func(f *fake) { withClaim(f); rejects(f) },
			[]string{"refusal: template.*", "refusal: storage.data.size: the claims of net-a cannot grow.*", "refusal: storage.data: .* reject claim data-net-b-0.*", "plan: .*", "plan: .*"}},
		{"that a quota has room for one larger pod, and not for two", "new", "new", []string{"MAIN.resources.requests.cpu = 2", "placementCheck = \"off\""}, func(f *fake) {
			f.quotas = []*corev1.ResourceQuota{{ObjectMeta: metav1.ObjectMeta{Name: "team"}, Status: corev1.ResourceQuotaStatus{Hard: corev1.ResourceList{"cpu": resource.MustParse("3")}}}}
		}, []string{"refusal: template: ResourceQuota team has no room for the next pod of net-b-0.*", "plan: .*"}},
		{"that the quotas cannot be read, where that matters", "new", "new", []string{"MAIN.resources.requests.cpu = 2", "placementCheck = \"off\""}, func(f *fake) { f.quotasErr = cluster.ErrNoRight },
			[]string{"warning: Whether the quotas .* was not checked.*", "plan: .*"}},
		{"that the pods cannot be tried", "new", "new", []string{newImage}, func(f *fake) { f.tried = cluster.ErrNoRight },
			[]string{"warning: Whether the API server admits the new pods was not checked.*", "plan: .*"}},
		{"which check the cluster has failed, beside the others' results", "new", "new", []string{newImage}, func(f *fake) { f.hostsErr = errors.New("timeout") },
			[]string{"warning: Placement was not checked: timeout. The update fails unless.*", "plan: 2 nodes will restart.*"}},
		{"that a claim which the template names is missing", "new", "new", []string{"POD.volumes = [{name: x, persistentVolumeClaim: {claimName: typo}}]"}, nil,
			[]string{"warning: storage: the next pod of net-a-0 needs claim typo, which does not exist. The update is refused, unless.*", "warning: net-a-0 may be left.*", "plan: .*"}},
		{"that a class does not exist", "new", "new", []string{"instances.c.storage.data = {size: 1Gi, storageClassName: standrad}"}, nil,
			[]string{`refusal: instances.c.storage.data.storageClassName: .* no storage class "standrad".* It has: standard.*`, "plan: .*"}},
		{"nothing of a class that only volumes have", "new", "new", []string{"instances.c.storage.data = {size: 1Gi, storageClassName: manual}"}, nil,
			[]string{"plan: 1 node will start: net-c-0. Starting with an empty disk: net-c-0."}},
		{"that someone else has scaled an instance", "new", "new", nil, func(f *fake) { f.live.Sets["net-b"].Spec.Replicas = new(int32(0)) },
			[]string{"refusal: StatefulSet net-b: spec.replicas was set by someone else.*externallyManaged.*patchForce.*", "health: .*net-b-0 is shutting down."}},
		{"that a budget of someone else's allows no eviction", "new", "new", []string{newImage, "disruptionBudget = false"}, withBudget(2),
			[]string{"refusal: PodDisruptionBudget theirs covers net-a-0, net-b-0, and allows no eviction.*", "plan: .*"}},
		{"nothing of one that allows one", "new", "new", []string{newImage, "disruptionBudget = false"}, withBudget(1), []string{"plan: .*"}},
		{"that the budgets cannot be read, beside the others' results", "new", "new", []string{newImage}, func(f *fake) { f.budgetsErr = cluster.ErrNoRight; rejects(f) },
			[]string{"refusal: template: .*", "warning: Whether another disruption budget covers the nodes was not checked.*", "plan: .*"}},
		{"that an orphan lacks the labels to be adopted by", "new", "new", []string{"instances.c = {}"}, func(f *fake) {
			f.live.Pods["net-c-0"] = networktest.Pod("c", "old")
			delete(f.live.Pods["net-c-0"].Labels, "instance")
		}, []string{"refusal: Pod net-c-0 exists without the labels.*", "plan: 1 node will restart.*net-c-0."}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := running(t, test.a, test.b)
			if test.given != nil {
				test.given(f)
			}
			report, err := f.check(t, true, test.edits...)
			require.NoError(t, err)
			assert.Regexp(t, "^"+strings.Join(append(test.want, "$"), "\n"), report.String())
		})
	}
}

func TestOnlyAnUpdateWaitsForSomethingThatThePodNamesAndThenRefuses(t *testing.T) {
	f := running(t, "old", "new")
	f.tried = &cluster.Rejection{Message: "no such account", Missing: true}

	report, err := f.check(t, true)
	require.NoError(t, err)
	assert.Regexp(t, "^warning: .*no such account", report.String())
	assert.Equal(t, networktest.Noon, f.now)

	report, err = f.check(t, false)
	require.NoError(t, err)
	assert.Regexp(t, "^refusal: .*no such account", report.String())
	assert.GreaterOrEqual(t, f.now.Sub(networktest.Noon), 15*time.Second)
}

func TestACheckThatCannotBeMadeIsNotPassed(t *testing.T) {
	lost := errors.New("connection reset")
	for _, fail := range []func(*fake){func(f *fake) { f.tried = lost }, func(f *fake) { f.hostsErr = lost }} {
		f := running(t, "old", "new")
		fail(f)
		_, err := f.check(t, false)
		assert.ErrorIs(t, err, lost)
	}
}

func TestALeaderThatLeavesNoOrderThatWorksIsWarnedOf(t *testing.T) {
	f := running(t, "new", "new")
	f.hosts = networktest.Hosts("host-a", "host-b", "host-c", "host-d")
	on := func(instance, hosts string) string {
		return fmt.Sprintf("instances.%s.template.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms = "+
			"[{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}]", instance, hosts)
	}
	edits := []string{"spreadHostsRequired = true", on("a", "host-c"), on("b", "host-c, host-d")}

	report, err := f.check(t, true, edits...)
	require.NoError(t, err)
	assert.NotContains(t, report.String(), "halfway")

	report, err = f.check(t, true, append(edits, "lifecycle.isLeader.exec.command = [leads]")...)
	require.NoError(t, err)
	assert.Regexp(t, "^warning: If net-a-0 leads, and so goes last, the update may stop halfway. net-a-0 would then not be restarted.*rollout.order", report.String())
}
