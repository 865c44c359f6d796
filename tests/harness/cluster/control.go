package cluster

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// control is the smallest controller: until the test ends, it keeps handing every object of a core
// resource to round, from a cache.
func control[O runtime.Object](c *Cluster, resource string, kind O, round func(context.Context, []O)) {
	ctx := logr.NewContext(c.t.Context(), logr.Discard())
	store := cache.NewStore(cache.MetaNamespaceKeyFunc)
	source := cache.NewListWatchFromClient(c.Client.CoreV1().RESTClient(), resource, c.scope(), fields.Everything())
	go cache.NewReflector(source, kind, store, 0).RunWithContext(ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		var objects []O
		for _, object := range store.List() {
			objects = append(objects, object.(O))
		}
		round(ctx, objects)
	}, 50*time.Millisecond)
}
