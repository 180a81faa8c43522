package hazard

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"pgregory.net/rapid"

	"slipway/internal/cause"
	"slipway/internal/kube"
	"slipway/internal/kube/workload"
)

const zone = "us-east4-a"

// world is a cluster with the pools old and other, each of two nodes with 4 CPUs.
type world struct {
	Change
	workload.Facts
	old, other *container.NodePool
}

func newWorld() *world {
	w := &world{}
	w.Cluster = &container.Cluster{Name: "c", Location: "us-east4", Locations: []string{zone}}
	w.old, w.other = w.addPool("old", 2), w.addPool("other", 2)
	return w
}

func (w *world) addPool(name string, nodes int) *container.NodePool {
	pool := &container.NodePool{Name: name, Config: &container.NodeConfig{MachineType: "e2-standard-4", Labels: map[string]string{"role": name}}}
	w.Cluster.NodePools = append(w.Cluster.NodePools, pool)
	for i := range nodes {
		w.Nodes = append(w.Nodes, &workload.Node{
			Name:        fmt.Sprint(name, i),
			Labels:      map[string]string{kube.PoolLabel: name, corev1.LabelTopologyZone: zone, "role": name, "cloud.google.com/gke-boot-disk": "pd-ssd"},
			Allocatable: workload.Resources{MilliCPU: 4000, Memory: 16 << 30, Pods: 110},
		})
	}
	return pool
}

// run starts a pod of the workload shop/NAME on each of the nodes.
func (w *world) run(name string, milliCPU int64, nodes ...string) (pods []*workload.Pod) {
	for i, node := range nodes {
		pods = append(pods, &workload.Pod{
			Namespace: "shop", Name: fmt.Sprint(name, i), Node: node, Labels: map[string]string{"app": name},
			Owner: workload.Owner{Kind: "StatefulSet", Name: name}, Phase: corev1.PodRunning, Ready: true,
			Requests: workload.Resources{MilliCPU: milliCPU, Pods: 1},
		})
	}
	w.Pods = append(w.Pods, pods...)
	return pods
}

func (w *world) selecting(key, value string) {
	pod := w.run("app", 100, "old0")[0]
	pod.Placement = workload.NewPlacement(map[string]string{key: value}, nil, nil)
}

func (w *world) budget(name string, allowed, healthy, expected int) *workload.Budget {
	budget := &workload.Budget{Namespace: "shop", Name: name, Selector: labels.SelectorFromSet(labels.Set{"app": "app"}),
		Observed: true, Allowed: allowed, Healthy: healthy, Expected: expected, Desired: healthy - allowed}
	w.Budgets = append(w.Budgets, budget)
	return budget
}

func (w *world) drain() { w.Change = Draining(w.Cluster, "old") }

// replace has a pool with the settings of old, once edited, take its place.
func (w *world) replace(departure Departure, edit func(*container.NodePool)) *PoolChange {
	after := *w.old
	after.Config = new(*w.old.Config)
	if edit != nil {
		edit(&after)
	}
	w.Pools = append(w.Pools, &PoolChange{Live: w.old, After: &after, Departure: departure, AtOnce: 1})
	return w.Pools[len(w.Pools)-1]
}

// found returns the causes found, with "!" after one that stops a drain.
func (w *world) found() (causes, messages string) {
	for _, hazard := range Judge(w.Change, &w.Facts).Hazards {
		causes += " " + string(hazard.Cause)
		if hazard.StopsDrain {
			causes += "!"
		}
		messages += hazard.Message + "\n"
	}
	return strings.TrimSpace(causes), messages
}

func awayFrom(app, topologyKey string) *workload.Exclusion {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	return workload.AntiAffinity("shop", corev1.PodAffinityTerm{TopologyKey: topologyKey, LabelSelector: selector})
}

func keepApart(pods []*workload.Pod, exclusion *workload.Exclusion) {
	for _, pod := range pods {
		pod.Exclusions = append(pod.Exclusions, exclusion)
	}
}

