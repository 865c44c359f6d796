package convert

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
)

func TestWhatSetsShareMovesUp(t *testing.T) {
	shared := []string{"spec.replicas = 3", "spec.MAIN.env = [{name: ID, value: a}, {name: LOG, value: info}]",
		"spec.volumeClaimTemplates = [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1073741824}}}}]"}
	inputs, _ := converted(t, peers(t), clientService(t, "db-sql"), clientService(t, "legacy", "spec.type = NodePort", "spec.ports[0].nodePort = 30001"),
		statefulSet(t, "db-a", shared...),
		statefulSet(t, "db-b", append(shared, "spec.MAIN.env[0].value = b", "spec.replicas = null")...),
		statefulSet(t, "db", append(shared, `spec.MAIN.image = "db:2"`, "spec.MAIN.env[0].value = c", "spec.MAIN.args = [--seed]")...))
	treetest.Equal(t, `
network: db
replicas: 3
template:
  metadata: {labels: {app: db}}
  spec: {containers: [{name: db, image: "db:1", env: [{name: ID, value: c}, {name: LOG, value: info}]}]}
storage: {data: {size: "1073741824"}}
instances:
  main:
    statefulSetName: db
    image: "db:2"
    template: {metadata: {labels: {set: db}}, spec: {containers: [{name: db, args: [--seed]}]}}
  a: {template: {metadata: {labels: {set: db-a}}, spec: {containers: [{name: db, env: [{name: ID, value: a}]}]}}}
  b: {replicas: 1, template: {metadata: {labels: {set: db-b}}, spec: {containers: [{name: db, env: [{name: ID, value: b}]}]}}}
headlessService: {name: peers, ports: [{port: 5432}]}
services:
  sql: {spec: {selector: {app: db}, ports: [{port: 5432}]}}
  legacy: {name: legacy, spec: {type: NodePort, selector: {app: db}, ports: [{port: 5432, nodePort: 30001}]}}
`, inputs)
}

func TestTheNetworksTemplateHasWhatPulumisTypesRequire(t *testing.T) {
	hook := func(port string) string {
		return "spec.MAIN.lifecycle.preStop.httpGet = {path: /stop, port: " + port + "}"
	}
	inputs, _ := converted(t, statefulSet(t, "db-a", hook("1")), statefulSet(t, "db-b", hook("2")))
	treetest.Equal(t, `{name: db, image: "db:1"}`, treetest.At(t, inputs, "MAIN"))

	inputs, _ = converted(t, statefulSet(t, "db-a", "spec.POD.hostIPC = true"), statefulSet(t, "db-b", "spec.POD.hostIPC = true", "spec.MAIN.name = other"))
	treetest.Equal(t, "{hostIPC: true, containers: []}", treetest.At(t, inputs, "POD"))
}

func TestNames(t *testing.T) {
	for name, test := range map[string]struct {
		sets      []property.Value
		network   string
		instances []string
	}{
		"a lone set keeps its whole name": {[]property.Value{statefulSet(t, "shop-db")}, "shop-db", []string{"main"}},
		"a prefix ends at a hyphen":       {[]property.Value{statefulSet(t, "x-shard-1"), statefulSet(t, "x-shared")}, "x", []string{"shard-1", "shared"}},
		"with no prefix the app names it": {[]property.Value{statefulSet(t, "hot"), statefulSet(t, "cold")}, "db", []string{"cold", "hot"}},
		"two would have one short name":   {[]property.Value{statefulSet(t, "db"), statefulSet(t, "db-main")}, "db", []string{"main", "main-2"}},
		"a network label that is not the prefix": {[]property.Value{
			statefulSet(t, "node-x-a", "spec.template.metadata.labels = {role: node, network: x}"), statefulSet(t, "node-x-b", "spec.template.metadata.labels = {role: node, network: x}"),
		}, "x", []string{"a", "b"}},
		"labels that mean what ours do": {
			[]property.Value{statefulSet(t, "old", "spec.template.metadata.labels = {role: node, network: preview, instance: relay}")}, "preview", []string{"relay"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			inputs, _ := converted(t, test.sets...)
			assert.Equal(t, test.network, tree.Text(tree.Get(inputs, "network")))
			assert.Equal(t, test.instances, keysOf(tree.Get(inputs, "instances")))
		})
	}
}

