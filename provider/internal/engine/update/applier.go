package update

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Applier is whoever writes a network's objects and remembers them. Run calls its methods in this order, and only Apply more than once.
type Applier interface {
	// Render returns the program, given the count of each StatefulSet that the cluster has.
	Render(counts map[string]int) (Program, error)
	// Guard calls check once, and stores the past that this returns, unless it fails.
	Guard(ctx context.Context, check func(context.Context, Past) (Past, error)) error
	// Check is called within that check. It adds the Applier's own findings, and names the objects that it will delete and create again.
	Check(ctx context.Context, found Found) (own finding.List, replaced []drift.Ref, err error)
	// ApplyHeadless writes the headless Service, and says whether the cluster had the very one that the Applier remembers.
	ApplyHeadless(ctx context.Context) (sameCluster bool, err error)
	// Apply writes some of the other objects, and waits for that.
	Apply(ctx context.Context, write Write) (Written, error)
	// Roll runs the rollout if it is due, and remembers how that went.
	Roll(ctx context.Context, rollout Rollout) error
	// Drop keeps whatever a node still needs, and returns the objects that the Applier may delete once Run has returned.
	Drop(ctx context.Context, live network.Snapshot) ([]drift.Ref, error)
}

// Reporter shows the operator what an update is doing.
type Reporter interface {
	Status(text string)
	Info(text string)
	Warn(text string)
	// Secrets are to be kept out of what is quoted from containers.
	Secrets() mask.Secrets
}

// Program is what an update is to bring about.
type Program struct {
	checks.Edit
	Record     guard.Record
	Successors takeover.Successors
	// Objects are all but the headless Service.
	Objects []drift.Ref
}

// Past is what the Applier remembers of earlier updates.
type Past struct {
	// Whole is false where the Applier has left the Guard out, as for an update of single objects. Record and Edited are then empty.
	Whole  bool
	Record guard.Record
	// Edited names the StatefulSets whose storage has ever been edited, other than by growth.
	Edited []string
	// Finished has the count of each StatefulSet as the last update that succeeded has left it.
	Finished map[string]int
	// Owner names the network's resource in the journal. SiblingOf says whether another such name is of the same stack.
	Owner     string
	SiblingOf func(owner string) *guard.Sibling
	// Protected means that the Applier refuses to delete the network's objects.
	Protected bool
}

// Found is what the reading and the checks have found.
type Found struct {
	checks.Report
	// Readable is false where there is no cluster to read, and Whole where the Applier has left the Guard out.
	Readable, Whole bool
	Live            network.Snapshot
	Takeover        takeover.Takeover
	// Doubts has a refusal for each object that takeOver would adopt, unless an earlier update had it.
	Doubts map[string]finding.Finding
	// Guard is what the cluster has under the names in the Guard's records.
	Guard *guard.Live
	// HasWork says whether the driver would act even if the program had not changed.
	HasWork bool
}

// Write asks for some objects to be written.
type Write struct {
	Objects []drift.Ref
	// Kept names the Services among them that are to stay as the Applier has them.
	Kept []string
	// Surplus counts by StatefulSet the nodes that it keeps beyond the program's, and BudgetSurplus those that the disruption budget covers.
	Surplus       map[string]int
	BudgetSurplus int
	// Live is the latest reading of the network.
	Live network.Snapshot
}

// Written is how a Write went.
type Written struct {
	// UIDs are those by which the Applier knows the StatefulSets.
	UIDs map[string]types.UID
	// Restorations put right the objects that the Applier has taken for written, and that the cluster has otherwise.
	Restorations []drift.Restoration
	// OldBudget is as for a Rollout's Run, as far as the Applier knows before that. A node may have to restart before a Service is written.
	OldBudget bool
}

// Rollout is the rest of the driver's work, once every object is written.
type Rollout struct {
	// HasWork says whether Run would do anything although the program has not changed.
	HasWork func(context.Context) bool
	// Run takes whether the network still has a disruption budget that the Applier deletes afterwards.
	Run func(ctx context.Context, oldBudget bool) error
}
