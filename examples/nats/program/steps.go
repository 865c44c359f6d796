package program

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

// steps has no handOver, since lame duck mode does that as a server stops.
func steps(nodes []nodenetwork.Node) *nodenetwork.LifecycleArgs {
	// A readiness probe takes some periods to notice that a stream has fallen behind.
	allHealthy := []string{"sh", "-c", `for node; do wget -q -O /dev/null "http://$node:8222/healthz" || exit 1; done`, "sh"}
	for _, node := range nodes {
		allHealthy = append(allHealthy, node.Address)
	}
	return &nodenetwork.LifecycleArgs{
		IsLeader: &nodenetwork.StepArgs{
			HttpGet: corev1.HTTPGetActionArgs{Path: pulumi.String("/jsz"), Port: pulumi.Int(8222)},
			Match:   pulumi.String(`"leader": ?"$(node.name)"`),
		},
		CanStop: &nodenetwork.StepArgs{Exec: corev1.ExecActionArgs{Command: pulumi.ToStringArray(allHealthy)}},
	}
}