func fill(w *world) { w.run("app", 3000, "old0", "old1", "other0", "other1"); w.drain() }

var situations = map[string]struct {
	stage      func(*world)
	want, says string
}{
	"a drain with room": {stage: func(w *world) { w.run("app", 3000, "old0", "old1"); w.drain() }},
	"a drain without":   {fill, "no-room-for-pods!", "no room for 2 pods on the nodes that are left. Each needs 3 CPU."},
	"an autoscaler makes room": {stage: func(w *world) {
		fill(w)
		w.other.Autoscaling = &container.NodePoolAutoscaling{Enabled: true, MaxNodeCount: 4}
	}},
	"its total limit allows one node": {func(w *world) {
		fill(w)
		w.other.Autoscaling = &container.NodePoolAutoscaling{Enabled: true, TotalMaxNodeCount: 3}
	}, "no-room-for-pods!", "no room for 1 pod"},
	"auto-provisioning makes room": {stage: func(w *world) {
		fill(w)
		w.Cluster.Autoscaling = &container.ClusterAutoscaling{EnableNodeAutoprovisioning: true}
	}},
	"a pool that is coming up may": {stage: func(w *world) { fill(w); w.addPool("next", 0).Status = "PROVISIONING" }},
	"free room is in pieces": {func(w *world) {
		w.run("app", 2500, "old0")
		w.run("stays", 2000, "other0", "other1")
		w.drain()
	}, "no-room-for-pods!", ""},
	"cordoned nodes take no pod": {func(w *world) {
		w.run("app", 100, "old0")
		w.Nodes[2].Cordoned, w.Nodes[3].Cordoned = true, true
		w.drain()
	}, "no-room-for-pods!", ""},
	"unless their drain is taken back": {stage: func(w *world) {
		w.run("app", 100, "old0")
		w.Nodes[2].Cordoned, w.Nodes[3].Cordoned = true, true
		w.drain()
		w.Uncordoned = []string{"other"}
	}},
	"nodes that are not ready yet do": {stage: func(w *world) {
		w.run("app", 100, "old0")
		for _, node := range w.Nodes {
			node.Taints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
		}
		w.drain()
	}},
	"no GPU is left": {func(w *world) { w.run("app", 100, "old0")[0].Requests.GPUs = 1; w.drain() }, "no-room-for-pods!", "1 GPU"},
	"replicas that want a node each": {func(w *world) {
		keepApart(w.run("app", 100, "old0", "other0", "other1"), awayFrom("app", corev1.LabelHostname))
		w.drain()
	}, "no-room-for-pods!", "a node without another of its replicas"},
	"replicas that want a zone each": {func(w *world) {
		w.Nodes[0].Labels[corev1.LabelTopologyZone] = "us-east4-b"
		w.other.Autoscaling = &container.NodePoolAutoscaling{Enabled: true, MaxNodeCount: 9}
		keepApart(w.run("app", 100, "old0", "other0"), awayFrom("app", corev1.LabelTopologyZone))
		w.drain()
	}, "no-room-for-pods!", "a zone without another of its replicas"},
	"and keep their zones": {stage: func(w *world) {
		w.Nodes[0].Labels[corev1.LabelTopologyZone] = "us-east4-b"
		keepApart(w.run("app", 100, "old0", "old1"), awayFrom("app", corev1.LabelTopologyZone))
		w.replace(Drain, func(p *container.NodePool) { p.Name = "new" })
	}},
	"a pod that avoids another workload": {func(w *world) {
		keepApart(w.run("app", 100, "old0"), awayFrom("db", corev1.LabelHostname))
		w.run("db", 100, "other0", "other1")
		w.drain()
	}, "no-room-for-pods!", "the pods that its anti-affinity selects"},
	"a pod that another workload avoids": {func(w *world) {
		w.run("app", 100, "old0")
		keepApart(w.run("db", 100, "other0", "other1"), awayFrom("app", corev1.LabelHostname))
		w.drain()
	}, "no-room-for-pods!", "a pod whose anti-affinity selects it"},
	"one node is without that workload": {stage: func(w *world) {
		w.run("app", 100, "old0", "old1")
		keepApart(w.run("db", 100, "other0"), awayFrom("app", corev1.LabelHostname))
		w.drain()
	}},
	"no node has the label that keeps pods apart": {stage: func(w *world) {
		keepApart(w.run("app", 100, "old0", "other0", "other1"), awayFrom("app", "rack"))
		w.drain()
	}},
	"a host port that is taken": {func(w *world) {
		keepApart(append(w.run("app", 100, "old0"), w.run("proxy", 100, "other0", "other1")...), workload.HostPort(443, ""))
		w.drain()
	}, "no-room-for-pods!", "host port 443/TCP"},
	"a move to Arm": {func(w *world) {
		w.selecting("role", "old")
		w.replace(Upgrade, func(p *container.NodePool) { p.Config.MachineType = "t2a-standard-4" })
	}, "node-selector-lost", "the taint kubernetes.io/arch=arm64:NoSchedule"},
	"Arm nodes that show no taint": {stage: func(w *world) {
		w.old.Config.MachineType = "t2a-standard-4"
		w.selecting("role", "old")
		w.replace(Upgrade, nil)
	}},
	"a DaemonSet takes room on new nodes": {func(w *world) {
		w.run("app", 1500, "old0")[0].Placement = workload.NewPlacement(map[string]string{"role": "old"}, nil, nil)
		w.run("agent", 1000, "old0")[0].Owner.Kind = "DaemonSet"
		w.replace(Upgrade, func(p *container.NodePool) { p.Config.MachineType = "e2-standard-2" })
	}, "no-room-for-pods", ""},
	"a new pool is as large as present nodes of its machine type": {stage: func(w *world) {
		w.run("app", 4000, "old0", "old1", "other0", "other1")
		w.drain()
		w.Pools = append(w.Pools, &PoolChange{After: &container.NodePool{Name: "new", Config: w.old.Config}, NodesPerZone: new(int64(2))})
	}},
	"a machine of unknown size": {stage: func(w *world) {
		w.run("app", 4000, "old0", "old1", "other0", "other1")
		w.replace(Drain, func(p *container.NodePool) { p.Config.MachineType = "zz9-plural" })
	}},

	"the pool's name, and a successor": {func(w *world) {
		w.selecting(kube.PoolLabel, "old")
		w.replace(Drain, func(p *container.NodePool) { p.Name = "new" })
	}, "node-selector-lost!", "it selects cloud.google.com/gke-nodepool=old"},
	"the pool's name, and an upgrade": {stage: func(w *world) { w.selecting(kube.PoolLabel, "old"); w.replace(Upgrade, nil) }},
	"the pool's own label, and a bridge": {stage: func(w *world) {
		w.selecting("role", "old")
		w.replace(Drain, nil).Bridge = &container.NodePool{Name: "bridge", Config: w.old.Config}
	}},
	"Spot nodes that end": {func(w *world) {
		w.old.Config.Spot, w.Nodes[0].Labels[spotLabel] = true, "true"
		w.selecting(spotLabel, "true")
		w.replace(Drain, func(p *container.NodePool) { p.Config.Spot = false })
	}, "node-selector-lost!", "gke-spot=true"},
	"one of GKE's labels, on a pool with no node to show it": {stage: func(w *world) {
		w.selecting("cloud.google.com/gke-boot-disk", "pd-ssd")
		w.Nodes, w.other.Autoscaling = w.Nodes[:2], &container.NodePoolAutoscaling{Enabled: true, MaxNodeCount: 1}
		w.drain()
	}},
	"a new taint in place": {func(w *world) {
		w.selecting("role", "old")
		w.replace(Stay, func(p *container.NodePool) {
			p.Config.Taints = []*container.NodeTaint{{Key: "k", Value: "v", Effect: "NO_EXECUTE"}}
		})
	}, "node-selector-lost", "does not tolerate the taint k=v:NoExecute"},
	"a taint that evicts": {func(w *world) {
		w.run("app", 100, "old0", "old1")
		w.budget("app", 1, 2, 2)
		w.replace(Stay, func(p *container.NodePool) {
			p.Config.Taints = []*container.NodeTaint{{Key: "k", Effect: "NO_EXECUTE"}}
		})
	}, "replicas-go-together", "NO_EXECUTE taint may evict all 2 replicas"},
	"a taint that does not": {stage: func(w *world) {
		w.run("app", 100, "old0", "old1")
		w.replace(Stay, func(p *container.NodePool) {
			p.Config.Taints = []*container.NodeTaint{{Key: "k", Effect: "NO_SCHEDULE"}}
		})
	}},
	"a volume on the node": {func(w *world) {
		w.run("app", 100, "old0")[0].Volumes = []workload.Volume{{Type: workload.ClaimVolume, Claim: "c"}}
		onNode := workload.NewPlacement(map[string]string{corev1.LabelHostname: "old0"}, nil, nil)
		w.Disks = map[workload.Name]*workload.Disk{{Namespace: "shop", Name: "c"}: {Name: "ssd", Type: workload.LocalVolume, Placement: onNode}}
		w.drain()
	}, "node-local-data!", "its volume ssd is a disk of node old0"},

	"two budgets": {func(w *world) {
		w.run("app", 100, "old0", "other0")
		w.budget("a", 1, 2, 2)
		w.budget("b", 1, 2, 2)
		w.drain()
	}, "pdb-blocks-drain!", "(shop/a and shop/b)"},
	"a budget that is only spent": {func(w *world) { w.run("app", 100, "old0"); w.budget("app", 0, 1, 2); w.drain() },
		"pdb-blocks-drain", "1 of 2 pods ready"},
	"a budget that has not been counted yet": {func(w *world) {
		w.run("app", 100, "old0", "other0")
		budget := w.budget("app", 0, 0, 0)
		budget.Observed, budget.MinAvailable = false, new(intstr.FromString("60%"))
		w.drain()
	}, "pdb-blocks-drain!", ""},
	"a closed budget on another pool": {stage: func(w *world) { w.run("app", 100, "other0"); w.budget("app", 0, 1, 1); w.drain() }},
	"an unready pod that may always go": {stage: func(w *world) {
		w.run("app", 100, "old0")[0].Ready = false
		w.budget("app", 0, 0, 1).EvictsUnready = true
		w.drain()
	}},
	"a delete ignores a budget": {func(w *world) { w.run("app", 100, "old0", "old1"); w.budget("app", 1, 2, 2); w.replace(Deletion, nil) },
		"replicas-go-together", "all 2 replicas stop at once"},
	"unless it is asked not to": {stage: func(w *world) {
		w.run("app", 100, "old0", "old1")
		w.budget("app", 1, 2, 2)
		w.replace(PatientDeletion, nil)
	}},
	"a replica on another pool": {stage: func(w *world) { w.run("app", 100, "old0", "old1", "other0"); w.replace(Deletion, nil) }},
	"one node at a time":        {stage: func(w *world) { w.run("app", 100, "old0", "old1"); w.replace(Upgrade, nil) }},
	"two at a time": {func(w *world) { w.run("app", 100, "old0", "old1"); w.replace(Upgrade, nil).AtOnce = 2 },
		"replicas-go-together", "may drain at the same time"},
	"a bare pod in a pool that shrinks": {func(w *world) {
		w.run("app", 100, "old0")[0].Owner = workload.Owner{}
		w.replace(Resize, nil).NodesPerZone = new(int64(1))
	}, "bare-pod", "if GKE picks its node"},
	"the whole cluster": {func(w *world) { w.run("a", 1, "old0"); w.run("b", 1, "other0"); w.DeletesCluster = true },
		"replicas-go-together", "shop/a and shop/b"},
}

