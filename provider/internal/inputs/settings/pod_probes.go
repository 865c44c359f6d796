package settings

var probeKinds = []string{"readinessProbe", "livenessProbe", "startupProbe"}

func checkProbes(container input) {
	for _, kind := range probeKinds {
		probe := container.field(kind)
		if !probe.IsMap() {
			continue
		}
		timings := []string{"initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"}
		for _, name := range timings {
			probe.field(name).atLeast(0)
		}
		checkHandler(probe, append(timings, "terminationGracePeriodSeconds")...)
		if kind != "readinessProbe" {
			if threshold := probe.field("successThreshold"); threshold.IsNumber() && threshold.AsNumber() > 1 {
				threshold.fail("can be above 1 only on a readinessProbe: remove it")
			}
		} else if grace := probe.field("terminationGracePeriodSeconds"); grace.IsNumber() {
			grace.fail("is not allowed on a readinessProbe: remove it")
		}
		checkProbedPortExists(probe.field("httpGet", "port"), container)
		checkProbedPortExists(probe.field("tcpSocket", "port"), container)
	}
	checkHandler(container.field("lifecycle", "postStart"))
	checkHandler(container.field("lifecycle", "preStop"))
}

func checkHandler(handler input, others ...string) {
	handler.exactlyOne("handler, such as exec, httpGet or tcpSocket", others...)
	if exec := handler.field("exec"); exec.IsMap() {
		exec.field("command").required("give the command to run")
	}
	for _, kind := range []string{"httpGet", "tcpSocket", "grpc"} {
		if action := handler.field(kind); action.IsMap() {
			checkPortReference(action.field("port").required("give the port to call"))
		}
	}
	handler.field("httpGet", "scheme").optional().oneOf("HTTP", "HTTPS")
}

// checkProbedPortExists warns of a port name that the API server accepts, but the kubelet cannot resolve.
func checkProbedPortExists(port, container input) {
	if lacksNamedPort(container, port) {
		port.warn("%s is not the name of one of this container's ports, so the probe cannot run: name the port, or use its number", port)
	}
}
