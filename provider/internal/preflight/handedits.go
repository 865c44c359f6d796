package preflight

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/rollout"
)

// warnOfHandEdits names the templates with fields that kubectl owns. The Kubernetes provider takes those over and
// removes them at its next update, whatever that update is for, and its diff does not show it.
func (c *check) warnOfHandEdits() {
	var edited []string
	for _, set := range c.sets {
		if live := c.Live.Sets[set.Name]; live != nil && hasHandEdits(live) {
			edited = append(edited, set.Name)
		}
	}
	if len(edited) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("The pod template of %s was edited with kubectl. The next update of the StatefulSet undoes that, "+
			"unless externallyManaged names the field, and restarts its nodes. Move the edit into the program to keep it.", rollout.List(edited)))
	}
}

func hasHandEdits(set *appsv1.StatefulSet) bool {
	for _, entry := range set.ManagedFields {
		// kubectl-rollout writes only the restart stamp, which is kept.
		if !strings.HasPrefix(entry.Manager, "kubectl") || entry.Manager == "kubectl-rollout" || entry.FieldsV1 == nil {
			continue
		}
		var owned struct {
			Spec struct {
				Template json.RawMessage `json:"f:template"`
			} `json:"f:spec"`
		}
		if json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil && owned.Spec.Template != nil {
			return true
		}
	}
	return false
}

// FreshlyStamped lists the StatefulSets on which `kubectl rollout restart` has left a stamp that is not yet kept.
func FreshlyStamped(network cluster.Network) []*appsv1.StatefulSet {
	var stamped []*appsv1.StatefulSet
	for _, set := range network.Sets {
		kept := slices.ContainsFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.FieldManager })
		if guard.Manages(set) && set.Spec.Template.Annotations[cluster.RestartStamp] != "" && !kept {
			stamped = append(stamped, set)
		}
	}
	return stamped
}
