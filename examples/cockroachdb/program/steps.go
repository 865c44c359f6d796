package program

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

// Each node counts only the ranges whose lease it holds, so all are asked.
const fullyReplicated = `
for node; do
  curl -fsS --cacert /certs/ca.crt "https://$node:8080/_status/vars" | grep '^ranges_underreplicated[{ ].* 0$' ||
    { echo "$node has ranges that lack a replica, or does not say"; exit 1; }
done`

// steps has no isLeader, since each range has a leader of its own, and a node hands those over as it drains.
func steps(nodes []nodenetwork.Node) *nodenetwork.LifecycleArgs {
	run := func(command ...string) *nodenetwork.StepArgs {
		return &nodenetwork.StepArgs{Exec: corev1.ExecActionArgs{Command: pulumi.ToStringArray(command)}}
	}
	askAll := []string{"sh", "-c", fullyReplicated, "sh"}
	for _, node := range nodes {
		askAll = append(askAll, node.Address)
	}
	return &nodenetwork.LifecycleArgs{
		CanStop:      run(askAll...),
		BeforeRemove: run("/cockroach/cockroach", "node", "decommission", "--self", "--certs-dir=/certs", "--host=$(node.address)"),
	}
}
