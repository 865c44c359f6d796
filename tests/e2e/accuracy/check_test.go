package accuracy

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
)

var clusters = flag.Int("clusters", 12, "on how many random clusters to try `check`")

// answers counts what `check` has said of something, by what then came true.
type answers map[string]int

// Each seed has real StatefulSets, and then loses a host or a zone, or has some hosts drained.
func TestCheckAgreesWithTheSchedulerAndWithEvictions(t *testing.T) {
	const lanes = 3
	var mutex sync.Mutex
	all := answers{}
	t.Run("lanes", func(t *testing.T) {
		for lane := range lanes {
			t.Run(strconv.Itoa(lane), func(t *testing.T) {
				t.Parallel()
				s := newStage(t)
				for seed := *firstSeed + lane; seed < *firstSeed+*clusters; seed += lanes {
					o := &outage{stage: s, scenario: &scenario{dice: dice{rand.New(rand.NewPCG(uint64(seed), 1))}, seed: seed}, said: answers{}}
					o.play()
					mutex.Lock()
					for answer, count := range o.said {
						all[answer] += count
					}
					mutex.Unlock()
				}
			})
		}
	})
	for _, answer := range slices.Sorted(maps.Keys(all)) {
		t.Logf("%4d %s", all[answer], answer)
	}
	assert.Positive(t, all["node: said yes, and it came back"])
	assert.Positive(t, all["node: said no, and it stayed away"])
}

// outage is one seed's cluster, and what befalls it.
type outage struct {
	*stage
	*scenario
	sets []*appsv1.StatefulSet
	said answers
}

func (o *outage) play() {
	o.build()
	var names []string
	for _, host := range o.hosts {
		names = append(names, host.Name)
	}
	o.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	if o.seed%2 == 0 {
		o.drain(names[:1+o.IntN(3)])
	} else {
		o.lose()
	}
	o.tearDown()
}

func (o *outage) check(flags string) (check report.Check) {
	command.Start(o.t, o.Kubeconfig, "check --selector role=node -o json --namespace "+namespace+flags).JSON(&check)
	return check
}

func (o *outage) where(check report.Check) string {
	text, _ := json.Marshal(check)
	return fmt.Sprintf("seed %d, where check said %s", o.seed, text)
}

func (o *outage) lose() {
	check := o.check("")
	if len(check.Hosts) == 0 {
		o.said["no node has a host"]++
		return
	}
	loss := oneOf(o.dice, slices.DeleteFunc(slices.Concat(check.Hosts, check.Zones), func(loss report.LossCheck) bool { return len(loss.Nodes) == 0 })...)
	lost := slices.DeleteFunc(slices.Clone(o.hosts), func(host cluster.Host) bool { return host.Name != loss.Name && host.Zone != loss.Name })
	left := len(slices.DeleteFunc(o.Pods("role=node"), func(pod corev1.Pod) bool {
		return !cluster.IsReady(&pod) || slices.ContainsFunc(lost, func(host cluster.Host) bool { return host.Name == pod.Spec.NodeName })
	}))
	assert.Equal(o.t, left < check.Total/2+1, loss.Fatal, o.where(check))
	o.said[fmt.Sprintf("loss: said fatal is %t", loss.Fatal)]++

	// The hosts go at one moment: no pod comes to one of them in between, not even one that tolerates a cordon.
	var doomed []corev1.Pod
	for _, host := range lost {
		require.NoError(o.t, o.Client.CoreV1().Nodes().Delete(o.t.Context(), host.Name, atOnce))
		doomed = append(doomed, o.podsOn(host.Name)...)
	}
	o.catchUp(o.name("marker", 1))
	o.Shuffle(len(doomed), func(i, j int) { doomed[i], doomed[j] = doomed[j], doomed[i] })
	for _, pod := range doomed {
		require.NoError(o.t, o.Client.CoreV1().Pods(pod.Namespace).Delete(o.t.Context(), pod.Name, atOnce))
	}
	o.settle()
	for _, node := range loss.Nodes {
		o.compare(check, node)
	}
}

func (o *outage) podsOn(host string) []corev1.Pod {
	return slices.DeleteFunc(o.Pods(""), func(pod corev1.Pod) bool { return pod.Spec.NodeName != host })
}

func (o *outage) compare(check report.Check, node report.NodeCheck) (cameBack bool) {
	cameBack = o.Placement("role=node")[node.Name] != ""
	o.said[fmt.Sprintf("node: said %s, and it %s", node.Returns, map[bool]string{true: "came back", false: "stayed away"}[cameBack])]++
	if node.Returns != "unknown" {
		assert.Equal(o.t, node.Returns == "yes", cameBack, "%s of %s", node.Name, o.where(check))
	}
	return cameBack
}

// drain does as `kubectl drain` does, but gives up on a pod once the cluster has come to rest and its eviction is still refused.
func (o *outage) drain(hosts []string) {
	check, watch := o.check(" --drain "+strings.Join(hosts, ",")), o.Watch("role=node")
	pods := map[string][]corev1.Pod{}
	for _, host := range hosts {
		o.Cordon(host)
		pods[host] = o.podsOn(host)
	}
	o.catchUp(o.name("marker", 1))
	var blocked []string
	for _, host := range hosts {
		waiting := slices.DeleteFunc(pods[host], o.evicts)
		for before := 0; len(waiting) > 0 && len(waiting) != before; {
			o.settle()
			before, waiting = len(waiting), slices.DeleteFunc(waiting, o.evicts)
		}
		for _, pod := range waiting {
			blocked = append(blocked, pod.Name)
		}
	}
	o.settle()

	sound := len(blocked) == 0
	for _, node := range check.Drain.Nodes {
		isBlocked := slices.Contains(blocked, node.Name)
		if len(node.BlockedBy) > 0 {
			o.said[fmt.Sprintf("node: said blocked, and that was %t", isBlocked)]++
		} else if isBlocked {
			o.said["node: said "+node.Returns+", and it was blocked"]++
			assert.NotEqual(o.t, "yes", node.Returns, "%s of %s", node.Name, o.where(check))
		} else {
			sound = o.compare(check, node) && sound
		}
	}
	down := watch.MostDown()
	assert.GreaterOrEqual(o.t, check.Total-down, check.Drain.Fewest, o.where(check))
	o.said[fmt.Sprintf("drain: said %s, and that it got through with every node placed was %t", check.Verdict, sound)]++
	assert.False(o.t, check.Verdict == report.Safe && !sound, o.where(check))
}

func (o *outage) evicts(pod corev1.Pod) bool {
	err := o.Client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		Body(&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace}}).MaxRetries(0).Do(o.t.Context()).Error()
	return err == nil || apierrors.IsNotFound(err)
}
