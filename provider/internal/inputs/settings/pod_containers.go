package settings

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

func checkContainers(spec input, volumes volumeSet) {
	containers := spec.field("containers").required("list at least one container")
	names, hostPorts := map[string]bool{}, map[string]bool{}
	for _, kind := range containerKinds {
		for _, container := range spec.field(kind).items() {
			name := container.field("name").required("give each container a name, also to merge one over the network's")
			name.valid("container name", dnsLabel)
			name.unique(names, "give each container its own name")
			if kind == "initContainers" {
				// Init containers run one at a time, so each may use a host port again.
				hostPorts = map[string]bool{}
				checkInitContainer(container)
			}
			checkImage(container)
			checkEnv(container)
			checkContainerPorts(container, kind == "containers" && spec.field("hostNetwork").isTrue(), hostPorts)
			checkMounts(container, volumes)
			checkResources(container.field("resources"))
			checkProbes(container)
			checkPrivileges(container.field("securityContext"), spec.field("securityContext"))
			container.field("terminationMessagePolicy").optional().oneOf("File", "FallbackToLogsOnError")
		}
	}

	probed := func(container input) bool { return !container.field("readinessProbe").IsNull() }
	if containers.filled() && !slices.ContainsFunc(append(containers.items(), spec.field("initContainers").items()...), probed) {
		containers.warn("no container has a readinessProbe, so a pod counts as Ready as soon as it starts, " +
			"and a rollout's wait checks almost nothing: add one")
	}
}

func checkImage(container input) {
	advice := "name the container's image"
	if container.field("image").IsNull() && strings.HasPrefix(container.where(), "instances") {
		advice += ", or if this is meant to change one of the network's containers, use that container's name"
	}
	image := container.field("image").required(advice)
	if strings.ContainsAny(image.text(), " \t\r\n") {
		image.fail("%s contains white space, so it can never be pulled: remove it", image)
	}
	container.field("imagePullPolicy").optional().oneOf("Always", "IfNotPresent", "Never")
}

func checkInitContainer(container input) {
	if policy := container.field("restartPolicy"); policy.text() == "Always" || policy.IsComputed() {
		return
	}
	for _, name := range append([]string{"lifecycle"}, probeKinds...) {
		if field := container.field(name); field.IsMap() {
			field.fail("is not allowed on an init container: remove it, or make this a sidecar with restartPolicy Always")
		}
	}
}

func checkEnv(container input) {
	seen := map[string]bool{}
	for _, variable := range container.field("env").items() {
		name := variable.field("name").required("name the variable")
		name.valid("variable name", validation.IsRelaxedEnvVarName)
		name.unique(seen, "remove one, since server-side apply takes each variable once")
		if from := variable.field("valueFrom"); from.IsMap() {
			if variable.field("value").filled() {
				variable.fail("has both value and valueFrom: keep one")
			}
			checkEnvSource(from)
		}
	}
	for _, source := range container.field("envFrom").items() {
		source.exactlyOne("source, such as configMapRef or secretRef", "prefix")
		for _, kind := range []string{"configMapRef", "secretRef"} {
			if reference := source.field(kind); reference.IsMap() {
				reference.field("name").required("name the object").valid("name", validation.IsDNS1123Subdomain)
			}
		}
	}
}

var downwardFields = []string{
	"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
	"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
}

func checkEnvSource(from input) {
	from.exactlyOne("source, such as fieldRef or secretKeyRef")
	for _, kind := range []string{"configMapKeyRef", "secretKeyRef"} {
		if reference := from.field(kind); reference.IsMap() {
			reference.field("name").required("name the object").valid("name", validation.IsDNS1123Subdomain)
			reference.field("key").required("name the entry to read").valid("key", validation.IsConfigMapKey)
		}
	}
	if reference := from.field("fieldRef"); reference.IsMap() {
		path := reference.field("fieldPath").required("name a field of the pod, such as metadata.name")
		owner, _, subscripted := strings.Cut(path.text(), "['")
		entry := subscripted && strings.HasSuffix(path.text(), "']") && (owner == "metadata.labels" || owner == "metadata.annotations")
		// spec.host is the old name of spec.nodeName, and still accepted.
		if !entry && path.text() != "spec.host" {
			path.oneOf(append(slices.Clone(downwardFields), "metadata.labels['KEY']", "metadata.annotations['KEY']")...)
		}
	}
}

// exactlyOne refuses a map that has no field, or several, apart from the others named.
// It counts fields that we do not know, so that a newer kind of source or handler passes.
func (in input) exactlyOne(what string, others ...string) {
	if !in.IsMap() {
		return
	}
	var set []string
	open := false
	for name, field := range in.fields() {
		if !slices.Contains(others, name) {
			open = open || field.IsComputed()
			if field.IsMap() {
				set = append(set, name)
			}
		}
	}
	switch {
	case len(set) > 1:
		in.fail("has %s: keep one", strings.Join(set, " and "))
	case len(set) == 0 && !open:
		in.fail("needs a %s", what)
	}
}

func checkPrivileges(security, podSecurity input) {
	checkSecurityContext(security)
	if escalation := security.field("allowPrivilegeEscalation"); escalation.IsBool() && !escalation.AsBool() &&
		security.field("privileged").isTrue() {
		escalation.fail("cannot be off in a privileged container: remove it, or privileged")
	}
	effective := func(name string) input {
		if own := security.field(name); !own.IsNull() {
			return own
		}
		return podSecurity.field(name)
	}
	if user := effective("runAsUser"); user.IsNumber() && user.AsNumber() == 0 && effective("runAsNonRoot").isTrue() {
		user.fail("is root, which runAsNonRoot forbids, so the container would never start: change one of them")
	}
}

func checkResources(resources input) {
	for _, kind := range []string{"requests", "limits"} {
		for name, amount := range resources.field(kind).entries() {
			if !strings.Contains(name.text(), "/") && !strings.HasPrefix(name.text(), "hugepages-") {
				name.oneOf("cpu", "memory", "ephemeral-storage")
			}
			name.valid("resource name", validation.IsQualifiedName)
			if quantity, ok := amount.quantity(); ok && quantity.Sign() < 0 {
				amount.fail("%s is negative: use 0 or more", amount)
			}
		}
	}
	for name, request := range resources.field("requests").entries() {
		limit := resources.field("limits", name.text())
		asked, ok := request.quantity()
		allowed, limited := limit.quantity()
		switch {
		case !ok || limit.IsComputed():
		case limited && asked.Cmp(allowed) > 0:
			request.fail("%s is above its limit, %s: lower the request, or raise the limit", request, limit)
		case isExtended(name.text()) && (!limited || asked.Cmp(allowed) != 0):
			request.fail("needs an equal limit, because this resource cannot be overcommitted: set both to one amount")
		}
	}
}

func isExtended(resource string) bool {
	return strings.HasPrefix(resource, "hugepages-") || strings.Contains(resource, "/") && !strings.Contains(resource, "kubernetes.io/")
}
