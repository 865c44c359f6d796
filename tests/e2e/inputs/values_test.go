package inputs_test

import (
	"context"
	"encoding/base64"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestRotatingASecretThatTheTemplateNamesReplacesNoStatefulSet(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := func(password string, transform bool) pulumi.RunFunc {
		return func(ctx *pulumi.Context) error {
			if transform {
				err := ctx.RegisterResourceTransform(func(_ context.Context, args *pulumi.ResourceTransformArgs) *pulumi.ResourceTransformResult {
					return &pulumi.ResourceTransformResult{Props: args.Props, Opts: args.Opts}
				})
				if err != nil {
					return err
				}
			}
			secret, err := corev1.NewSecret(ctx, "login", &corev1.SecretArgs{
				Metadata:   metav1.ObjectMetaArgs{Name: pulumi.String("login")},
				StringData: pulumi.StringMap{"password": pulumi.String(password)},
			})
			if err != nil {
				return err
			}
			inputs := stack.WithContainer(map[string]any{"envFrom": []any{map[string]any{"secretRef": map[string]any{"name": secret.Metadata.Name()}}}})
			return stack.Net(inputs.With(`storage: {data: {size: 1Gi}}`))(ctx)
		}
	}
	s.Up(program("first", false))
	uids, watch := c.UIDs(), c.Watch(nodes)
	assert.Contains(t, s.Up(program("second", false)), "replaced")

	s.ExpectNoChanges(program("second", true))
	s.Up(program("second", true))
	s.Up(program("third", true))
	assert.Equal(t, uids, c.UIDs())
	assert.Empty(t, watch.Restarts())
}

func TestSecretsStayOutOfTheStateAndTheOutput(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	const token, key = "token-8c1f7e", "key-51d0aa"
	inputs := func(version string) stack.Inputs {
		return stack.WithContainer(map[string]any{
			"env":          []any{map[string]any{"name": "TOKEN", "value": pulumi.ToSecret(token + version)}},
			"volumeMounts": []any{map[string]any{"name": "keys", "mountPath": "/keys"}},
		}).With(`{image: "node:%s", files: {keys: {secret: true}}}`, version).Set("files.keys.data.key", pulumi.ToSecret(key+version))
	}
	output := s.Up(stack.Net(inputs("1")), "--diff")
	s.Refresh()
	s.ExpectNoChanges(stack.Net(inputs("1")))
	preview := s.Preview(stack.Net(inputs("2")), "--diff")
	assert.Contains(t, preview, `spec.containers[0].image is now "node:2" in net-a, net-b, net-c`)
	assert.Regexp(t, `secretName: "net-keys-\w+" => "net-keys-\w+"`, preview)
	output += preview + s.Up(stack.Net(inputs("2")), "--diff")
	assert.Equal(t, token+"2", c.Pod("net-a-0").Spec.Containers[0].Env[0].Value)

	// The API server quotes a value that it rejects.
	rejected := inputs("2").Set("template.spec.hostAliases", []any{map[string]any{"ip": pulumi.ToSecret(token), "hostnames": []any{"peer"}}})
	output += s.UpFails(stack.Net(rejected)) + s.Export()
	for _, secret := range []string{token, key, base64.StdEncoding.EncodeToString([]byte(key + "2"))} {
		assert.NotContains(t, output, secret)
	}
}

func TestAPreviewWithUnknownsShowsEveryChildAndReplacesNone(t *testing.T) {
	_, s := stack.OnSharedCluster(t)
	inputs := stack.WithStorage().With(`{spreadHosts: true, services: {rpc: {spec: {ports: [{port: 80}]}}}}`)
	unknown := pulumi.UnsafeUnknownOutput(nil)
	preview := s.Preview(stack.Net(inputs.Set("instances.b.image", unknown)))
	for _, child := range []string{"StatefulSet net-a", "StatefulSet net-b", "StatefulSet net-c", "Service net-nodes", "Service net-rpc", "PodDisruptionBudget net"} {
		assert.Contains(t, preview, child+" create")
	}

	s.Up(stack.Net(inputs))
	preview = s.Preview(stack.Net(inputs.Set("instances.b.image", unknown)))
	stack.AssertSays(t, preview, `1 node may restart.*net-b-0`)
	assert.Contains(t, preview, "StatefulSet net-b update")
	assert.NotContains(t, preview, "StatefulSet net-a")
	assert.NotRegexp(t, "replace|delete", preview)

	preview = s.Preview(stack.Net(inputs.Set("namespace", unknown).Set("storage.data.size", unknown).Set("template.spec", unknown)))
	assert.NotRegexp(t, "StatefulSet.*(replace|delete)", preview)
}

func TestEveryFieldOfTheTemplateReachesTheLiveObject(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.ThreeNodes().With(`template: {spec: {enableServiceLinks: false, terminationGracePeriodSeconds: 0,
  securityContext: {runAsUser: 0}, volumes: [{name: z, emptyDir: {}}, {name: a, emptyDir: {}}], tolerations: [{operator: Exists}],
  initContainers: [{name: z, image: "z:1", args: ["", "0123", "on"]}, {name: a, image: "a:1", restartPolicy: Always}]}}`)
	s.Up(stack.Net(inputs))
	spec := c.StatefulSet("net-a").Spec.Template.Spec
	assert.Equal(t, new(false), spec.EnableServiceLinks)
	assert.Equal(t, new(int64(0)), spec.TerminationGracePeriodSeconds)
	assert.Equal(t, new(int64(0)), spec.SecurityContext.RunAsUser)
	assert.Equal(t, []string{"z", "a"}, []string{spec.Volumes[0].Name, spec.Volumes[1].Name})
	assert.Equal(t, []string{"", "0123", "on"}, spec.InitContainers[0].Args)
	assert.NotNil(t, spec.InitContainers[1].RestartPolicy)
	assert.Nil(t, spec.Affinity)
	s.Refresh()
	s.ExpectNoChanges(stack.Net(inputs))
}
