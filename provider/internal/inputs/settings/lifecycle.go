package settings

import (
	"errors"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
)

var (
	lifecycleInputs = []string{"isHealthy", "isLeader", "handOver", "canStop", "beforeRemove", "afterRemove"}
	stepInputs      = []string{"exec", "httpGet", "container", "match", "timeoutSeconds"}
)

// maxStepBytes leaves most of a StatefulSet's 256 KiB of annotations to the program.
const maxStepBytes = 16 << 10

// readLifecycle returns the steps as written in one place, by name.
func readLifecycle(in input) map[string]input {
	steps := map[string]input{}
	for name, step := range in.object(lifecycleInputs).fields() {
		if !slices.Contains(lifecycleInputs, name) {
			continue
		}
		if step = step.object(stepInputs); step.IsMap() {
			steps[name] = readStep(step)
		}
	}
	return steps
}

func readStep(in input) input {
	exec, get := as[corev1.ExecAction](in.field("exec")), as[corev1.HTTPGetAction](in.field("httpGet"))
	match, timeout := as[string](in.field("match")), as[int32](in.field("timeoutSeconds"))
	in = in.with(rebuild(in, tree.Fields{
		"exec": exec.Value, "httpGet": get.Value, "match": match.Value, "timeoutSeconds": timeout.Value, "container": as[string](in.field("container")).Value,
	}))
	in.exactlyOne("handler: exec or httpGet", "container", "match", "timeoutSeconds")
	timeout.atLeast(1)
	if exec.IsMap() {
		exec.field("command").required("give the command to run")
	}
	if get.IsMap() {
		checkPortReference(get.field("port").required("give the port to call"))
		get.field("scheme").optional().oneOf("HTTP", "HTTPS")
		if host := get.field("host"); host.filled() {
			host.fail("cannot be set, because the request goes through the API server to the node itself: remove it, or use a Host header")
		}
	}
	texts := append(exec.field("command").items(), get.field("path"), match)
	for _, header := range get.field("httpHeaders").items() {
		texts = append(texts, header.field("value"))
	}
	for _, text := range texts {
		if unknown := lifecycle.UnknownVariable(text.text()); unknown != "" {
			text.fail("has %s, which is not a variable: use %s", text.with(property.WithGoValue(text.Value, unknown)), strings.Join(lifecycle.Variables, ", "))
		}
	}
	checkMatch(match)
	if size := sizeOf(in.Value).text; size > maxStepBytes {
		in.fail("comes to %d bytes, and the limit is %d KiB: put the script in files", size, maxStepBytes>>10)
	}
	return in
}

func checkMatch(match input) {
	sample := lifecycle.Party{Name: "a", Address: "a"}
	var fault *syntax.Error
	if _, err := regexp.Compile(lifecycle.Step{Match: match.text()}.For(sample, sample).Match); errors.As(err, &fault) {
		match.fail("%s is not a regular expression: %s. The syntax is RE2's", match, fault.Code)
	}
}

// mergeLifecycle lets an instance's step replace the network's, and checks each against the instance's template.
func mergeLifecycle(shared, own map[string]input, template input, network Network) property.Value {
	if len(shared)+len(own) == 0 {
		return property.Value{}
	}
	steps, fields := maps.Clone(shared), tree.Fields{}
	maps.Copy(steps, own)
	for _, name := range lifecycleInputs {
		step, set := steps[name]
		if !set {
			continue
		}
		step.scope = &scope{report: step.report, instance: template.instance}
		checkStepTarget(step, template.field("spec"))
		switch _, asks := steps["isLeader"]; {
		case !network.Guarded():
			step.fail(needsGuarded)
		case name == "handOver" && !asks:
			step.fail("needs isLeader, which tells who hands over and when that has happened: add it")
		}
		fields[name] = step.Value
	}
	return tree.Map(fields)
}

func checkStepTarget(step, pod input) {
	wanted, containers := step.field("container").optional(), pod.field("containers").items()
	if len(containers) == 0 || wanted.IsComputed() {
		return
	}
	target := containers[0]
	if wanted.IsString() {
		// Only a sidecar among the init containers is still running.
		sidecars := slices.DeleteFunc(pod.field("initContainers").items(), func(container input) bool { return container.field("restartPolicy").empty() })
		containers = append(containers, sidecars...)
		var names []string
		for _, container := range containers {
			names = append(names, container.field("name").text())
		}
		at := slices.Index(names, wanted.text())
		if at < 0 {
			if !slices.Contains(names, "") && !pod.field("initContainers").IsComputed() {
				wanted.fail("%s is not one of the template's containers (%s)%s", wanted, some(names), wanted.suggestion(names))
			}
			return
		}
		target = containers[at]
	}
	if port := step.field("httpGet", "port"); lacksNamedPort(target, port) {
		port.fail("%s is not the name of one of the container's ports: name the port, or use its number", port)
	}
}
