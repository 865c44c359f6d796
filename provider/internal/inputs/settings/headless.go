package settings

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

var headlessInputs = []string{"name", "ports", "labels", "annotations"}

// readHeadlessName returns "" for the default, so that spelling that out is no change.
func readHeadlessName(in input, network string) string {
	if name, ok := in.object(headlessInputs).field("name").objectName(serviceName); ok && name != naming.HeadlessService(network) {
		return name
	}
	return ""
}

func readHeadlessContent(in input, network *Network) {
	if !in.IsMap() {
		return
	}
	ports := as[[]corev1.ServicePort](in.field("ports"))
	checkServicePorts(ports)
	for _, port := range ports.items() {
		if nodePort := port.field("nodePort").nonZero(); nodePort.IsNumber() {
			nodePort.fail("is not for a headless Service: remove it, or add an entry to services with the type NodePort")
		}
	}
	headless := &network.Headless
	headless.Labels = readOwnLabels(in.field("labels"), *network)
	headless.Ports, headless.Annotations = ports.optional().Value, readObjectAnnotations(in.field("annotations")).Value
}
