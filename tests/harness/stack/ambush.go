package stack

import (
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
)

// Ambush is a stack whose updates can be killed right after a chosen request of the plugin's.
type Ambush struct {
	*Stack
	// AnyWriter makes the Kubernetes provider's writes count too.
	AnyWriter bool

	cluster *cluster.Cluster
	mutex   sync.Mutex
	pending []*regexp.Regexp
	run     *Run
	// killing keeps a plugin from tidying up in the moment by which it outlives the CLI.
	killing atomic.Bool
}

// NewAmbush creates an empty stack on a cluster.
func NewAmbush(t process.T, c *cluster.Cluster) *Ambush {
	a := &Ambush{cluster: c}
	a.Stack = New(t, Options{Kubeconfig: c.Intercept(func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		if a.killing.Load() {
			http.Error(reply, "the machine is off", http.StatusServiceUnavailable)
		} else if run := a.isLast(request); run != nil {
			a.killing.Store(true)
			forward.ServeHTTP(httptest.NewRecorder(), request)
			run.KillAll()
		} else {
			forward.ServeHTTP(reply, request)
		}
	})})
	return a
}

// UpKilledAfter runs an update until the plugin has made a series of writes, each a pattern for "METHOD path". The last
// reaches the cluster, and Pulumi and its plugins end before it is answered.
func (a *Ambush) UpKilledAfter(program pulumi.RunFunc, writes ...string) {
	a.t.Helper()
	a.mutex.Lock()
	for _, write := range writes {
		a.pending = append(a.pending, regexp.MustCompile(write))
	}
	run := a.StartUp(program)
	a.run = run
	a.mutex.Unlock()

	_ = run.finish() // Whether the writes came tells more than the exit does.
	a.mutex.Lock()
	defer a.mutex.Unlock()
	require.Empty(a.t, a.pending, "the update ended without these writes:\n%s", run.Output())
	a.Cancel()
	a.cluster.Kubectl("annotate", "services", "--all", "nodenetwork/holder-") // That spares the next update the wait for a dead holder.
	a.killing.Store(false)
}

func (a *Ambush) isLast(request *http.Request) *Run {
	query := request.URL.Query()
	changesNothing := request.Method == http.MethodGet || query.Has("dryRun") || query.Get("fieldManager") == cluster.HolderManager
	if changesNothing || !a.AnyWriter && !strings.HasPrefix(request.UserAgent(), "pulumi-nodenetwork") {
		return nil
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if len(a.pending) == 0 || !a.pending[0].MatchString(request.Method+" "+request.URL.Path) {
		return nil
	}
	if a.pending = a.pending[1:]; len(a.pending) > 0 {
		return nil
	}
	return a.run
}