func TestOnlyWhatTheServerWouldFillInIsDropped(t *testing.T) {
	const digest = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	for _, test := range []struct{ written, kept string }{
		{`image: "db:1", imagePullPolicy: IfNotPresent`, `image: "db:1"`},
		{`image: "db:1", imagePullPolicy: Always`, ""},
		{`image: "host:5000/db", imagePullPolicy: Always`, `image: "host:5000/db"`},
		{`image: "host:5000/db", imagePullPolicy: IfNotPresent`, ""},
		{`image: "db` + digest + `", imagePullPolicy: Always`, ""},
		{`image: "db:latest` + digest + `", imagePullPolicy: IfNotPresent`, ""},
		{`image: DB, imagePullPolicy: Always`, ""},
		{`image: db, stdin: false, args: [], resources: {limits: {}}, workingDir: null`, `image: db`},
		{`image: db, securityContext: {privileged: false, runAsUser: 0}, args: [""]`, ""},
		{`image: db, resources: {limits: {cpu: 0.5, memory: 1024Mi}}`, `image: db, resources: {limits: {cpu: 500m, memory: 1Gi}}`},
		{`image: db, livenessProbe: {httpGet: {port: 80, path: /, scheme: HTTP}, periodSeconds: 10, failureThreshold: 1}`,
			`image: db, livenessProbe: {httpGet: {port: 80}, failureThreshold: 1}`},
	} {
		inputs, _ := converted(t, statefulSet(t, "db", "spec.MAIN = {name: db, "+test.written+"}"))
		if test.kept == "" {
			test.kept = test.written
		}
		treetest.Equal(t, "{name: db, "+test.kept+"}", treetest.At(t, inputs, "MAIN"))
	}

	inputs, _ := converted(t, statefulSet(t, "db", "spec.POD.serviceAccount = old", "spec.POD.terminationGracePeriodSeconds = 0", "spec.POD.dnsPolicy = ClusterFirst"))
	treetest.Equal(t, "{serviceAccountName: old, terminationGracePeriodSeconds: 0}", without(treetest.At(t, inputs, "POD"), "containers"))
}

func TestATermBecomesASpreadInputOnlyWhereItMeansTheSame(t *testing.T) {
	const onHost, own = "topologyKey: kubernetes.io/hostname, ", "labelSelector: {matchLabels: {app: db}}"
	required := func(term string) string { return "{REQUIRED: [{" + term + "}]}" }
	for name, test := range map[string]struct {
		terms, input string
		beside       []property.Value
	}{
		"required":           {terms: required(onHost + own), input: "spreadHostsRequired"},
		"preferred":          {terms: "{PREFERRED: [{weight: 100, podAffinityTerm: {" + onHost + own + "}}]}", input: "spreadHosts"},
		"by an expression":   {terms: required(onHost + "namespaces: [ns], labelSelector: {matchExpressions: [{key: app, operator: In, values: [db]}]}"), input: "spreadHostsRequired"},
		"a lesser weight":    {terms: "{PREFERRED: [{weight: 50, podAffinityTerm: {" + onHost + own + "}}]}"},
		"by zone":            {terms: required("topologyKey: topology.kubernetes.io/zone, " + own)},
		"one set of the two": {terms: required(onHost + "labelSelector: {matchLabels: {app: db, set: db-b}}")},
		"another app too":    {terms: required(onHost + "labelSelector: {matchExpressions: [{key: app, operator: In, values: [db, cache]}]}")},
		"every pod":          {terms: required(onHost + "labelSelector: {}")},
		"every namespace":    {terms: required(onHost + "namespaceSelector: {}, " + own)},
		"a Deployment too":   {terms: required(onHost + own), beside: []property.Value{deployment(t, "{app: db}")}},
	} {
		t.Run(name, func(t *testing.T) {
			inputs, _ := converted(t, append(pair(t, "metadata.namespace = ns", "spec.POD.affinity.podAntiAffinity = "+test.terms), test.beside...)...)
			instance := without(tree.Get(inputs, "instances", "b"), "template")
			if terms := treetest.At(t, inputs, "instances.b.POD.affinity.podAntiAffinity"); test.input == "" {
				treetest.Equal(t, test.terms, terms)
				assert.Empty(t, keysOf(instance))
			} else {
				assert.True(t, terms.IsNull())
				treetest.Equal(t, "{"+test.input+": true}", instance)
			}
		})
	}

	inputs, _ := converted(t, statefulSet(t, "db-a", "spec.POD.affinity.podAntiAffinity = "+required(onHost+own)))
	assert.True(t, tree.Get(inputs, "spreadHostsRequired").IsNull(), "the term is looser than the selector, so it may be for a set that is not in the file")
}

