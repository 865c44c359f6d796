package cluster

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// serve returns a client of a loopback server that plays the API server.
func serve(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	client, err := Connection{Kubeconfig: fmt.Sprintf(`{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": %q}}]}`, server.URL)}.Connect()
	require.NoError(t, err)
	return client
}

func writePage(w http.ResponseWriter, pod, next string) {
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "PodList", "metadata": {"resourceVersion": "7", "continue": %q}, "items": [{"metadata": {"name": %q}}]}`, next, pod)
}

func TestAListIsPagedAndNeverServedFromAStaleCache(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NotEmpty(t, r.URL.Query().Get("limit"))
		assert.Empty(t, r.URL.Query().Get("resourceVersion"))
		if r.URL.Query().Get("continue") == "" {
			writePage(w, "first", "more")
		} else {
			writePage(w, "second", "")
		}
	})
	pods, err := client.Pods(t.Context(), "ns", "net")
	require.NoError(t, err)
	assert.Equal(t, []string{"first", "second"}, slices.Sorted(maps.Keys(pods)))
}

func TestAnExpiredWatchLeavesTheCopySuspectUntilItIsListedAgain(t *testing.T) {
	var lists atomic.Int32
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Query().Get("watch") == "":
			writePage(w, fmt.Sprint("list-", lists.Add(1)), "")
		case lists.Load() == 1:
			assert.Equal(t, "7", r.URL.Query().Get("resourceVersion"))
			fmt.Fprint(w, `{"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "reason": "Expired", "code": 410}}`)
		default:
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	pods := client.podMirror("ns", client.ofNetwork("net"))
	require.NoError(t, pods.list(t.Context()))
	states := make(chan error, 3)
	require.NoError(t, pods.follow(t.Context(), func() { states <- pods.err() }))
	assert.True(t, apierrors.IsResourceExpired(<-states))
	assert.NoError(t, <-states)
	assert.Equal(t, []string{"list-2"}, slices.Collect(maps.Keys(pods.byName())))
}

func TestARefusedEvictionIsNotRetriedBehindTheRolloutsBack(t *testing.T) {
	var requests atomic.Int32
	client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	pod := &corev1.Pod{}
	pod.Namespace, pod.Name = "ns", "net-a-0"
	assert.True(t, apierrors.IsTooManyRequests(client.Evict(t.Context(), pod, true)))
	assert.EqualValues(t, 1, requests.Load())
}

func TestABrokenKubeconfigIsNotQuoted(t *testing.T) {
	_, err := Connection{Kubeconfig: "users: [{user: {token: 8c1f7e}"}.Connect()
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "8c1f7e")
}

func TestAnEvictionNamesItsPodByUIDAndAnUnreadyOneByVersionToo(t *testing.T) {
	bodies := make(chan string, 1)
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		w.WriteHeader(http.StatusCreated)
	})
	pod := &corev1.Pod{}
	pod.Namespace, pod.Name, pod.UID, pod.ResourceVersion = "ns", "net-a-0", "the-uid", "the-version"
	for _, ready := range []bool{true, false} {
		require.NoError(t, client.Evict(t.Context(), pod, ready))
		body := <-bodies
		assert.Contains(t, body, "the-uid")
		assert.Equal(t, !ready, strings.Contains(body, "the-version"))
	}
}

func TestAPlainRequestHasATimeoutAndAWatchDoesNot(t *testing.T) {
	timeouts := make(chan string, 1)
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		timeouts <- r.URL.Query().Get("timeout")
		w.WriteHeader(http.StatusNotFound)
	})
	require.True(t, apierrors.IsNotFound(client.DeleteBudget(t.Context(), "ns", "net")))
	assert.Equal(t, requestTimeout.String(), <-timeouts)
	_, err := client.podMirror("ns", client.ofNetwork("net")).watch(t.Context())
	require.ErrorIs(t, err, ErrNoWatch)
	assert.Empty(t, <-timeouts)
}

func TestAPatchOfMetadataHasOnlyWhatIsToChange(t *testing.T) {
	bodies := make(chan string, 1)
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
		fmt.Fprint(w, "{}")
	})
	pod := &corev1.Pod{}
	pod.Namespace, pod.Name, pod.UID = "ns", "net-a-0", "the-uid"
	require.NoError(t, client.MarkResized(t.Context(), pod, "r2"))
	assert.JSONEq(t, `{"metadata": {"uid": "the-uid", "annotations": {"nodenetwork/resizing": null}, "labels": {"controller-revision-hash": "r2"}}}`, <-bodies)
	require.NoError(t, client.SetHolder(t.Context(), "ns", "net", network.Holder{}, "7"))
	assert.JSONEq(t, `{"metadata": {"resourceVersion": "7", "annotations": {"nodenetwork/holder": null}}}`, <-bodies)
	require.NoError(t, client.NoteRecreating(t.Context(), "ns", "net", "net-a"))
	assert.JSONEq(t, `{"metadata": {"annotations": {"nodenetwork/remaking": "net-a"}}}`, <-bodies)
}
