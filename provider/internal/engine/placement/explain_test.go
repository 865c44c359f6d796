package placement

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// Explained returns some outcomes by a name, a colon and the words that they are to get. Package report imports this one, so an external test compares them.
func Explained(t *testing.T) map[string]Outcome {
	large := hosts(40).running("a", 1).running("b", 1).running("c", 2).cordon(3).all(Restart, required)
	for host := 4; host <= 40; host++ {
		large.taint(host, "spot", corev1.TaintEffectNoSchedule)
	}
	tainted := hosts(20).want(Start, "a")
	for host := 1; host <= 20; host++ {
		tainted.taint(host, fmt.Sprint("team-", host), corev1.TaintEffectNoSchedule)
	}
	taintedRows := ""
	for _, host := range []int{1, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 2} {
		taintedRows += fmt.Sprintf("\n  host-%-8d  not eligible: taint team-%[1]d=yes:NoSchedule", host)
	}
	taintedRows += "\n  8 other hosts  out for other reasons"

	explained := map[string]Outcome{}
	for _, c := range []struct {
		name  string
		world *world
		want  string
	}{
		{"too few hosts",
			hosts(3).taint(3, "gpu", corev1.TaintEffectNoSchedule).running("a", 1).running("b", 2).running("c", 1).all(Restart, required), `
3 nodes need a host each, and 2 can take one
  host-1  a, c
  host-2  b
  host-3  not eligible: taint gpu=yes:NoSchedule`},
		{"other nodes' terms",
			hosts(2).running("b", 1, required).running("c", 2, required).all(Keep, required).want(Start, "a"), `
the required anti-affinity of b and c repels it from 2 hosts
  host-1  b; repelled by the required anti-affinity of b
  host-2  c; repelled by the required anti-affinity of c`},
		{"terms that a restart will take away",
			hosts(1).running("b", 1, required).all(Restart).want(Start, "a"), `
the required anti-affinity of b repels it from 1 host
  host-1  b; repelled by the required anti-affinity of b`},
		{"two volumes on one host",
			hosts(2).running("a", 1).running("b", 1).volume("a", hostname, "host-1").volume("b", hostname, "host-1").all(Restart, required), `
volumes data-a and data-b are on host-1; 2 nodes need a host each, and 1 can take one
  host-1  a, b
  host-2  not eligible: volume data-a is on host-1`},
		{"two volumes in a zone of one host",
			hostsIn("east", "west").running("a", 1).running("b", 1).volume("a", zone, "east").volume("b", zone, "east").all(Restart, required), `
volumes data-a and data-b are on host-1, the only host in zone east; 2 nodes need a host each, and 1 can take one
  host-1  a, b
  host-2  not eligible: volume data-a is on host-1, the only host in zone east`},
		{"a volume in a zone that is out",
			hostsIn("east", "east", "west").cordon(1).kill(2).running("a", 1).volume("a", zone, "east").all(Restart), `
volume data-a is in zone east, which leaves no eligible host
  host-1  a; not eligible: cordoned
  host-2  not eligible: not Ready
  host-3  not eligible: volume data-a is in zone east`},
		{"a race with a Pending node",
			hosts(1).running("a", 1, required).pending("b", required).want(Restart, "a", required).want(Keep, "b", required), `
2 nodes need a host each, and 1 can take one
  host-1  a, b (by then)`},
		{"a reason for each host",
			hosts(3).other("big", 1, cpu("3")).other("proxy", 2, listening(corev1.ContainerPort{HostPort: 80}), inNamespace("web")).other("db", 3).
				want(Start, "a", cpu("2"), listening(corev1.ContainerPort{HostPort: 80}), avoiding(hostname, app("db"))), `
its required anti-affinity to db rules out 1 host; port 80/TCP is taken on 1 host; there is less than 2 cpu free on 1 host
  host-1  less than 2 cpu free
  host-2  port 80/TCP is taken by web/proxy
  host-3  in the same kubernetes.io/hostname as db, which it must avoid`},
		{"the zone constraint",
			hostsIn("east", "west").running("b", 1).other("big", 2, cpu("4")).all(Keep).want(Start, "a", cpu("1"), zonesRequired()), `
there is less than 1 cpu free on 1 host; its spread constraint on topology.kubernetes.io/zone rules out 1 host
  host-1  b; topology.kubernetes.io/zone=east would exceed the skew of 1
  host-2  less than 1 cpu free`},
		{"the scheduler's choice",
			hosts(2).want(Start, "b", required).want(Start, "a", required, selecting(hostname, "host-2")), `
it depends on where the scheduler puts the other nodes; at worst, 2 nodes need a host each, and 1 can take one
  host-1  not eligible: does not match the node selector or affinity
  host-2  b (by then)`},
		{"a large cluster", large, `
3 nodes need a host each, and 2 can take one
  host-1 and 1 more    taken by b and c
  host-10 and 36 more  not eligible: taint spot=yes:NoSchedule
  host-3               not eligible: cordoned`},
		{"more reasons than rows", tainted, "\nno host is eligible" + taintedRows},
		{"no hosts", hosts(0).want(Start, "a"), "\nthe cluster has no hosts\n"},
	} {
		explained[c.name+":"+c.want] = c.world.forecast(t)["a"]
	}
	return explained
}
