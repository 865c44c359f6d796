package takeover

import (
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// checkPods also covers those that a killed update, or a person, has left without their StatefulSet.
func (c *check) checkPods(ctx context.Context, instance wantedSet) error {
	pods, nodes := c.pods[instance.StatefulSet], 0
	if set := c.Sets[instance.StatefulSet]; set != nil {
		nodes = int(*set.Spec.Replicas)
		c.checkLabels(instance.Instance, set.Spec.Template.Labels)
	}
	for _, pod := range pods {
		if _, ordinal, _ := naming.SplitOrdinal(pod.Name); pod.DeletionTimestamp == nil {
			nodes = max(nodes, ordinal+1)
			c.checkLabels(instance.Instance, pod.Labels)
		}
	}
	if nodes > instance.replicas {
		c.refuse(finding.Finding{Kind: finding.TooFewReplicas, Set: instance.StatefulSet, Instance: instance.Name, Count: nodes, Want: fmt.Sprint(instance.replicas)})
	}
	if at := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return !has(pod, c.labelsOf(instance.Instance)) }); at >= 0 && !c.Findings.Refuses() {
		return c.refuseIfDenied(finding.Finding{Kind: finding.CannotLabelPod, Node: pods[at].Name}, c.api.TryLabel(ctx, pods[at], c.labelsOf(instance.Instance)))
	}
	return nil
}

func (c *check) checkLabels(instance Instance, theirs map[string]string) {
	ours := c.labelsOf(instance)
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		if value, set := theirs[key]; set && value != ours[key] {
			c.refuse(finding.Finding{Kind: finding.PodLabelConflicts, Set: instance.StatefulSet, Field: key, Have: value, Want: ours[key]})
		}
	}
}

