package network_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/networktest"
)

func TestWhatAWriteOfAStatefulSetStops(t *testing.T) {
	asking := func(replicas int32) *appsv1.StatefulSet {
		set := networktest.Live("new").Sets["net-a"]
		set.Spec.Replicas, set.Spec.Selector = &replicas, &metav1.LabelSelector{MatchLabels: set.Labels}
		return set
	}
	for _, test := range []struct {
		name  string
		given func(*network.Write)
		want  []string
	}{
		{"the pods beyond its count", func(*network.Write) {}, []string{"net-a-1", "net-a-2"}},
		{"orphans that it adopts", func(w *network.Write) { w.Live = nil }, []string{"net-a-1", "net-a-2"}},
		{"nothing at the same count", func(w *network.Write) { w.Wanted = asking(3) }, nil},
		{"no pod that the live count has let go", func(w *network.Write) { w.Live = asking(2) }, []string{"net-a-1"}},
		{"no pod that is terminating", func(w *network.Write) { w.Pods["net-a-1"].DeletionTimestamp = &metav1.Time{} }, []string{"net-a-2"}},
		{"no pod that it would not adopt", func(w *network.Write) {
			w.Pods["net-a-1"].Labels = nil
			w.Pods["net-a-2"].OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Name: "net-a", Controller: new(true)}}
		}, nil},
		{"the pods below its first ordinal", func(w *network.Write) {
			w.Wanted = asking(3)
			w.Wanted.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 1}
		}, []string{"net-a-0"}},
		{"any pod under the default strategy", func(w *network.Write) {
			w.Wanted = asking(3)
			w.Wanted.Spec.UpdateStrategy.Type = ""
		}, []string{"net-a-0", "net-a-1", "net-a-2"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			write := network.Write{Wanted: asking(1), Live: asking(3), Pods: map[string]*corev1.Pod{"net-b-1": networktest.Pod("b", "new")}}
			for ordinal := range 3 {
				pod := networktest.Pod("a", "new")
				pod.Name = fmt.Sprint("net-a-", ordinal)
				write.Pods[pod.Name] = pod
			}
			test.given(&write)
			assert.Equal(t, test.want, write.Stops())
		})
	}
}
