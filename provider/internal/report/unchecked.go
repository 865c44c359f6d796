package report

import (
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

var questions = map[finding.Check]string{
	finding.CheckOrphans:      "Whether a pod is in a new StatefulSet's way",
	finding.CheckNewPods:      "Whether the API server admits the new pods",
	finding.CheckResizes:      "Whether the nodes can be resized in place",
	finding.CheckPodQuotas:    "Whether the quotas have room for all the new pods together",
	finding.CheckClaimsInUse:  "Whether the nodes keep their claims",
	finding.CheckRetention:    "Whether the claims of the nodes that leave can be kept",
	finding.CheckClaimNames:   "Whether another StatefulSet has claims of the same names",
	finding.CheckRecreations:  "Whether the StatefulSets can be created again",
	finding.CheckReplacements: "Whether the claims can be replaced",
	finding.CheckGrowth:       "Whether the claims can grow",
	finding.CheckNewClaims:    "Whether the API server admits the new claims",
	finding.CheckClaimQuotas:  "Whether the quotas have room for all the claims together",
	finding.CheckClasses:      "Whether the storage classes exist",
	finding.CheckStock:        "Whether each new claim would get a volume",
	finding.CheckPlacement:    "Placement",
	finding.CheckLosses:       "Whether the network would outlive a host or a zone",
	finding.CheckSteps:        "Whether this account may run the lifecycle steps",
	finding.CheckBudgets:      "Whether another disruption budget covers the nodes",
	finding.CheckSources:      "Whether each dataSource can fill its claims",
	finding.CheckOldClaims:    "Whether the claims that nodes come back to have the default class",
	finding.CheckServices:     "Whether each client Service keeps a Ready node",
	finding.CheckRevisions:    "Whether some nodes have the wanted template already",
	finding.CheckZones:        "Which zone each node is in",
	finding.CheckHostLoss:     "Whether a host is down",
	finding.CheckDeployment:   "What the cluster has of this Deployment",
	finding.CheckObjects:      "Whether the objects are as Pulumi has saved them, and valid,",
	finding.CheckClaimOwners:  "Whether a retention policy or an owner takes a claim along",
	finding.CheckLeftovers:    "Whether a killed update has left pods or a spare copy",
	finding.CheckSaved:        "Whether each object of one kind is as Pulumi has saved it",
}

// Unchecked says which check could not run, and why.
func Unchecked(check finding.Check, cause error) string {
	return fmt.Sprintf("%s was not checked: %s", questions[check], sentence(cause.Error())) + when(cluster.LacksRight(cause), " Grant that right to have it checked.")
}
