package cluster

import (
	"crypto/rand"
	"fmt"
	"net"

	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	certificateFile = "server.crt"
	keyFile         = "server.key"
	tokenFile       = "tokens.csv"

	// harnessUser is the control plane and the test itself, as opposed to the programs under test.
	harnessUser = "harness"
	adminUser   = "admin"
)

var apiServerClusterIP = net.IPv4(10, 96, 0, 1)

type credentials struct {
	certificate       []byte
	harnessKubeconfig string
	adminToken        string
}

func (c *Cluster) issueCredentials() {
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", []net.IP{apiServerInGuest.Addr().AsSlice(), apiServerClusterIP}, nil)
	require.NoError(c.t, err)
	c.write(certificateFile, certificate)
	c.write(keyFile, key)
	c.credentials.certificate = certificate

	harnessToken, adminToken := rand.Text(), rand.Text()
	const line = "%s,%s,,system:masters\n"
	c.write(tokenFile, fmt.Appendf(nil, line+line, harnessToken, harnessUser, adminToken, adminUser))
	c.credentials.harnessKubeconfig = c.write(harnessUser+".kubeconfig", c.kubeconfig(loopbackURL("https", c.port), harnessUser, harnessToken))
	c.credentials.adminToken = adminToken

	c.Config = &rest.Config{
		Host:            loopbackURL("https", c.port),
		BearerToken:     harnessToken,
		TLSClientConfig: rest.TLSClientConfig{CAData: certificate},
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		WarningHandler:  rest.NoWarnings{},
		QPS:             -1,
	}
	c.Client, err = kubernetes.NewForConfig(c.Config)
	require.NoError(c.t, err)
}

// Account creates an account that has only the given rules, in every namespace, and returns the path of
// its kubeconfig.
func (c *Cluster) Account(name string, rules ...rbacv1.PolicyRule) string {
	c.t.Helper()
	ctx, create := c.t.Context(), metav1.CreateOptions{}
	name = c.unique(name)
	meta := metav1.ObjectMeta{Name: name}
	accounts := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault)

	c.must(accounts.Create(ctx, &corev1.ServiceAccount{ObjectMeta: meta}, create))
	c.must(c.Client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, create))
	c.must(c.Client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: meta,
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: metav1.NamespaceDefault, Name: name}},
	}, create))
	for _, rule := range rules {
		c.Await("the rights of "+name, func() bool { return c.allows("system:serviceaccount:default:"+name, rule) })
	}

	token, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{}, create)
	require.NoError(c.t, err)
	return c.writeKubeconfig(name, token.Status.Token)
}

func (c *Cluster) allows(user string, rule rbacv1.PolicyRule) bool {
	review, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(c.t.Context(), &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
			Group: rule.APIGroups[0], Resource: rule.Resources[0], Verb: rule.Verbs[0],
		}},
	}, metav1.CreateOptions{})
	require.NoError(c.t, err)
	return review.Status.Allowed
}

func (c *Cluster) writeKubeconfig(user, token string) string {
	return c.write(user+".kubeconfig", c.kubeconfig(c.frontURL, user, token))
}

// contextOf has the port in it, so that the kubeconfigs of two clusters can be merged.
func (c *Cluster) contextOf(user string) string { return fmt.Sprintf("%s-%d", user, c.port) }

func (c *Cluster) kubeconfig(server, user, token string) []byte {
	name := c.contextOf(user)
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: server, CertificateAuthorityData: c.credentials.certificate},
		},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: c.Namespace}},
		CurrentContext: name,
	})
	require.NoError(c.t, err)
	return content
}
