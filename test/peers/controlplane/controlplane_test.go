//go:build peers

package controlplane

import (
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// The other tests trust the record to show an outage, so one is staged here.
func TestTheRecordShowsThePodsThatAPoolTakesWithIt(t *testing.T) {
	plane := Start(t)
	e := testenv.Start(t, sim.Options{})
	plane.Attach(t, e.Cloud, "shop")
	pools := []*container.NodePool{{Name: "old", InitialNodeCount: 2}}
	must(t, e.Cloud.Seed(testenv.Project, "us-east4-a", &container.Cluster{Name: "shop", NodePools: pools}))
	plane.Apply(t, App{Namespace: "shop", Name: "web", Replicas: 3, Budget: "minAvailable: 2"}.String())
	plane.AwaitReady(t, "shop/web", 3)
	plane.AwaitBudgets(t, "shop")

	record := plane.Record()
	if fewest := record.Fewest("shop/web"); fewest != 3 {
		t.Fatalf("the record starts at %d ready pods", fewest)
	}
	e.Cloud.Remove("shop", "old")
	plane.AwaitReady(t, "shop/web", 0)
	e.Cloud.EditCluster("shop", func(c *container.Cluster) {
		c.NodePools = []*container.NodePool{{Name: "new", InitialNodeCount: 1, Locations: []string{"us-east4-a"}}}
	})
	plane.AwaitReady(t, "shop/web", 3)
	if fewest := record.Fewest("shop/web"); fewest != 0 {
		t.Errorf("the record has %d as the fewest ready pods, want 0", fewest)
	}
}
