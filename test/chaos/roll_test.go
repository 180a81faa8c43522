package chaos

import (
	"path"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
)

// roll replaces or prunes a pool that has pods on it. No budget may be broken,
// and no bridge, cordon or paused autoscaler may be left, wherever a run is killed.
func roll(w *world) {
	w.transport = w.cloud.TransportWithKubernetes()
	c := &cluster{name: "c0", location: "us-central1-a"}
	rolled := randomPool(w.dice, "p0", c)
	rolled.gpu = false
	c.pools = []*pool{rolled}
	pruning := w.dice.oneIn(4)
	if pruning {
		c.pools = append(c.pools, &pool{name: "p1", size: 1})
	}
	m := model{c}
	w.setUp(m)
	w.cloud.Deploy(c.name, kubeapi.App{
		Kind: pick(w.dice, kubeapi.Deployment, kubeapi.StatefulSet), Namespace: "shop", Name: "web", Replicas: 3,
		Budgets: []kubeapi.Budget{{Name: "web", MaxUnavailable: 1}}, Requests: sim.Shop()[0].Requests,
	})
	w.letTimePass()
	// A run that cannot reach Kubernetes has GKE evict the pods, which takes a delete of the usual length.
	w.cloud.Inject(sim.End(sim.Outcome{}).On("nodePools.delete").If(func(r sim.Request) bool {
		deleted := w.cloud.Pool(c.name, path.Base(r.Path))
		return deleted != nil && deleted.NodeDrainConfig != nil && deleted.NodeDrainConfig.RespectPdbDuringNodePoolDeletion
	}))
	w.usuallyHurry()
	if pruning {
		w.endureApply(m, w.prunePool(c, rolled)...)
	} else {
		w.endureApply(m, w.replacePool(c, rolled)...)
	}

	state := w.cloud.Kubernetes(c.name).State
	if len(state.Broken) > 0 {
		w.fatalf("a budget was broken: %+v", state.Broken)
	}
	for _, node := range w.cloud.Kubernetes(c.name).Nodes {
		if marks := state.Marks[node.Name]; marks.Cordoned || len(marks.Annotations) > 0 {
			w.fatalf("node %s is left with %+v", node.Name, marks)
		}
	}
}
