package component

// The oldest Pulumi that has all that the plugin relies on, and the first that tells a component its aliases.
const oldestEngine, firstWithAliases = "3.256.0", "3.217.0"

// engineIsBefore also takes an engine that cannot be asked for an old one. All from firstWithAliases on can be.
func (c *component) engineIsBefore(version string) bool {
	return c.ctx.RequirePulumiVersion(">="+version+"-0") != nil
}

// olderEngine is added to a refusal that a refresh or a destroy may have met.
const olderEngine = "This Pulumi is older than " + oldestEngine + ", and does not let the plugin tell a refresh or a destroy from an update. " +
	"If this is one, run it without --run-program, or upgrade Pulumi"
