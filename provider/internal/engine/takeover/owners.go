package takeover

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkOwners refuses to take what its maker would take back, or delete.
func (c *check) checkOwners(ctx context.Context, adoptees []adoptee) error {
	var pulumis []drift.Ref
	releases, makers := map[release][]drift.Ref{}, map[string]bool{}
	for _, object := range adoptees {
		if owners := object.live.GetOwnerReferences(); len(owners) > 0 {
			c.refuse("%s is owned by %s %s, whose controller would undo the takeover.\n"+
				"Stop that controller, delete the owner with `kubectl delete --cascade=orphan`, and run this again.", object.Ref, owners[0].Kind, owners[0].Name)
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
		c.Refusals = append(c.Refusals, c.stillPulumis(pulumis))
	}
	// Those two have checks of their own.
	maps.DeleteFunc(makers, func(maker string, _ bool) bool { return strings.HasPrefix(maker, "pulumi-") || maker == "helm" })
	if len(makers) > 0 {
		names := slices.Sorted(maps.Keys(makers))
		how := "take them out of the files that are applied, without deleting or pruning them"
		if slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "kubectl") }) {
			how += ", or out of the tool's state, as with `terraform state rm`"
		}
		c.warn("the objects were written by %s. If you have not yet done so, %s. A tool that still has them would change or delete them.", report.List(names), how)
	}
	for _, release := range slices.SortedFunc(maps.Keys(releases), release.compare) {
		if err := c.checkRelease(ctx, release, releases[release]); err != nil {
			return err
		}
	}
	return nil
}

// stillPulumis asks for a person's word, since nothing in a cluster tells whether a stack has an object.
func (c *check) stillPulumis(refs []drift.Ref) string {
	targets := make([]string, len(refs))
	for i, ref := range refs {
		targets[i] = strings.ToLower(ref.Kind) + "/" + ref.Name
	}
	return fmt.Sprintf("takeOver: Pulumi made %s for another resource, in this stack or another, and would delete them with that resource.\n"+
		"Take it out of its program, and out of its stack with `pulumi state delete URN`. Then say so, and run this again:\n"+
		"  kubectl annotate --namespace %s %s %s=true", listOf(refs), c.namespace, strings.Join(targets, " "), naming.ReleasedAnnotation)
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
			c.refuse("%s came from the Helm release %s, and whether that still exists cannot be read: %v.\nGrant the right to list Secrets in namespace %s.",
				listOf(objects), release.name, err, release.namespace)
		case err != nil && !cluster.LacksRight(err):
			return err
		case len(records) > 0:
			c.refuse("the Helm release %s still has %s, and `helm uninstall` or `helm upgrade` would delete or undo them, whoever owns them by then.\n"+
				"Make Helm forget the release, and run this again. That deletes none of its objects, and those that this network lacks run on with no manager:\n"+
				"  kubectl delete %s --namespace %s --selector owner=helm,name=%[1]s", release.name, listOf(objects), strings.ToLower(kind), release.namespace)
		}
	}
	return nil
}
