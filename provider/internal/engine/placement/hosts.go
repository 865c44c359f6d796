package placement

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
)

// nowhere is the host of a pod that has none, and the domain of a host that lacks a topology's label.
const nowhere = -1

// fleet is the cluster's hosts, numbered by name, and what follows from them alone.
type fleet struct {
	hosts         []*corev1.Node
	numbers       map[string]int
	index         *labelIndex
	sets          map[string]*hostSet
	eligibilities map[string]*eligibility
	topologies    map[string]*topology
	// autoscaler returns the first of its marks that a host has, if any.
	autoscaler func() string
}

func newFleet(hosts []*corev1.Node) *fleet {
	f := &fleet{
		hosts:         slices.SortedFunc(slices.Values(hosts), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) }),
		numbers:       make(map[string]int, len(hosts)),
		sets:          map[string]*hostSet{},
		eligibilities: map[string]*eligibility{},
		topologies:    map[string]*topology{},
	}
	for number, host := range f.hosts {
		f.numbers[host.Name] = number
	}
	f.index, f.autoscaler = indexLabels(f.hosts), sync.OnceValue(func() string { return autoscalerOf(f.hosts) })
	return f
}

func (f *fleet) number(name string) int {
	if number, ok := f.numbers[name]; ok {
		return number
	}
	return nowhere
}

func alive(host *corev1.Node) bool {
	return !slices.ContainsFunc(host.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue
	})
}

// hostSet is a sorted list of hosts. Sets that were made from the same key are one object.
type hostSet struct {
	id    int
	hosts []int
}

func (s *hostSet) has(host int) bool {
	_, found := slices.BinarySearch(s.hosts, host)
	return found
}

func (f *fleet) set(key string, list func() []int) *hostSet {
	return memo(f.sets, key, func() *hostSet {
		hosts := sortedSet(list())
		return &hostSet{id: len(f.sets), hosts: hosts}
	})
}

func (f *fleet) intersect(a, b *hostSet) *hostSet {
	if len(a.hosts) > len(b.hosts) {
		a, b = b, a
	}
	return f.set(fmt.Sprint("both ", a.id, b.id), func() []int { return filter(a.hosts, b.has) })
}

// selected is the hosts that a volume's or a class's selector allows.
func (f *fleet) selected(selector *corev1.NodeSelector) *hostSet {
	return f.set("selector "+encoded(selector), func() []int {
		var found []int
		matcher := nodeaffinity.NewLazyErrorNodeSelector(selector)
		for _, term := range selector.NodeSelectorTerms {
			narrowest := f.index.all
			for _, requirement := range term.MatchExpressions {
				if requirement.Operator != corev1.NodeSelectorOpIn {
					continue
				}
				if hosts := f.index.with(requirement.Key, requirement.Values); len(hosts) < len(narrowest) {
					narrowest = hosts
				}
			}
			found = append(found, filter(narrowest, func(host int) bool {
				matches, _ := matcher.Match(f.hosts[host]) // As in the scheduler, a malformed term matches nothing.
				return matches
			})...)
		}
		return found
	})
}

// eligibility is what a pod's selectors and tolerations make of each host, whatever runs there.
type eligibility struct {
	*hostSet
	// whyNot is empty for the hosts in the set.
	whyNot                  []ineligibility
	unselected, untolerated []bool
	// taintKeys are those of the taints that are given as reasons.
	taintKeys sets.Set[string]
}

// ineligibility is the Obstacle of a host itself.
type ineligibility struct {
	kind    ObstacleKind
	subject string
}

func (f *fleet) eligibility(pod *corev1.Pod) *eligibility {
	deciding := corev1.PodSpec{NodeName: pod.Spec.NodeName, NodeSelector: pod.Spec.NodeSelector, Tolerations: pod.Spec.Tolerations}
	if pod.Spec.Affinity != nil && pod.Spec.Affinity.NodeAffinity != nil {
		deciding.Affinity = &corev1.Affinity{NodeAffinity: pod.Spec.Affinity.NodeAffinity}
	}
	key := "eligible " + encoded(&deciding)
	return memo(f.eligibilities, key, func() *eligibility {
		count := len(f.hosts)
		e := &eligibility{whyNot: make([]ineligibility, count), unselected: make([]bool, count), untolerated: make([]bool, count), taintKeys: sets.New[string]()}
		affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
		for number, host := range f.hosts {
			selected, _ := affinity.Match(host)
			taint, tainted := untoleratedTaint(pod, host.Spec.Taints)
			e.unselected[number], e.untolerated[number] = !selected, tainted
			switch {
			case !alive(host):
				e.whyNot[number] = ineligibility{kind: HostNotReady}
			case pod.Spec.NodeName != "" && pod.Spec.NodeName != host.Name:
				e.whyNot[number] = ineligibility{OtherNodeName, pod.Spec.NodeName}
			case host.Spec.Unschedulable && !toleratesCordon(pod):
				e.whyNot[number] = ineligibility{kind: Cordoned}
			case tainted:
				e.whyNot[number] = ineligibility{Tainted, taint.ToString()}
				e.taintKeys.Insert(taint.Key)
			case !selected:
				e.whyNot[number] = ineligibility{kind: NotSelected}
			}
		}
		e.hostSet = f.set(key, func() []int {
			return filter(f.index.all, func(host int) bool { return e.whyNot[host].kind == NoObstacle })
		})
		return e
	})
}

func untoleratedTaint(pod *corev1.Pod, taints []corev1.Taint) (corev1.Taint, bool) {
	forbids := func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }
	// A cluster that cannot compare numbers refuses such a toleration, so comparing is right wherever one exists.
	const compareNumbers = true
	return scheduling.FindMatchingUntoleratedTaint(klog.Logger{}, taints, pod.Spec.Tolerations, forbids, compareNumbers)
}

func toleratesCordon(pod *corev1.Pod) bool {
	_, tainted := untoleratedTaint(pod, []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}})
	return !tainted
}

// topology divides hosts into numbered domains.
type topology struct {
	id       int
	key      string
	domainOf []int
	domains  int
	// perHost is true when no two hosts share a domain.
	perHost bool
}

// topology divides hosts by their value of a label.
func (f *fleet) topology(key string) *topology {
	return f.divide(key, "", func(host int) (string, bool) {
		value, ok := f.hosts[host].Labels[key]
		return value, ok
	})
}

// eachHost is the topology in which every host stands alone, whatever its labels.
func (f *fleet) eachHost() *topology {
	return f.divide("", "by name", func(host int) (string, bool) { return f.hosts[host].Name, true })
}

func (f *fleet) divide(key, variant string, domainName func(host int) (string, bool)) *topology {
	return memo(f.topologies, key+" "+variant, func() *topology {
		t := &topology{id: len(f.topologies), key: key, domainOf: make([]int, len(f.hosts))}
		numbers, included := map[string]int{}, 0
		for host := range f.hosts {
			t.domainOf[host] = nowhere
			if name, ok := domainName(host); ok {
				t.domainOf[host] = memo(numbers, name, func() int { return len(numbers) })
				included++
			}
		}
		t.domains, t.perHost = len(numbers), len(numbers) == included
		return t
	})
}