func TestSituations(t *testing.T) {
	for name, c := range situations {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			c.stage(w)
			if causes, messages := w.found(); causes != c.want || !strings.Contains(messages, c.says) {
				t.Errorf("got %q, want %q that says %q:\n%s", causes, c.want, c.says, messages)
			}
		})
	}
}

func TestGKEsOwnPodsCauseNoHazard(t *testing.T) {
	for name, c := range situations {
		w := newWorld()
		c.stage(w)
		for _, pod := range w.Pods {
			pod.Namespace = "kube-system"
		}
		for _, budget := range w.Budgets {
			budget.Namespace = "kube-system"
		}
		if causes, _ := w.found(); causes != "" {
			t.Errorf("%s: got %s", name, causes)
		}
	}
}

func TestAPartThatWasNotReadLeavesOnlyItsCausesUnchecked(t *testing.T) {
	w := newWorld()
	fill(w)
	w.Unread = map[workload.Part]error{workload.Webhooks: errors.New("forbidden")}
	result := Judge(w.Change, &w.Facts)
	if len(result.Unchecked) != 1 || result.Unchecked[cause.WebhookFailsClosed] != "forbidden" || len(result.Stopping()) != 1 {
		t.Errorf("got %+v", result)
	}
}

func TestPodsAlwaysFitOnNodesLikeTheirOwn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld()
		for _, node := range w.Nodes {
			for left := node.Allocatable.MilliCPU; left > 0; {
				size := rapid.Int64Range(min(left, 200), left).Draw(t, "size")
				w.run(fmt.Sprint("app", len(w.Pods)), size, node.Name)
				left -= size
			}
		}
		w.replace(Drain, func(p *container.NodePool) { p.Name = "new" })
		if _, messages := w.found(); messages != "" {
			t.Fatal(messages)
		}
	})
}

