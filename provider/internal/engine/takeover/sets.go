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
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

const editLater = "It can be edited once it has been taken over."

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
		c.refuse("StatefulSet %s has %s, and instances.%s.replicas is %d, so the others would stop at once.\nSet replicas to %d. %s",
			instance.StatefulSet, report.Count(nodes, "node"), instance.Name, instance.replicas, nodes, editLater)
	}
	if at := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return !has(pod, c.labelsOf(instance.Instance)) }); at >= 0 && len(c.Refusals) == 0 {
		return c.refuseIfDenied("pod "+pods[at].Name+" cannot be labelled", c.api.TryLabel(ctx, pods[at], c.labelsOf(instance.Instance)))
	}
	return nil
}

func (c *check) checkLabels(instance Instance, theirs map[string]string) {
	ours := c.labelsOf(instance)
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		if value, set := theirs[key]; set && value != ours[key] {
			advice := "Give the " + key + " that name, or move"
			if key == naming.RoleLabel {
				advice = "Move"
			}
			c.refuse("the pods of StatefulSet %s have the label %s=%s, and this network needs %[2]s=%[4]s. Whatever selects them by it would lose them.\n"+
				"%s the pods and their Services to a label of another name first.", instance.StatefulSet, key, value, ours[key], advice)
		}
	}
}

func (c *check) checkSet(ctx context.Context, instance wantedSet, live *appsv1.StatefulSet) (difference, error) {
	if finalizers := slices.DeleteFunc(slices.Clone(live.Finalizers), func(name string) bool { return name == metav1.FinalizerOrphanDependents }); len(finalizers) > 0 {
		c.refuse("StatefulSet %s has the finalizer %s, and so would not make way for the new one.\nRemove the finalizer, or wait if it is being deleted.", live.Name, finalizers[0])
	}
	if start := ptr.Deref(live.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start; start != 0 {
		c.refuse("StatefulSet %s counts its pods from %d, and a NodeNetwork's count from 0.\nAdd an instance under another name, let it sync, and remove the old StatefulSet.", live.Name, start)
	}
	if old, name := live.Spec.ServiceName, c.headlessService(); old != name && c.found.Services[old] != nil {
		c.warn("as they restart, nodes lose their DNS names under Service %s, and get names under %s. "+
			"To keep them, set headlessService.name to %[1]q. That cannot be done later.", old, name)
	}
	if live.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement && instance.replicas > 1 {
		c.warn("with OrderedReady, a pod was made only once the one before it was Ready. From now on, new and lost nodes start side by side, so check that yours can.")
	}
	if policy := live.Spec.PersistentVolumeClaimRetentionPolicy; policy != nil && slices.Contains([]appsv1.PersistentVolumeClaimRetentionPolicyType{policy.WhenDeleted, policy.WhenScaled}, appsv1.DeletePersistentVolumeClaimRetentionPolicyType) {
		c.warn("claims were deleted with their nodes. From now on they are kept.")
	}
	c.checkVolumes(instance, live)

	if instance.object.HasUnknowns {
		return difference{set: live.Name, unknown: true}, nil
	}
	wanted, err := decode[appsv1.StatefulSet](instance.object)
	if err != nil {
		return difference{}, err
	}
	successor := instance.object.DeepCopy()
	// A policy may ask for metadata that a transform has yet to add. The live object has passed it.
	successor.SetLabels(labels.Merge(live.Labels, successor.GetLabels()))
	successor.SetAnnotations(labels.Merge(live.Annotations, successor.GetAnnotations()))
	if err := c.api.TrySuccessor(ctx, successor); err != nil {
		return difference{}, c.refuseIfDenied("StatefulSet "+live.Name+" cannot be deleted without its pods and created again", err)
	}
	return c.compare(ctx, live, wanted, instance.object.HasSecrets)
}

// compare has the server fill in the wanted template's defaults, in a dry run on the live StatefulSet.
func (c *check) compare(ctx context.Context, live, wanted *appsv1.StatefulSet, secret bool) (difference, error) {
	own := wanted.Spec.Template.Labels
	wanted.Spec.Template.Labels = labels.Merge(own, live.Spec.Template.Labels)
	stored, err := c.api.TryTemplate(ctx, wanted)
	if cluster.IsDenial(err) {
		c.warn("the pod template of StatefulSet %s could not be compared with the new one: %v.", live.Name, err)
		return difference{}, nil
	} else if err != nil {
		return difference{}, err
	}
	before := live.Spec.Template
	before.Labels, stored.Labels = labels.Merge(before.Labels, wanted.Spec.Selector.MatchLabels), own
	changes, err := changesBetween(&before, stored, secret)
	return difference{set: live.Name, changes: changes}, err
}

// checkVolumes lets only growth through. Anything else would leave a node without its data, or the program wrong about it.
func (c *check) checkVolumes(instance wantedSet, live *appsv1.StatefulSet) {
	for _, template := range live.Spec.VolumeClaimTemplates {
		wanted, kept := instance.volumes[template.Name]
		if !kept {
			c.refuse("StatefulSet %s has the claim template %s, which the program lacks, so its nodes would restart without that data.\n"+
				"Add storage.%[2]s with the size %s, and mount it. %s", live.Name, template.Name, template.Spec.Resources.Requests.Storage(), editLater)
		}
		if wanted.Size == nil {
			continue
		}
		old := network.Volume{DataSource: template.Spec.DataSource, Details: network.Details{Labels: template.Labels, Annotations: template.Annotations, Selector: template.Spec.Selector}}
		if !equality.Semantic.DeepDerivative(old, wanted) {
			c.warn("new claims of storage.%s lack some of the labels, annotations, selector or dataSource that the live claim template has.", template.Name)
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
				c.refuse("storage.%s.%s differs from the claim template of StatefulSet %s, which has %s.\nSet it to that. %s",
					template.Name, field.name, live.Name, field.show(template.Spec), editLater)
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
		{"storageClassName", func(s spec) bool { return !ptr.Equal(s.StorageClassName, wanted.Class) }, func(s spec) string { return guard.ClassName(s.StorageClassName) }},
		{"accessModes", func(s spec) bool { return !wanted.HasModes(s.AccessModes) }, func(s spec) string { return fmt.Sprint(s.AccessModes) }},
		{"volumeMode", func(s spec) bool { return !wanted.HasMode(s.VolumeMode) }, func(s spec) string { return string(ptr.Deref(s.VolumeMode, corev1.PersistentVolumeFilesystem)) }},
	}
}
