import assert from "node:assert/strict";
import { test } from "node:test";
import { PlacementCheck, RolloutStrategy, types } from "@nodenetwork/pulumi";

test("enum members have natural names", () => {
    const checks: PlacementCheck[] = [PlacementCheck.Refuse, PlacementCheck.Warn, PlacementCheck.Off];
    const strategies: RolloutStrategy[] = [RolloutStrategy.Guarded, RolloutStrategy.Kubernetes];

    assert.deepEqual(checks, ["refuse", "warn", "off"]);
    assert.deepEqual(strategies, ["guarded", "kubernetes"]);
});

test("the doubled names of the first release keep their values and types", () => {
    // ESLint fails on a directive that silences nothing, so each of these shows that its name is marked deprecated.
    const checks: ["refuse", "warn", "off"] = [
        PlacementCheck.PlacementCheckPlacementCheckRefuse, // eslint-disable-line @typescript-eslint/no-deprecated
        PlacementCheck.PlacementCheckPlacementCheckWarn, // eslint-disable-line @typescript-eslint/no-deprecated
        PlacementCheck.PlacementCheckPlacementCheckOff, // eslint-disable-line @typescript-eslint/no-deprecated
    ];
    const strategies: ["guarded", "kubernetes"] = [
        RolloutStrategy.RolloutStrategyRolloutStrategyGuarded, // eslint-disable-line @typescript-eslint/no-deprecated
        RolloutStrategy.RolloutStrategyRolloutStrategyKubernetes, // eslint-disable-line @typescript-eslint/no-deprecated
    ];

    assert.deepEqual(checks satisfies types.enums.PlacementCheck[], ["refuse", "warn", "off"]);
    assert.deepEqual(strategies satisfies types.enums.RolloutStrategy[], ["guarded", "kubernetes"]);
    assert.equal(types.enums.PlacementCheck, PlacementCheck);
    assert.equal(types.enums.RolloutStrategy, RolloutStrategy);
});
