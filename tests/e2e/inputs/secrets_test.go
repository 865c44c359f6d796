package inputs_test

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const mark = "marked"

var leak = regexp.MustCompile(`.{0,80}(` + mark + "-|" + base64.StdEncoding.EncodeToString([]byte(mark)) + `).{0,40}`)

func marked(text string) pulumi.Output { return pulumi.ToSecret(mark + "-" + text) }

func markedTemplate(edition string) map[string]any {
	container := map[string]any{
		"name": "node", "image": marked("image:" + edition), "command": []any{marked("command")}, "args": []any{marked("<arg> & \"more\"\n")},
		"env":            []any{map[string]any{"name": "TOKEN", "value": marked("env" + edition)}},
		"readinessProbe": map[string]any{"httpGet": map[string]any{"port": 1, "httpHeaders": []any{map[string]any{"name": "Key", "value": marked("header")}}}},
	}
	return map[string]any{
		"metadata": map[string]any{"labels": map[string]any{"a": marked("pod-label")}, "annotations": map[string]any{"a": marked("pod-annotation")}},
		"spec":     map[string]any{"serviceAccountName": marked("account"), "containers": []any{container}},
	}
}

// markedEverywhere has a secret in each input that takes free text. The namespace is left out: Pulumi puts it in every ID.
func markedEverywhere(edition string) stack.Inputs {
	template := markedTemplate(edition)
	template["spec"].(map[string]any)["containers"].([]any)[0].(map[string]any)["volumeMounts"] = []any{
		map[string]any{"name": "data", "mountPath": "/data"}, map[string]any{"name": "config", "mountPath": "/config"}, map[string]any{"name": "keys", "mountPath": "/keys"},
	}
	return stack.ThreeNodes().With(`{storage: {data: {size: 1Gi}}, files: {keys: {secret: true}}, rollout: {timeoutSeconds: 4}}`).
		Set("template", template).
		Set("instances.b.image", marked("own-image:"+edition)).
		Set("instances.c.storage.data.dataSource", map[string]any{"kind": "VolumeSnapshot", "apiGroup": "snapshot.storage.k8s.io", "name": marked("snapshot")}).
		Set("storage.data.storageClassName", marked("class")).
		Set("files.config.data.a", "plain").
		Set("files.keys.data.a", marked("key"+edition)).
		Set("labels.a", marked("label"+edition)).
		Set("annotations.a", marked("annotation")).
		Set("services.rpc", map[string]any{
			"annotations": map[string]any{"b": marked("service-annotation")},
			"spec":        map[string]any{"ports": []any{map[string]any{"port": 80, "appProtocol": marked("protocol")}}},
		})
}

func TestNoMessageAndNoStateShowsASecretOfAnyInput(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	c.AddStorageClass(cluster.StorageClass{Name: mark + "-class"})
	c.AddSnapshot(mark+"-snapshot", cluster.ReadySnapshot)
	c.Kubectl("create", "serviceaccount", mark+"-account")
	var denied atomic.Value
	denied.Store("")
	c.Admit(func(resource string, object []byte) (string, string) {
		if resource == denied.Load() {
			return "", "no to " + string(object)
		}
		return "", ""
	})
	// tells requires that a message was provoked, and has had something to mask.
	tells := func(output, pattern string) {
		t.Helper()
		assert.Regexp(t, pattern, output)
		assert.Empty(t, leak.FindAllString(output+s.Export(), 3), "after %s", pattern)
	}
	deny := func(program pulumi.RunFunc, resources ...string) {
		for _, resource := range resources {
			denied.Store(resource)
			tells(s.PreviewFails(program, "--diff")+s.UpFails(program), `no to .*\[secret\]`)
		}
		denied.Store("")
	}
	first, web := markedEverywhere("1"), stack.Deployment("web", stack.Inputs{"template": markedTemplate("1")})

	deny(stack.Net(first), "pods", "persistentvolumeclaims", "statefulsets", "services", "configmaps", "secrets", "poddisruptionbudgets")
	deny(web, "deployments")
	tells(s.Up(stack.All(stack.Net(first), web), "--diff")+s.Refresh(), `waited for 3 nodes`)
	both := func(inputs stack.Inputs) pulumi.RunFunc { return stack.All(stack.Net(inputs), web) }
	deny(both(markedEverywhere("2")), "statefulsets", "services")

	tells(s.UpFails(both(first.Set("services.rpc.spec.externalIPs", []any{marked("address")}))), `Invalid value: "\[secret\]"`)
	tells(s.UpFails(both(first.Set("storage.data.storageClassName", marked("other")))), `changes the class from "\[secret\]" to "\[secret\]"`)
	tells(s.PreviewFails(both(first.Set("instances.d.storage.data.storageClassName", marked("typo")))), `no storage class "\[secret\]"`)
	tells(s.Preview(both(first.Set("template.spec.serviceAccountName", marked("nobody")))), `would reject.*\[secret\]`)
	tells(s.UpFails(both(first.Set("template.spec.nodeSelector", map[string]any{"pool": marked("pool")}))), `with no host`)

	t.Log("the kubelet's words, also once the program no longer has the secret")
	output := s.UpFails(both(first.Set("instances.a.image", pulumi.ToSecret(cluster.InvalidImage))))
	tells(output, `InvalidImageName.*\[secret\]`)
	output += s.Preview(both(first)) + s.Up(both(first))
	tells(output, `Not every node is up.*\[secret\]`)
	assert.NotContains(t, output+s.Export(), cluster.InvalidImage)

	t.Log("nor in removals, nor in the state that any update has left")
	tells(s.Up(stack.Net(stack.WithStorage().With(`instances: {b: null, c: null}`).Set("storage.data.storageClassName", marked("class"))), "--diff"), `removed 2 nodes`)
	tells(s.Destroy(), `left behind`)
	assert.Empty(t, leak.FindAllString(s.EveryState(), 3))
}

