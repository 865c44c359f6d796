package cluster

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Intercept returns the path of an administrator's kubeconfig whose requests pass through a function. That calls
// forward to let one go on.
func (c *Cluster) Intercept(intercept func(reply http.ResponseWriter, request *http.Request, forward http.Handler)) string {
	c.t.Helper()
	forward := c.forwarder()
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		request.Header.Set("Authorization", "Bearer "+c.credentials.adminToken)
		intercept(reply, request, forward)
	}))
	c.t.Cleanup(func() { proxy.CloseClientConnections(); proxy.Close() })
	return c.write("intercepted.kubeconfig", fmt.Appendf(nil,
		`{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a, namespace: %s}}], clusters: [{name: a, cluster: {server: %q}}]}`, c.Namespace, proxy.URL))
}

// Admit installs a webhook for every write in Namespace, and returns once it is in force. The function
// returns a JSON patch, or else the words of a denial, or neither.
func (c *Cluster) Admit(admit func(resource string, object []byte) (patch, denial string)) {
	c.t.Helper()
	c.AdmitRequests(func(request *admissionv1.AdmissionRequest) (patch, denial string) {
		return admit(request.Resource.Resource, request.Object.Raw)
	})
}

// AdmitRequests is Admit for a function that also goes by who asks.
func (c *Cluster) AdmitRequests(admit func(*admissionv1.AdmissionRequest) (patch, denial string)) {
	c.t.Helper()
	var called atomic.Bool
	hook := httptest.NewTLSServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(request.Body).Decode(&review) != nil {
			return
		}
		called.Store(true)
		patch, denial := admit(review.Request)
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: denial == "", Result: &metav1.Status{Message: denial}}
		if patch != "" && (review.Request.Operation == admissionv1.Create) {
			review.Response.Patch, review.Response.PatchType = []byte(patch), new(admissionv1.PatchTypeJSONPatch)
		}
		_ = json.NewEncoder(reply).Encode(review) // The API server tells of a broken answer.
	}))
	c.t.Cleanup(hook.Close)
	c.must(c.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(c.t.Context(), &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: c.unique("test")},
		Webhooks: []registration.MutatingWebhook{{
			Name: "admission.cluster.test", SideEffects: new(registration.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig:      registration.WebhookClientConfig{URL: &hook.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw})},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: c.Namespace}},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create, registration.Update},
				Rule:       registration.Rule{APIGroups: []string{"", "apps", "policy"}, APIVersions: []string{"v1"}, Resources: []string{"*"}, Scope: new(registration.NamespacedScope)},
			}},
		}},
	}, metav1.CreateOptions{}))
	c.Await("the webhook to be called", func() bool {
		probe := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
		_, _ = c.Client.CoreV1().ServiceAccounts(c.Namespace).Create(c.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return called.Load()
	})
}
