package convert

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// foreignPod stands for the pods of a workload that does not join the network.
type foreignPod struct {
	owner  subject
	labels labels.Set
}

func (c *conversion) findForeignPods() {
	for _, object := range c.others {
		var template property.Value
		switch kind := object.Kind; {
		// A chart's hook, such as its test, runs for a moment and serves no client.
		case !tree.Get(object.Body, "metadata", "annotations", "helm.sh/hook").IsNull():
		case kind == "Pod":
			// kubectl get all prints the StatefulSets' own pods too.
			if !slices.ContainsFunc(c.sets, func(s *set) bool { return s.hasPod(object.subject().name) }) {
				template = object.Body
			}
		case kind == "CronJob":
			template = tree.Get(object.Body, "spec", "jobTemplate", "spec", "template")
		default:
			template = tree.Get(object.Body, "spec", "template")
		}
		pod := foreignPod{owner: object.subject()}
		_, err := settings.Decode(tree.Get(template, "metadata", "labels"), &pod.labels)
		if err == nil && len(pod.labels) > 0 && c.inNamespace(object.namespace()) {
			c.foreignPods = append(c.foreignPods, pod)
		}
	}
}

// foreignOwner returns the first other workload in the file whose pods match.
func (c *conversion) foreignOwner(selector labels.Selector) (subject, bool) {
	for _, pod := range c.foreignPods {
		if selector.Matches(pod.labels) {
			return pod.owner, true
		}
	}
	return subject{}, false
}

// hasPod says whether a name is of the kind that the set gives its pods, whatever its replicas.
func (s *set) hasPod(name string) bool {
	prefix, _, ok := naming.SplitOrdinal(name)
	return ok && prefix == s.name
}

func (s *set) podLabels() labels.Set { return s.typed.Spec.Template.Labels }

// setsBehind returns the sets that have a pod for a Service's selector, counting the labels that the controller adds, and those set at run time.
func (c *conversion) setsBehind(selector map[string]string) []*set {
	rest := maps.Clone(selector)
	for _, key := range c.runTimeLabels(selector) {
		delete(rest, key)
	}
	return c.setsMatching(rest)
}

// runTimeLabels are the keys by which a selector picks among pods that it otherwise matches, and that an application must therefore
// set as it runs, as Patroni does with role. That is any key that no template has, and a role of another value.
func (c *conversion) runTimeLabels(selector map[string]string) (keys []string) {
	if _, theirs := c.foreignOwner(labels.SelectorFromSet(selector)); theirs || len(c.setsMatching(selector)) > 0 {
		return nil
	}
	rest := maps.Clone(selector)
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		isUnset := every(c.sets, func(s *set) bool { return !s.podLabels().Has(key) }) && key != appsv1.StatefulSetPodNameLabel && key != appsv1.PodIndexLabel
		if isUnset || key == naming.Plain.Role() {
			keys = append(keys, key)
			delete(rest, key)
		}
	}
	if len(c.setsMatching(rest)) == 0 {
		return nil
	}
	return keys
}

func (c *conversion) setsMatching(selector map[string]string) []*set {
	if len(selector) == 0 {
		return nil
	}
	pod, onePod := selector[appsv1.StatefulSetPodNameLabel]
	rest := maps.Clone(selector)
	delete(rest, appsv1.StatefulSetPodNameLabel)
	delete(rest, appsv1.PodIndexLabel)
	matcher := labels.SelectorFromSet(rest)
	return slices.DeleteFunc(slices.Clone(c.sets), func(s *set) bool {
		return onePod && !s.hasPod(pod) || !matcher.Matches(s.podLabels())
	})
}

func (c *conversion) matchesAll(selector labels.Selector) bool {
	return every(c.sets, func(s *set) bool { return s.isSelectedBy(selector) })
}

// isSelectedBy counts that each pod has a label with its name, whatever that is.
func (s *set) isSelectedBy(selector labels.Selector) bool {
	return selector.Matches(labels.Merge(s.podLabels(), labels.Set{appsv1.StatefulSetPodNameLabel: ""}))
}

// identity is what the sets' own selectors have in common: what their author took to tell these pods from all others.
func identity(sets []*set) map[string]string {
	return sharedEntries(each(sets, func(s *set) map[string]string {
		if selector := s.typed.Spec.Selector; selector != nil && len(selector.MatchLabels) > 0 {
			return selector.MatchLabels
		}
		return s.podLabels()
	}))
}

// mayReachOthers says whether a selector is looser than an identity, and so may be meant for pods that are not in the file.
func mayReachOthers(selector labels.Selector, identity map[string]string) bool {
	for key := range identity {
		if _, pinned := selector.RequiresExactMatch(key); !pinned {
			return true
		}
	}
	return len(identity) == 0
}