// withSecretStorage gives an instance a secret in each text of its claim template that can hold one.
func withSecretStorage(inputs stack.Inputs, instance, volume string) stack.Inputs {
	return inputs.Set("instances."+instance+".storage."+volume, map[string]any{
		"size": "1Gi", "annotations": map[string]any{"key": marked(volume + "-key")}, "labels": map[string]any{"owner": marked(volume + "-owner")},
	})
}

func TestASecretStaysOneAfterTheProgramHasDroppedIt(t *testing.T) {
	plain := stack.WithStorage().With(`instances: {b: null, c: null}`)
	withB := withSecretStorage(plain, "b", "data").Set("instances.b.image", marked("image")).Set("instances.b.template.metadata.annotations.a", marked("pod"))
	failing := fmt.Sprintf(`instances: {z: {image: %q}}`, cluster.InvalidImage)
	paused := `rollout: {paused: true}`
	labelled := plain.Set("labels.a", marked("label")).Set("annotations.a", marked("annotation")).
		Set("services.rpc", map[string]any{"perNode": true, "annotations": map[string]any{"b": marked("service")}, "spec": map[string]any{"ports": []any{map[string]any{"port": 80}}}})

	for name, programs := range map[string][]stack.Inputs{
		"a removed instance": {withB, plain.With("%s", paused), plain, plain},
		"a failed removal":   {withB, plain.With("%s", failing), plain},
		"a removed volume":   {withSecretStorage(plain, "a", "logs"), plain, plain.With(`labels: {team: chain}`)},
		"a reverted volume":  {plain, withSecretStorage(plain, "a", "logs").With("%s", failing), plain, plain.With(`labels: {team: chain}`)},
		"reverted details":   {plain, withSecretStorage(plain, "a", "data"), plain, plain.With(`labels: {team: chain}`)},
		"removed metadata":   {labelled.With(`instances: {b: {}}`), plain.With("%s", paused), plain},
	} {
		t.Run(name, func(t *testing.T) {
			_, s := stack.OnSharedCluster(t)
			for i, inputs := range programs {
				update := s.StartUp(stack.Net(inputs), "--diff")
				var output string
				if inputs["instances"].(map[string]any)["z"] != nil {
					output = update.Fails()
				} else {
					output = update.Succeeds()
				}
				assert.Empty(t, leak.FindAllString(output+s.Export(), 3), "after update %d", i+1)
			}
			// The states of the stack's history count too.
			assert.Empty(t, leak.FindAllString(s.Refresh("--diff")+s.EveryState(), 3))
		})
	}
}

// Pulumi stores that body only if a killed update has left the object out of the state. A transform sees it every time.
func TestARemovedInstanceThatIsKeptIsRegisteredAsSecret(t *testing.T) {
	_, s := stack.OnSharedCluster(t)
	plain := stack.ThreeNodes().With(`instances: {b: null, c: null}`)
	s.Up(stack.Net(plain.Set("instances.b.image", marked("image"))))

	var secret atomic.Int32
	s.Up(stack.Net(plain, pulumi.RetainOnDelete(true), stack.EachStatefulSet(func(spec pulumi.Map, _ *pulumi.ResourceOptions) {
		pod := spec["template"].(pulumi.Map)["spec"].(pulumi.Map)
		if image, ok := pod["containers"].(pulumi.Array)[0].(pulumi.Map)["image"].(pulumi.Output); ok && pulumi.IsSecret(image) {
			secret.Add(1)
		}
	})))
	assert.EqualValues(t, 1, secret.Load())
}
