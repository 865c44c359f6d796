// Package simulation_test keeps the simulator honest: it must agree with the real control plane, and miss no safety rule.
package simulation_test

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/sim"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// replays is how many histories to replay. More are added until a fifth as many updates are refused, and as many killed.
var replays = map[bool]int{false: 5, true: 20}[process.Exhaustive]

var realImages = map[string]string{
	sim.MissingImage: cluster.MissingImage, sim.InvalidImage: cluster.InvalidImage,
	sim.CrashingImage: cluster.CrashingImage, sim.NeverReadyImage: cluster.NeverReadyImage,
}

func realImage(image string) string { return cmp.Or(realImages[image], image) }

// isCertain is false if a history's outcomes depend on a delay, or on where the scheduler puts a pod.
func isCertain(history sim.History, outcomes []sim.Outcome) bool {
	for chance := range uint64(200) {
		history.Forgetful = chance%2 == 0
		if !reflect.DeepEqual(outcomes, sim.Play(history, chance, nil).Outcomes) {
			return false
		}
	}
	return true
}

func TestTheModelAgreesWithTheRealControlPlane(t *testing.T) {
	exits := map[sim.Exit]int{}
	isRare := func(exit sim.Exit) bool { return exits[exit] < replays/5 }
	for seed, found := uint64(1), 0; found < replays || slices.ContainsFunc([]sim.Exit{sim.Refused, sim.Killed}, isRare); seed++ {
		require.Less(t, seed, uint64(10_000), "too few histories have one outcome")
		history := sim.DrawPlain(seed)
		want := sim.Play(history, 0, nil).Outcomes
		// A history that restarts nothing has little to compare.
		if !slices.ContainsFunc(want, func(outcome sim.Outcome) bool { return len(outcome.Restarts) > 0 }) {
			continue
		}
		if found >= replays && !slices.ContainsFunc(want, func(outcome sim.Outcome) bool { return isRare(outcome.Exit) }) {
			continue
		}
		if !isCertain(history, want) {
			continue
		}
		found++
		for _, outcome := range want {
			exits[outcome.Exit]++
		}
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			var story strings.Builder
			require.Empty(t, sim.Play(history, 0, &story).Broken, "%s", &story)
			r := newReplay(t, history)
			for i, update := range history.Updates {
				for node, image := range want[i].Images {
					want[i].Images[node] = realImage(image)
				}
				got, output := r.play(update, want[i])
				require.Equal(t, want[i], got, "update %d printed:\n%s\nThe model's story is:\n%s", i+1, output, &story)
			}
		})
	}
	t.Logf("the updates: %v", exits)
}

type replay struct {
	t       *testing.T
	cluster *cluster.Cluster
	stack   *stack.Stack
	gate    cluster.Gate
	hosts   int
}

var nodes = cluster.Nodes("net")

func newReplay(t *testing.T, history sim.History) *replay {
	r := &replay{t: t, hosts: history.Hosts}
	r.cluster = cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(history.Hosts), Probe: r.gate.Probe, ReadyAfter: 300 * time.Millisecond})
	r.stack = stack.New(t, stack.Options{Kubeconfig: r.cluster.Kubeconfig})
	return r
}

// play uses the model's outcome only to know when the cluster has had the time to come to rest.
func (r *replay) play(update sim.Update, want sim.Outcome) (got sim.Outcome, output string) {
	for _, fault := range update.Faults {
		r.strike(fault)
	}
	update.Program.Instances = slices.Clone(update.Program.Instances)
	for i, instance := range update.Program.Instances {
		update.Program.Instances[i].Image = realImage(instance.Image)
	}
	watch := r.cluster.Watch(nodes)
	r.gate.Hold(update.KillAt)
	run := r.stack.StartUp(stack.Network("net", tree.Plain(update.Program.Inputs()).(map[string]any)))
	got.Exit = r.exit(run, update.KillAt)
	got.Restarts = watch.Restarts()
	r.gate.Open()

	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline) && !reflect.DeepEqual(want, got); {
		r.awaitRest()
		got.Images, got.Down = r.cluster.Images(nodes), nil
		for _, pod := range r.cluster.Pods(nodes) {
			if !cluster.IsReady(&pod) {
				got.Down = append(got.Down, pod.Name)
			}
		}
	}
	return got, run.Output()
}

func (r *replay) exit(run *stack.Run, killAt string) sim.Exit {
	r.cluster.Await("the update to end or to be held", func() bool {
		return run.Exited() || slices.ContainsFunc(r.cluster.Pods(nodes), func(pod corev1.Pod) bool { return pod.Name == killAt && cluster.IsHeld(&pod) })
	})
	if !run.Exited() {
		time.Sleep(3 * time.Second)
	}
	switch {
	case !run.Exited():
		run.Kill()
		r.stack.Cancel()
		return sim.Killed
	case run.Wait() == nil:
		return sim.Succeeded
	case strings.Contains(run.Output(), "refused, and nothing was changed"):
		return sim.Refused
	}
	return sim.Failed
}

func (r *replay) strike(fault sim.Fault) {
	pods := r.cluster.Pods(nodes)
	at := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == fault.Node && pod.Status.Phase == corev1.PodRunning })
	switch {
	case fault.Kind == sim.HostAdded:
		r.hosts++
		r.cluster.AddHosts(cluster.Host{Name: fmt.Sprint("host-", r.hosts)})
	case at < 0:
	case fault.Kind == sim.Unready:
		r.cluster.MakeUnready(fault.Node)
	case fault.Kind == sim.PodDeleted:
		r.cluster.Kubectl("delete", "pod", fault.Node, "--wait=false")
	case fault.Kind == sim.Cordon:
		r.cluster.Cordon(pods[at].Spec.NodeName)
	case fault.Kind == sim.HostLost:
		r.cluster.LoseHost(pods[at].Spec.NodeName)
	default:
		r.t.Fatalf("a plain history has no %s", fault.Kind)
	}
	r.awaitRest()
}

// awaitRest waits until every node has a pod that has got as far as it will for now.
func (r *replay) awaitRest() {
	still, last := 0, ""
	r.cluster.Await("the cluster to come to rest", func() bool {
		var versions string
		for _, pod := range r.cluster.Pods(nodes) {
			versions += pod.ResourceVersion + " "
		}
		if still++; versions != last {
			still, last = 0, versions
		}
		return still >= 10
	})
}
