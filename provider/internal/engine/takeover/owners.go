package takeover

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// checkOwners refuses to take what its maker would take back, or delete.
func (c *check) checkOwners(ctx context.Context, adoptees []adoptee) error {
	var pulumis []drift.Ref
	releases, makers := map[release][]drift.Ref{}, map[string]bool{}
	for _, object := range adoptees {
		if owners := object.live.GetOwnerReferences(); len(owners) > 0 {
			c.refuse(finding.Finding{Kind: finding.OwnedByController, Object: object.Ref, Other: owners[0].Kind + " " + owners[0].Name})
		}
		if release := releaseOf(object.live); release.name != "" {
			releases[release] = append(releases[release], object.Ref)
		} else if drift.MadeByPulumi(object.live) && !isReleased(object.live) {
			pulumis = append(pulumis, object.Ref)
		}
		for _, maker := range drift.Makers(object.live) {
			makers[maker] = true
		}
	}
	if len(pulumis) > 0 {
		c.refuse(c.stillInAStack(pulumis))
	}
	// What Pulumi or Helm has made has a refusal of its own.
	maps.DeleteFunc(makers, func(maker string, _ bool) bool { return strings.HasPrefix(maker, "pulumi-") || maker == "helm" })
	if len(makers) > 0 {
		c.warn(finding.Finding{Kind: finding.WrittenByOtherTools, Names: slices.Sorted(maps.Keys(makers))})
	}
	for _, release := range slices.SortedFunc(maps.Keys(releases), release.compare) {
		if err := c.checkRelease(ctx, release, releases[release]); err != nil {
			return err
		}
	}
	return nil
}

// stillInAStack asks for a person's word, since nothing in a cluster tells whether a stack has an object.
func (c *check) stillInAStack(refs []drift.Ref) finding.Finding {
	return finding.Finding{Kind: finding.StillInAStack, Objects: refs, Namespace: c.namespace}
}

// release is one of Helm's.
type release struct{ namespace, name string }

func (r release) compare(other release) int {
	return cmp.Or(cmp.Compare(r.namespace, other.namespace), cmp.Compare(r.name, other.name))
}

// releaseOf has no name for an object without Helm's marks. Before 3.2, Helm left only the labels that the chart asked for.
func releaseOf(object metav1.Object) release {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	found := release{cmp.Or(annotations["meta.helm.sh/release-namespace"], object.GetNamespace()), annotations["meta.helm.sh/release-name"]}
	if labels["app.kubernetes.io/managed-by"] == "Helm" || labels["heritage"] == "Helm" {
		found.name = cmp.Or(found.name, labels["app.kubernetes.io/instance"], labels["release"])
	}
	// Pulumi's Chart resource renders a chart by itself, and makes no release.
	if drift.MadeByPulumi(object) && annotations["meta.helm.sh/release-name"] == "" {
		return release{}
	}
	return found
}

func (c *check) checkRelease(ctx context.Context, release release, objects []drift.Ref) error {
	for _, kind := range []string{"Secret", "ConfigMap"} {
		records, err := c.api.Objects(ctx, release.namespace, kind, map[string]string{"owner": "helm", "name": release.name})
		switch {
		case cluster.LacksRight(err) && kind == "Secret":
			c.refuse(finding.Finding{Kind: finding.HelmReleaseUnreadable, Objects: objects, Other: release.name, Namespace: release.namespace, Cause: err})
		case err != nil && !cluster.LacksRight(err):
			return err
		case len(records) > 0:
			c.refuse(finding.Finding{Kind: finding.HelmReleaseExists, Objects: objects, Other: release.name, Namespace: release.namespace, Have: kind})
		}
	}
	return nil
}