// checkSet returns how the new pod template differs from the live one.
func (c *check) checkSet(ctx context.Context, instance wantedSet, live *appsv1.StatefulSet) (finding.Finding, error) {
	if finalizers := slices.DeleteFunc(slices.Clone(live.Finalizers), func(name string) bool { return name == metav1.FinalizerOrphanDependents }); len(finalizers) > 0 {
		c.refuse(finding.Finding{Kind: finding.SetHasFinalizer, Set: live.Name, Other: finalizers[0]})
	}
	if start := ptr.Deref(live.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start; start != 0 {
		c.refuse(finding.Finding{Kind: finding.OrdinalsNotFromZero, Set: live.Name, Count: int(start)})
	}
	if old, name := live.Spec.ServiceName, c.headlessService(); old != name && c.found.Services[old] != nil {
		c.warn(finding.Finding{Kind: finding.DNSNamesChange, Have: old, Want: name})
	}
	if live.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement && instance.replicas > 1 {
		c.warn(finding.Finding{Kind: finding.OrderedReadyEnds})
	}
	if network.DeletesClaims(live) {
		c.warn(finding.Finding{Kind: finding.ClaimsNowRetained})
	}
	c.checkVolumes(instance, live)

	if instance.object.HasUnknowns {
		return finding.Finding{Kind: finding.TemplateUnknown}, nil
	}
	wanted, err := decode[appsv1.StatefulSet](instance.object)
	if err != nil {
		return finding.Finding{}, err
	}
	successor := instance.object.DeepCopy()
	// A policy may ask for metadata that a transform has yet to add. The live object has passed it.
	successor.SetLabels(labels.Merge(live.Labels, successor.GetLabels()))
	successor.SetAnnotations(labels.Merge(live.Annotations, successor.GetAnnotations()))
	if err := c.api.TrySuccessor(ctx, successor); err != nil {
		return finding.Finding{}, c.refuseIfDenied(finding.Finding{Kind: finding.CannotSucceedSet, Set: live.Name}, err)
	}
	return c.compare(ctx, live, wanted, instance.object.HasSecrets)
}

// compare has the server fill in the wanted template's defaults, in a dry run on the live StatefulSet.
func (c *check) compare(ctx context.Context, live, wanted *appsv1.StatefulSet, secret bool) (finding.Finding, error) {
	own := wanted.Spec.Template.Labels
	wanted.Spec.Template.Labels = labels.Merge(own, live.Spec.Template.Labels)
	stored, err := c.api.TryTemplate(ctx, wanted)
	if cluster.IsDenial(err) {
		c.warn(finding.Finding{Kind: finding.TemplateNotCompared, Set: live.Name, Cause: err})
		return finding.Finding{}, nil
	} else if err != nil {
		return finding.Finding{}, err
	}
	before := live.Spec.Template
	before.Labels, stored.Labels = labels.Merge(before.Labels, wanted.Spec.Selector.MatchLabels), own
	changes, err := changesBetween(&before, stored, secret)
	if len(changes) == 0 {
		if maps.Equal(live.Spec.Template.Labels, own) {
			c.Revisions[live.Name] = live.Status.UpdateRevision
		}
		return finding.Finding{Kind: finding.TemplateSame}, err
	}
	return finding.Finding{Kind: finding.TemplateDiffers, Details: changes}, err
}

// checkVolumes lets only growth through. Anything else would leave a node without its data, or the program wrong about it.
func (c *check) checkVolumes(instance wantedSet, live *appsv1.StatefulSet) {
	for _, template := range live.Spec.VolumeClaimTemplates {
		wanted, kept := instance.volumes[template.Name]
		if !kept {
			c.refuse(finding.Finding{Kind: finding.ClaimTemplateLacking, Set: live.Name, Volume: template.Name, Have: template.Spec.Resources.Requests.Storage().String()})
		}
		if wanted.Size == nil {
			continue
		}
		old := network.Volume{DataSource: template.Spec.DataSource, Details: network.Details{Labels: template.Labels, Annotations: template.Annotations, Selector: template.Spec.Selector}}
		if !equality.Semantic.DeepDerivative(old, wanted) {
			c.warn(finding.Finding{Kind: finding.ClaimDetailsLacking, Volume: template.Name})
		}
		// The claims may have moved on from their template, and a program that is true to them all is right.
		var claims []*corev1.PersistentVolumeClaim
		for ordinal := range int(*live.Spec.Replicas) {
			if claim := c.claims[naming.ClaimName(template.Name, live.Name, ordinal)]; claim != nil {
				claims = append(claims, claim)
			}
		}
		for _, field := range claimFields(wanted) {
			if field.differs(template.Spec) && (len(claims) == 0 || slices.ContainsFunc(claims, func(claim *corev1.PersistentVolumeClaim) bool { return field.differs(claim.Spec) })) {
				c.refuse(finding.Finding{Kind: finding.ClaimTemplateDiffers, Set: live.Name, Volume: template.Name, Field: field.name, Have: field.show(template.Spec)})
			}
		}
	}
}

type claimField struct {
	name    string
	differs func(corev1.PersistentVolumeClaimSpec) bool
	show    func(corev1.PersistentVolumeClaimSpec) string
}

func claimFields(wanted network.Volume) []claimField {
	type spec = corev1.PersistentVolumeClaimSpec
	return []claimField{
		{"size", func(s spec) bool { return s.Resources.Requests.Storage().Cmp(*wanted.Size) > 0 }, func(s spec) string { return s.Resources.Requests.Storage().String() }},
		{"storageClassName", func(s spec) bool { return !ptr.Equal(s.StorageClassName, wanted.Class) }, func(s spec) string { return guard.QuotedClass(s.StorageClassName) }},
		{"accessModes", func(s spec) bool { return !wanted.HasModes(s.AccessModes) }, func(s spec) string { return fmt.Sprint(s.AccessModes) }},
		{"volumeMode", func(s spec) bool { return !wanted.HasMode(s.VolumeMode) }, func(s spec) string { return string(ptr.Deref(s.VolumeMode, corev1.PersistentVolumeFilesystem)) }},
	}
}
