package finding

// Check names a question that takes a request to answer.
type Check string

// The checks.
const (
	CheckOrphans      Check = "orphans"
	CheckNewPods      Check = "newPods"
	CheckResizes      Check = "resizes"
	CheckPodQuotas    Check = "podQuotas"
	CheckClaimsInUse  Check = "claimsInUse"
	CheckRetention    Check = "retention"
	CheckClaimNames   Check = "claimNames"
	CheckRecreations  Check = "recreations"
	CheckReplacements Check = "replacements"
	CheckGrowth       Check = "growth"
	CheckNewClaims    Check = "newClaims"
	CheckClaimQuotas  Check = "claimQuotas"
	CheckClasses      Check = "classes"
	CheckStock        Check = "stock"
	CheckPlacement    Check = "placement"
	CheckLosses       Check = "losses"
	CheckSteps        Check = "steps"
	CheckBudgets      Check = "budgets"
	CheckSources      Check = "sources"
	CheckOldClaims    Check = "oldClaims"
	CheckServices     Check = "services"
	CheckRevisions    Check = "revisions"
	CheckZones        Check = "zones"
	CheckHostLoss     Check = "hostLoss"
	CheckDeployment   Check = "deployment"
	CheckObjects      Check = "objects"
	CheckClaimOwners  Check = "claimOwners"
	CheckLeftovers    Check = "leftovers"
	CheckSaved        Check = "saved"
)

// CheckFailed is the error of a check that an update cannot do without.
type CheckFailed struct {
	Check Check
	Err   error
}

func (c *CheckFailed) Error() string { return string(c.Check) + ": " + c.Err.Error() }
func (c *CheckFailed) Unwrap() error { return c.Err }