func TestWhichVolumesSeemToHoldData(t *testing.T) {
	data := []string{"v /data", "v /var/lib/postgresql/data", "v /bitnami/redis", "v /prometheus", "uploads /srv/www", "v /var/lib/myapp"}
	scratch := []string{"v /tmp", "cache /data", "v /var/cache/nginx", "istio-data /var/lib/istio/data", "v /var/log/app", "v /dev/shm",
		"v /var/run/postgresql", "shared /usr/share/html", "v /var/lib/docker", "config /etc/mysql"}
	for _, written := range slices.Concat(data, scratch) {
		name, path, _ := strings.Cut(written, " ")
		_, got := dataPath(&workload.Pod{}, workload.Volume{Name: name, Type: workload.EmptyDirVolume, WrittenAt: []string{path}})
		if got != slices.Contains(data, written) {
			t.Errorf("%s: got %v", written, got)
		}
	}
}

func TestANewNodeHasItsPoolsLabelsAndRoom(t *testing.T) {
	pool := newWorld().old
	pool.Locations = []string{zone}
	nodes := NewNodes(pool)
	if len(nodes) != 1 || nodes[0].Labels["role"] != "old" || nodes[0].Allocatable.MilliCPU != 3920 {
		t.Errorf("got %+v", nodes[0])
	}
}

// BenchmarkJudge shows that the rules, without the reading, grow with the cluster.
func BenchmarkJudge(b *testing.B) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			w := newWorld()
			w.old = w.addPool("large", nodes)
			for i := range nodes * 3 {
				on := slices.Repeat([]string{fmt.Sprint("large", i%nodes)}, 10)
				pods := w.run(fmt.Sprint("app", i), int64(20+i%100), on...)
				for _, pod := range pods {
					pod.Requests.Memory = int64(1<<20 + i)
				}
				keepApart(pods, awayFrom(fmt.Sprint("app", i+1), corev1.LabelHostname))
			}
			w.replace(Drain, func(p *container.NodePool) { p.Config.MachineType = "e2-standard-2" })
			for b.Loop() {
				Judge(w.Change, &w.Facts)
			}
		})
	}
}
