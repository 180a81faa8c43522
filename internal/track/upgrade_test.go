package track_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/sim"
	"slipway/internal/sim/kubeapi"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/track/event"
)

// watchUpgrade recreates the nodes under some apps, and returns the problems
// that were shown and the workloads that did not come back.
func watchUpgrade(t *testing.T, apps ...kubeapi.App) (problems string, down []string) {
	synctest.Test(t, func(t *testing.T) {
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		cloud, err := sim.New(sim.Options{})
		must(err)
		options := gcp.Options{Endpoint: "http://127.0.0.1:1", Simulated: true, Transport: cloud.TransportWithKubernetes()}
		client, err := gcp.NewConnector(options).Client(t.Context(), nil)
		must(err)
		id := spec.ID{Project: "p", Location: "us-east4-a", Cluster: "shop", Pool: "default-pool"}
		must(cloud.Seed(id.Project, id.Location, &container.Cluster{Name: id.Cluster, InitialNodeCount: 3}))
		cloud.Deploy(id.Cluster, apps...)
		cloud.Inject(sim.End(sim.Outcome{Takes: 30 * time.Minute}))

		var mu sync.Mutex
		watcher := &track.Watcher{Client: client, Emit: func(e event.Event) {
			mu.Lock()
			defer mu.Unlock()
			if e.Kind == event.Evidence {
				problems += e.Message + "\n"
			}
		}}
		before := watcher.TakeBaseline(t.Context(), id, cloud.Cluster(id.Cluster))
		change := &container.UpdateNodePoolRequest{MachineType: "e2-standard-2"}
		op, err := client.GKE.Projects.Locations.Clusters.NodePools.Update(id.Path(), change).Do()
		must(err)
		_, err = watcher.FollowWithEvents(t.Context(), id, op)
		must(err)
		down = watcher.AwaitBaseline(t.Context(), before)
	})
	return problems, down
}

func TestAnUpgradeThatGoesWellShowsNoProblem(t *testing.T) {
	alreadyDown := kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "parked", Replicas: 1, Selector: map[string]string{"no": "node"}}
	if problems, down := watchUpgrade(t, append(sim.Shop(), alreadyDown)...); problems != "" || down != nil {
		t.Errorf("problems: %s\nnot ready: %v", problems, down)
	}
}

func TestAnUpgradeNamesTheBudgetThatStallsItAndWhatDidNotComeBack(t *testing.T) {
	problems, down := watchUpgrade(t,
		kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "payments", Replicas: 2, Budgets: []kubeapi.Budget{{Name: "strict", MinAvailable: 2}}},
		kubeapi.App{Kind: kubeapi.Deployment, Namespace: "shop", Name: "fragile", Replicas: 2, FailsOnRestart: true})
	for _, want := range []string{"shop/payments: its disruption budget shop/strict", "not ready now: shop/fragile"} {
		if !strings.Contains(problems, want) {
			t.Errorf("%q is not among the problems:\n%s", want, problems)
		}
	}
	if !slices.Equal(down, []string{"shop/fragile"}) {
		t.Errorf("not ready: %v", down)
	}
}