func TestEachChangeIsNamed(t *testing.T) {
	with := func(more ...property.Value) []property.Value { return append(pair(t), more...) }
	const claim = "spec.volumeClaimTemplates = [{metadata: {name: data}, spec: {volumeName: pv, resources: {requests: {storage: 1Gi}}}}]"
	_, usual := converted(t, pair(t)...)
	for note, objects := range map[string][]property.Value{
		"db-b: podManagementPolicy OrderedReady":                      pair(t, "spec.podManagementPolicy = null"),
		"db-b: updateStrategy's partition 2":                          pair(t, "spec.updateStrategy.rollingUpdate.partition = 2"),
		"db-b: updateStrategy OnDelete":                               pair(t, "spec.updateStrategy.type = OnDelete"),
		"db-b: ordinals.start 1":                                      pair(t, "spec.ordinals.start = 1"),
		"db-b: persistentVolumeClaimRetentionPolicy":                  pair(t, "spec.persistentVolumeClaimRetentionPolicy.whenScaled = Delete"),
		"db-b: revisionHistoryLimit 0":                                pair(t, "spec.revisionHistoryLimit = 0"),
		"db-a: minReadySeconds 0 becomes rollout.minReadySeconds 9":   pair(t, "spec.minReadySeconds = 9"),
		"db-b: spec.novel: no input":                                  pair(t, "spec.novel = 1"),
		"db-b: spec.template.spec.novel: not known":                   pair(t, "spec.POD.novel = 1"),
		"db-b: spec.volumeClaimTemplates[data].spec.volumeName":       pair(t, claim),
		"db-b: the claim template data has no accessModes":            pair(t, claim),
		"db-b: the annotation scheduler.alpha.kubernetes.io/affinity": pair(t, "spec.template.metadata.annotations = {scheduler.alpha.kubernetes.io/affinity: x}"),
		"db-b: will lose its own labels tier":                         pair(t, "metadata.labels.tier = hot"),
		"db-b: will lose its own annotations owner":                   pair(t, "metadata.annotations.owner = me"),
		"db-b: metadata.finalizers":                                   pair(t, "metadata.finalizers = [a/b]"),
		"db-b: belongs to Cluster main":                               pair(t, "metadata.ownerReferences = [{kind: Cluster, name: main}]"),
		"db-b: serviceName solo becomes peers":                        pair(t, "spec.serviceName = solo"),
		"db-a: names no namespace":                                    pair(t, "metadata.namespace = ns"),
		"with helm.sh/chart, which are left out":                      pair(t, "metadata.labels = {helm.sh/chart: db}"),
		"db-b: the term on role=node selects other pods":              pair(t, "spec.POD.affinity.podAntiAffinity.REQUIRED = [{topologyKey: rack, labelSelector: {matchLabels: {role: node}}}]"),
		"peers: is the serviceName, but is not in the file":           {statefulSet(t, "db")},
		"peers: publishNotReadyAddresses":                             {statefulSet(t, "db"), peers(t, "spec.publishNotReadyAddresses = false")},
		"peers: spec.sessionAffinity":                                 {statefulSet(t, "db"), peers(t, "spec.sessionAffinity = ClientIP")},
		"peers: will select only this network's pods":                 {statefulSet(t, "db"), peers(t)},
		"peers: selected some of the nodes":                           {statefulSet(t, "db-a"), statefulSet(t, "db-b"), peers(t, "spec.selector.set = db-a")},
		"db: serviceName peers is not a headless Service":             {statefulSet(t, "db"), clientService(t, "peers")},
		"peers: as the headless Service, no longer selects":           with(deployment(t, "{app: db}")),
		"web: is left out, since it selects none":                     with(clientService(t, "web", "spec.selector.app = web")),
		"web: is left out, since it does not go by a selector":        with(clientService(t, "web", "spec.selector = null")),
		"web: is left out, since it also selects":                     with(clientService(t, "web"), deployment(t, "{app: db}")),
		"db: allows no eviction":                                      with(disruptionBudget(t, "db", "minAvailable: 51%")),
		"not converted: 1 Deployment":                                 with(deployment(t, "{app: proxy}")),
	} {
		_, notes := converted(t, objects...)
		assert.Contains(t, notes, note)
		assert.NotContains(t, usual, note)
	}
}

func TestAServiceKeepsItsOwnLabels(t *testing.T) {
	inputs, notes := converted(t, statefulSet(t, "db"), peers(t, "metadata.labels.tier = peers"), clientService(t, "db-sql", "metadata.labels.scrape = sql"))
	assert.NotContains(t, notes, "will lose")
	labels := map[string]property.Value{}
	for _, object := range rendered(t, inputs) {
		labels[tree.Text(tree.Get(object, "kind"))+" "+tree.Text(tree.Get(object, "metadata", "name"))] = without(tree.Get(object, "metadata", "labels"), "role", "network", "instance")
	}
	treetest.Equal(t, "{Service peers: {tier: peers}, Service db-sql: {scrape: sql}}", tree.Map(labels))
}

