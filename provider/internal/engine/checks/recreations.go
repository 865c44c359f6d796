package checks

import (
	"cmp"
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// withSpare lets the spare copy stand in for a StatefulSet that a killed update was creating again.
func withSpare(ctx context.Context, api cluster.API, live network.Snapshot) (network.Snapshot, error) {
	if live.Recreating == "" {
		return live, nil
	}
	spare, err := api.Spare(ctx, live.Namespace, live.Name)
	if live.SetAside = err == nil && live.IsSetAside(spare); !live.SetAside {
		return live, err
	}
	if now := live.Sets[spare.Name]; now != nil && now.UID != spare.UID {
		owners := spare.ManagedFields
		spare = new(*now)
		spare.ManagedFields = owners
	}
	live.Sets = maps.Clone(live.Sets)
	live.Sets[spare.Name] = spare
	return live, nil
}

// keepClaimTemplates gives a rendered StatefulSet what Pulumi leaves as it is in the cluster.
func keepClaimTemplates(set, live *appsv1.StatefulSet) {
	set.UID, set.CreationTimestamp, set.Spec.VolumeClaimTemplates = live.UID, live.CreationTimestamp, live.Spec.VolumeClaimTemplates
	set.Annotations = maps.Clone(set.Annotations)
	for _, key := range []string{naming.RecreatedAnnotation, naming.VolumesAnnotation, naming.DetailsAnnotation} {
		if value, has := live.Annotations[key]; has {
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, key, value)
		} else {
			delete(set.Annotations, key)
		}
	}
}

// foreseeRecreations gives the StatefulSets the claim templates that the update will.
func (c *check) foreseeRecreations() {
	applied := c.Live
	applied.Sets = make(map[string]*appsv1.StatefulSet, len(c.Sets))
	at := make(map[string]int, len(c.Sets))
	for i, set := range c.Sets {
		if c.Live.Sets[set.Name] != nil {
			applied.Sets[set.Name], at[set.Name] = set, i
		}
	}
	for _, recreated := range c.Spec.Recreations(applied) {
		recreated.CreationTimestamp = metav1.Time{}
		c.Sets[at[recreated.Name]], c.Recreated = recreated, append(c.Recreated, recreated.Name)
	}
}

// checkRecreations refuses to delete a StatefulSet that could not be created again.
func (c *check) checkRecreations(ctx context.Context) (found finding.List, err error) {
	if c.Live.SetAside {
		found = warning(finding.RecreationUnfinished, facts{Set: c.Live.Recreating})
	}
	if len(c.Recreated) == 0 {
		return found, nil
	}
	found = append(found, ifAny(finding.Forecast, finding.StartWithOldVolume, facts{Nodes: names(c.plan.Where(c.startsWithOldVolume))})...)
	// The live object has been through the program's transforms, which a policy may rely on.
	trials := maps.Clone(c.Live.Sets)
	for _, recreated := range c.Spec.Recreations(c.Live) {
		trials[recreated.Name] = recreated
	}
	mayChange := c.dependsOn("ResourceQuota")
	for _, name := range c.Recreated {
		switch set := trials[name]; {
		case len(set.Finalizers) > 0 && set.DeletionTimestamp == nil:
			return append(found, refusal(finding.CannotRecreate, facts{Path: "storage", Set: name, Names: set.Finalizers})...), nil
		case !c.claimsUnknown(name):
			err = c.patiently(ctx, func() (bool, error) {
				err := c.tryRecreation(ctx, set)
				return !mayChange || !isOverQuota(err), err
			})
		}
		if cluster.IsDenial(err) {
			return append(found, c.refusalUnless(mayChange && isOverQuota(err), finding.CannotRecreate, facts{Path: "storage", Set: name, Cause: err})...), nil
		} else if err != nil {
			return found, err
		}
	}
	return found, nil
}

// tryRecreation makes the dry runs of a StatefulSet's spare copy and of its successor. Its errors are those of a Trial.
func (c *check) tryRecreation(ctx context.Context, set *appsv1.StatefulSet) error {
	successor, err := cluster.AsSuccessor(set)
	// One that a killed update has set aside has its copy, and nothing that concerns a new one may keep it from coming back.
	if err == nil && (!c.Live.SetAside || set.Name != c.Live.Recreating) {
		// A volume is added before the pod template changes, and removed after that, so the copy may have either template.
		later := *set
		later.Spec.Template = c.Sets[slices.IndexFunc(c.Sets, func(wanted *appsv1.StatefulSet) bool { return wanted.Name == set.Name })].Spec.Template
		err = cmp.Or(c.Cluster.TrySpare(ctx, set), c.Cluster.TrySpare(ctx, &later))
	}
	if err != nil {
		return err
	}
	return c.Cluster.TrySuccessor(ctx, successor)
}

func isOverQuota(err error) bool { return err != nil && quota.ParseExcess(err.Error()) != nil }

// startsWithOldVolume is true of a node that gets its first pod before a removed volume's claim template can go.
func (c *check) startsWithOldVolume(n *plan.Node) bool {
	live := c.Live.Sets[n.Set.Name]
	return live != nil && c.isAdded(n) &&
		slices.ContainsFunc(live.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool { return !hasTemplate(n.Set, template.Name) })
}

// LosesAllVolumes names the StatefulSets whose last claim template the update removes.
func (r Report) LosesAllVolumes() (names []string) {
	for _, set := range r.Applied {
		if len(set.Spec.VolumeClaimTemplates) == 0 && slices.Contains(r.Recreated, set.Name) {
			names = append(names, set.Name)
		}
	}
	return names
}

func hasTemplate(set *appsv1.StatefulSet, volume string) bool {
	return slices.ContainsFunc(set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool { return template.Name == volume })
}
