package report

import (
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

var goals = map[plan.Action]string{
	plan.RestartNode:     "restart NAME",
	plan.RemoveNode:      "remove NAME",
	plan.ForgetNode:      "have NAME forgotten",
	plan.ResizeNode:      "resize NAME",
	plan.RescheduleNode:  "have NAME scheduled again",
	plan.PullImages:      "pull the new images of NAME",
	plan.CreatePodOfNode: "create the pod of NAME",
	plan.DeletePodOfNode: "delete the pod of NAME",
	plan.DeletePullPod:   "delete pod NAME",
	plan.GrowClaim:       "grow claim NAME to DETAIL",
	plan.RetainVolume:    "set volume DETAIL to Retain, and so has not deleted claim NAME",
	plan.DeleteClaim:     "delete claim NAME",
	plan.DeleteOldBudget: "delete the network's old disruption budget",
	plan.WriteJournal:    "write the journal",
	plan.ListZones:       "read the hosts' zones, for rollout.byZone",
	plan.ListRevisions:   "read the revisions",
	plan.SetPartition:    "set the partition of StatefulSet NAME",
	plan.RevertTemplate:  "put the last good template back in StatefulSet NAME",
}

// Goal reads after "waiting to" and "could not".
func Goal(goal plan.Goal) string {
	return strings.NewReplacer("NAME", goal.Name, "DETAIL", goal.Detail).Replace(goals[goal.Action])
}