func TestAnAddressStaysOnlyIfAPersonChoseIt(t *testing.T) {
	address := []string{"spec.clusterIP = 10.0.0.9"}
	live := append([]string{"metadata.uid = u", "spec.clusterIPs = [10.0.0.9]", "spec.ipFamilies = [IPv4]"}, address...)
	applied := append([]string{`metadata.annotations = {kubectl.kubernetes.io/last-applied-configuration: '{"spec": {"clusterIP": "10.0.0.9"}}'}`}, live...)
	inputs, notes := converted(t, append(pair(t), clientService(t, "db-written", address...), clientService(t, "db-live", live...), clientService(t, "db-applied", applied...))...)
	const rest = "selector: {app: db}, ports: [{port: 5432}]"
	treetest.Equal(t, "{written: {spec: {clusterIP: 10.0.0.9, "+rest+"}}, applied: {spec: {clusterIP: 10.0.0.9, "+rest+"}}, live: {spec: {"+rest+"}}}", tree.Get(inputs, "services"))
	assert.Contains(t, notes, "Service db-live: clusterIP is left to the server")
}

func TestNoPodEndsUpUnderTwoBudgets(t *testing.T) {
	for _, test := range []struct{ name, bound, want string }{
		{"db", "maxUnavailable: 2", "{maxUnavailable: 2}"},
		{"db", "minAvailable: 40%", "{maxUnavailable: 3}"},
		{"db", "maxUnavailable: 0", "{disruptionBudget: false}"},
		{"other", "maxUnavailable: 2", "{disruptionBudget: false}"},
	} {
		inputs, notes := converted(t, append(pair(t, "spec.replicas = 5"), disruptionBudget(t, test.name, test.bound))...)
		treetest.Equal(t, test.want, without(inputs, "network", "template", "instances", "headlessService"))
		assert.Contains(t, notes, "PodDisruptionBudget "+test.name)
	}
}

func TestRefusalsNameTheObjectAndTheCause(t *testing.T) {
	for fault, objects := range map[string][]property.Value{
		"has no StatefulSet of the apps group, only 1 Service":      {peers(t)},
		"only 1 StatefulSet of apps.kruise.io/v1":                   {statefulSet(t, "db", "apiVersion = apps.kruise.io/v1")},
		"StatefulSet db-a: is in the file twice":                    pair(t, "metadata.name = db-a"),
		"StatefulSet d\uFFFDb: metadata.name":                       pair(t, `metadata.name = "d\nb"`),
		"StatefulSet on line 2: has no metadata.name":               pair(t, "metadata.name = null"),
		"StatefulSet b: is in the namespace two, but StatefulSet a": {statefulSet(t, "a", "metadata.namespace = one"), statefulSet(t, "b", "metadata.namespace = two")},
		"Service peers: is in the namespace two":                    {statefulSet(t, "a", "metadata.namespace = one"), peers(t, "metadata.namespace = two")},
		"are not those of one network":                              pair(t, "spec.template.metadata.labels = {nodenetwork/role: node, nodenetwork/network: db}"),
		"StatefulSet db-b: spec.replicas: must be a whole number":   pair(t, `spec.replicas = "3"`),
		"db-b: spec.template.spec.nodeSelector.disk: has no value":  pair(t, "spec.POD.nodeSelector = {disk: null}"),
		`limits.cpu: "1e-999999999" is not a Kubernetes quantity`:   pair(t, `spec.MAIN.resources.limits.cpu = "1e-999999999"`),
		"db-b: spec.template.spec.containers[0].image: is required": pair(t, "spec.MAIN.image = null"),
		"Service db-sql: spec.ports[0].port":                        append(pair(t), clientService(t, "db-sql", "spec.ports[0].port = 70000")),
	} {
		result, err := try(objects...)
		require.ErrorContains(t, err, fault)
		assert.Zero(t, result)
	}
}

func TestAVolumeThatAClaimReplacesNeedNotBeWhole(t *testing.T) {
	const volumes = `[{name: data, persistentVolumeClaim: {claimName: ""}}]`
	inputs, _ := converted(t, statefulSet(t, "db", "spec.POD.volumes = "+volumes,
		"spec.volumeClaimTemplates = [{metadata: {name: data}, spec: {resources: {requests: {storage: 1Gi}}}}]"))
	treetest.Equal(t, volumes, treetest.At(t, inputs, "POD.volumes"))
}
