package accuracy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

// build starts other workloads, and then StatefulSets of 3 to 6 nodes in all, with volumes and disruption budgets.
func (o *outage) build() {
	o.addHosts()
	// With some to spare, more of the verdicts are the ones that must never be false.
	for range o.IntN(6) {
		spare := oneOf(o.dice, o.hosts...)
		spare.Name = o.name("host", len(o.hosts))
		o.hosts = append(o.hosts, spare)
	}
	o.addOtherWorkloads()
	o.AddHosts(o.hosts...)
	o.catchUp(o.name("marker", 0))
	for _, pod := range o.pods {
		pod.Labels["workload"], pod.Spec.NodeName = pod.Name, ""
		o.ok(o.Client.AppsV1().ReplicaSets(pod.Namespace).Create(o.t.Context(), &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
			Spec:       appsv1.ReplicaSetSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: templateOf(pod)},
		}, create))
	}
	o.settle()

	features, total := o.template(o.percent(45)), int32(0)
	class := oneOf(o.dice, "", "", "", cluster.StandardClass, cluster.LocalClass, cluster.ZonalClass)
	if slices.ContainsFunc(o.hosts, func(host cluster.Host) bool { return host.Zone == "" }) {
		class = strings.Replace(class, cluster.ZonalClass, cluster.StandardClass, 1)
	}
	for i, replicas := range oneOf(o.dice, []int32{3}, []int32{5}, []int32{1, 1, 1}, []int32{2, 2}, []int32{3, 2, 1}) {
		pod := nodePod(o.name("set", i), "1", features)
		pod.Labels["set"], total = pod.Name, total+replicas
		set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: templateOf(pod),
			PodManagementPolicy: oneOf(o.dice, appsv1.ParallelPodManagement, appsv1.OrderedReadyPodManagement),
		}}
		if class != "" {
			set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: newClaim("", class).Spec}}
		}
		o.sets = append(o.sets, set)
		o.ok(o.Client.AppsV1().StatefulSets(namespace).Create(o.t.Context(), set, create))
	}
	for i := range oneOf(o.dice, 0, 0, 1, 1, 1, 1, 1, 1, 2) {
		budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: o.name("budget", i)}, Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:     &metav1.LabelSelector{MatchLabels: networkLabels()},
			MinAvailable: new(intstr.FromInt32(total - oneOf[int32](o.dice, 0, 1, 1, 1, 1, 2))),
		}}
		o.ok(o.Client.PolicyV1().PodDisruptionBudgets(namespace).Create(o.t.Context(), budget, create))
	}
	o.settle()

	for _, host := range o.cordoned {
		o.Cordon(host)
	}
	if ready := slices.DeleteFunc(o.Pods("role=node"), func(pod corev1.Pod) bool { return !cluster.IsReady(&pod) }); len(ready) > 0 && o.percent(12) {
		o.MakeUnready(oneOf(o.dice, ready...).Name)
		o.settle()
	}
}

func templateOf(pod *corev1.Pod) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
}

// settle waits until the pods and the budgets have come to rest. Some schedulers take minutes to retry a pod, so each that has no
// host is then replaced, until that places no more.
func (o *outage) settle() {
	for placed := -1; ; {
		waiting := slices.DeleteFunc(o.atRest(), func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" })
		now := len(o.Placement(""))
		if len(waiting) == 0 || now == placed {
			return
		}
		placed = now
		for _, pod := range waiting {
			_ = o.Client.CoreV1().Pods(pod.Namespace).Delete(o.t.Context(), pod.Name, *metav1.NewRVDeletionPrecondition(pod.ResourceVersion)) // It may have got a host.
		}
	}
}

func (o *outage) atRest() (pods []corev1.Pod) {
	var last string
	var since time.Time
	defer func() {
		if o.t.Failed() {
			o.t.Log(o.Kubectl("get", "pods,statefulsets,replicasets,poddisruptionbudgets,persistentvolumeclaims", "--all-namespaces", "--output", "wide"))
		}
	}()
	o.Await(fmt.Sprint("seed ", o.seed, " to come to rest"), func() bool {
		pods = o.Pods("")
		state, busy := "", o.controllersLag(pods)
		for _, pod := range pods {
			state += pod.ResourceVersion
			busy = busy || pod.DeletionTimestamp != nil || !cluster.IsReady(&pod) && !cluster.IsUnschedulable(&pod) && !cluster.WasMadeUnready(&pod)
		}
		if busy || state != last {
			last, since = state, time.Now()
		}
		return time.Since(since) > settling
	})
	return pods
}

// controllersLag says whether a pod is yet to be created, or a budget to count one.
func (o *outage) controllersLag(pods []corev1.Pod) bool {
	ready, workloads := map[string]bool{}, 0
	var healthy int32
	for _, pod := range pods {
		if ready[pod.Name] = cluster.IsReady(&pod); pod.Labels["workload"] != "" {
			workloads++
		} else if ready[pod.Name] && pod.Labels["role"] == "node" {
			healthy++
		}
	}
	for _, set := range o.sets {
		for ordinal := range *set.Spec.Replicas {
			if isReady, exists := ready[fmt.Sprint(set.Name, "-", ordinal)]; !exists {
				return true
			} else if !isReady && set.Spec.PodManagementPolicy == appsv1.OrderedReadyPodManagement {
				break
			}
		}
	}
	budgets, err := o.Client.PolicyV1().PodDisruptionBudgets(namespace).List(o.t.Context(), everything)
	require.NoError(o.t, err)
	// The controller updates only one of a pod's budgets when that pod changes.
	return workloads != len(o.pods) || slices.ContainsFunc(budgets.Items, func(budget policyv1.PodDisruptionBudget) bool {
		return budget.Status.ObservedGeneration < budget.Generation || len(budgets.Items) == 1 && budget.Status.CurrentHealthy != healthy
	})
}

func (o *outage) tearDown() {
	ctx := o.t.Context()
	for _, name := range []string{namespace, otherNamespace} {
		require.NoError(o.t, o.Client.AppsV1().ReplicaSets(name).DeleteCollection(ctx, atOnce, everything))
	}
	require.NoError(o.t, o.Client.AppsV1().StatefulSets(namespace).DeleteCollection(ctx, atOnce, everything))
	require.NoError(o.t, o.Client.PolicyV1().PodDisruptionBudgets(namespace).DeleteCollection(ctx, atOnce, everything))
	o.Await("the pods to go", func() bool {
		o.clear()
		return len(o.Pods("")) == 0
	})
}
