package sim_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/testenv"
)

// withShopOnOnePool runs the shop on default-pool, and then adds an empty pool.
func (r *rig) withShopOnOnePool(drain *container.NodeDrainConfig) {
	pools := []*container.NodePool{{Name: "default-pool", InitialNodeCount: 2, NodeDrainConfig: drain}}
	r.seed(&container.Cluster{Name: "web", NodePools: pools})
	r.Deploy("web", sim.Shop()...)
	r.await(r.addPool(&container.NodePool{Name: "spare", InitialNodeCount: 2}))
}

func (r *rig) wantShopServing() {
	r.t.Helper()
	shown := r.Kubernetes("web")
	for _, app := range sim.Shop() {
		if ready := shown.State.Ready(&app, shown.Now); app.Kind != kubeapi.DaemonSet && ready != app.Replicas {
			r.t.Errorf("%s has %d ready pods of %d", &app, ready, app.Replicas)
		}
	}
}

func TestAPoolsDeleteIgnoresBudgetsUnlessThePoolAsksForThem(t *testing.T) {
	for respects, fewest := range map[bool]map[string]int{
		false: {"shop/web": 0, "shop/checkout": 0, "shop/db": 0, "shop/search": 0, "shop/logs": 2},
		true:  {"shop/web": 4, "shop/checkout": 2, "shop/db": 2, "shop/search": 0, "shop/logs": 2},
	} {
		modelled(t, "", func(t *testing.T, r *rig) {
			r.withShopOnOnePool(&container.NodeDrainConfig{RespectPdbDuringNodePoolDeletion: respects})
			must(r.pools.Delete(web + "/nodePools/default-pool").Do())
			// Nobody looks until it is all over.
			time.Sleep(time.Hour)
			state := r.Kubernetes("web").State
			if diff := cmp.Diff(fewest, state.Fewest); diff != "" {
				t.Errorf("the fewest ready pods, with budgets respected %t:\n%s", respects, diff)
			}
			want(t, "a budget was broken", len(state.Broken) > 0, !respects)
			r.wantShopServing()
		})
	}
}

func TestAPodWaitsForANodeInTheZoneOfItsDisk(t *testing.T) {
	modelled(t, "", func(t *testing.T, r *rig) {
		r.withShopOnOnePool(nil)
		r.EditPool("web", "spare", func(pool *container.NodePool) { pool.Locations = []string{"us-central1-f"} })
		r.await(r.pools.Delete(web + "/nodePools/default-pool").Do())
		shown := r.Kubernetes("web")
		for _, pod := range shown.State.Pods {
			want(t, pod.Name+" is pending", pod.Node == "", pod.App == "shop/db")
		}
	})
}

func TestWorkloadsAreKeptWithAWorldOfFormat1(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{"world.jsonl": string(must(os.ReadFile(filepath.Join("testdata", "world-1.jsonl"))))})
	first := newRig(t, sim.Options{Dir: dir})
	want(t, "apps of an old world", len(first.Kubernetes("web").State.Apps), 0)
	first.Deploy("web", sim.Shop()...)
	first.AddMetrics("web", "up 1")

	second := newRig(t, sim.Options{Dir: dir})
	second.wantShopServing()
	want(t, "metrics", len(second.Kubernetes("web").Extras.Metrics), 1)
}
