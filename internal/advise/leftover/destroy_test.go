package leftover_test

import (
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const folder = `resource "google_container_cluster" "main" {
  name                = "shop"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false
}`

func TestDestroySaysWhatWillOutliveTheClusterAndWhatDid(t *testing.T) {
	t.Parallel()
	p, dir := start(t), testenv.Dir(t, map[string]string{"main.tf": folder})
	p.Must(dir, "slipway", "apply", "--auto-approve")
	shop := sim.Footprint{Name: "shop", ID: p.Cloud.Cluster("shop").Id, Zone: zone, Network: "default"}
	other := p.seed(testenv.Project, "other")
	var disk, balancer, othersDisk string
	p.edit(func(settings *sim.Project) {
		disk, balancer = shop.AddVolume(settings, "shop", "data", 200), shop.AddLoadBalancer(settings, "shop/gateway")
		othersDisk = other.AddVolume(settings, "shop", "data", 10)
	})
	// GKE removes the firewall rules, which were all that tied the load balancer to its cluster, and the forwarding rule.
	p.Cloud.Inject(sim.Before(func(sim.Request) {
		p.edit(func(settings *sim.Project) {
			for at := range settings.Resources {
				if strings.Contains(at, "/firewalls/") || strings.Contains(at, "/forwardingRules/") {
					delete(settings.Resources, at)
				}
			}
			settings.AddResource("regions/us-central1/addresses/"+balancer, document{})
		})
	}).On("clusters.delete"))

	run := p.Must(dir, "slipway", "destroy", "--auto-approve")
	before, after, found := strings.Cut(run.Stdout, "Deleted clusters left")
	if !found || strings.Contains(run.Output(), othersDisk) || strings.Contains(after, "forwarding-rule") {
		t.Fatal(run)
	}
	for part, phrases := range map[string][]string{
		before: {"GKE keeps 1 disk, of 200 GB", disk, "forwarding-rule", "Service shop/gateway"},
		after:  {"disks delete " + disk, "target-pools delete " + balancer, "addresses delete " + balancer},
	} {
		for _, phrase := range phrases {
			if !strings.Contains(part, phrase) {
				t.Errorf("no %q in:\n%s", phrase, part)
			}
		}
	}
}

func TestExplainListsEveryBlockerOfANetwork(t *testing.T) {
	t.Parallel()
	p, gone := start(t), sim.DeletedCluster("gone")
	p.edit(addEverything(gone))
	p.edit(func(settings *sim.Project) {
		settings.AddResource("global/firewalls/mine", document{"network": "projects/demo-project/global/networks/default"})
		settings.AddResource("global/firewalls/elsewhere", document{"network": "projects/demo-project/global/networks/other"})
	})
	log := filepath.Join(t.TempDir(), "destroy.log")
	testenv.Write(t, log, "Error: Error waiting for Deleting Network: The network resource 'projects/demo-project/global/networks/default' "+
		"is already being used by 'projects/demo-project/global/firewalls/k8s-fw-l7--0123456789abcdef'\n")

	shown := p.Must("", "slipway", "explain", log).Stdout
	for phrase, want := range map[string]bool{
		"network-endpoint-groups delete": true, "backend-services delete": true, "firewall-rules delete k8s-fw-a": true, "mine": true,
		"delete mine": false, "elsewhere": false, "disks delete": false, "target-pools delete": false,
	} {
		if strings.Contains(shown, phrase) != want {
			t.Errorf("%q should be %v in:\n%s", phrase, want, shown)
		}
	}
	p.Cloud.ClearRequests()
	if p.Must("", "slipway", "explain", "--offline", log); len(p.Cloud.Requests()) > 0 {
		t.Error("it read from Google")
	}
}
