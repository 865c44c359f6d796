package convert

import (
	"encoding/json"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// set is a StatefulSet on its way to being an instance.
type set struct {
	parsed[appsv1.StatefulSet]
	instance string
	// template is the source's, without our labels and the terms that spread stands for.
	template property.Value
	spread   settings.Spread
	// settings are all its node settings, before any moves up to the network.
	settings property.Value
}

func (s *set) replicas() int { return int(ptr.Deref(s.typed.Spec.Replicas, 1)) }

// ours says whether a NodeNetwork made it.
func (s *set) ours() bool { return s.typed.Annotations[naming.DigestAnnotation] != "" }

func (c *conversion) carrySets() {
	identity := identity(c.sets)
	for _, s := range c.sets {
		s.template = c.withoutOurLabels(tree.Get(s.body, "spec", "template"))
		c.dropRetiredAnnotations(s)
		noteUnknown[corev1.PodTemplateSpec](c, s.subject, "spec.template", s.template)
		c.carrySpread(s, identity)
		s.settings = put(s.settings, s.template, "template")
		s.settings = put(s.settings, tree.Int(s.replicas()), "replicas")
		c.carryStorage(s)
		if s.ours() {
			c.carryFiles(s)
			c.carryLifecycle(s)
		} else {
			c.notes.add(s.subject, "the selector becomes the labels %s, which the pods get. With takeOver, each node restarts once for that", listed(c.keys.All()))
		}
		c.noteSetFields(s)
	}
}

func (c *conversion) withoutOurLabels(template property.Value) property.Value {
	labels := without(tree.Get(template, "metadata", "labels"), c.keys.All()...)
	return put(template, labels, "metadata", "labels")
}

func (c *conversion) dropRetiredAnnotations(s *set) {
	for _, key := range keysOf(tree.Get(s.template, "metadata", "annotations")) {
		if field, retired := settings.RetiredAnnotations[key]; retired {
			s.template = put(s.template, property.Value{}, "metadata", "annotations", key)
			c.warnings.add(s.subject, "the annotation %s is left out, since Kubernetes ignores it: if you want what it says, put that in the template's %s", key, field)
		}
	}
}

func (c *conversion) carryLifecycle(s *set) {
	written, has := s.typed.Annotations[lifecycle.Annotation]
	if !has {
		return
	}
	var steps map[string]any
	if err := json.Unmarshal([]byte(written), &steps); err != nil {
		c.faults.add(s.subject, "the annotation %s is not the JSON that a network writes: remove it", lifecycle.Annotation)
		return
	}
	value := resource.FromResourcePropertyValue(resource.NewPropertyValue(steps))
	s.settings = put(s.settings, tree.UnlessEmpty(value), "lifecycle")
}

func (c *conversion) noteSetFields(s *set) {
	spec := s.typed.Spec
	if spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		c.warnings.add(s.subject, "podManagementPolicy OrderedReady becomes Parallel: check that new nodes can start together")
	}
	if spec.Ordinals != nil && spec.Ordinals.Start != 0 {
		c.warnings.add(s.subject, "ordinals.start %d is left out, so the nodes count from 0 and get other names and claims: move the data before you apply this", spec.Ordinals.Start)
	}
	if spec.PersistentVolumeClaimRetentionPolicy != nil {
		c.notes.add(s.subject, "persistentVolumeClaimRetentionPolicy is left out, so claims outlive their nodes: delete those that you no longer need")
	}
	if spec.RevisionHistoryLimit != nil {
		c.notes.add(s.subject, "revisionHistoryLimit %d becomes Kubernetes' 10, which needs no action", *spec.RevisionHistoryLimit)
	}
	c.noteLeftOver(s.subject, "spec", without(tree.Get(s.body, "spec"),
		"template", "replicas", "selector", "serviceName", "volumeClaimTemplates", "podManagementPolicy", "ordinals",
		"persistentVolumeClaimRetentionPolicy", "revisionHistoryLimit", "updateStrategy", "minReadySeconds"))
}
