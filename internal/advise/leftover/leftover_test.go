package leftover_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/api/container/v1"

	"slipway/internal/advise/leftover"
	"slipway/internal/sim"
	"slipway/internal/testenv"
)

const zone = "us-central1-a"

type document = map[string]any

// project is a simulated project that the real binary looks at.
type project struct {
	*testenv.Env
	t testing.TB
}

func start(t testing.TB) project { return project{testenv.Start(t, sim.Options{}), t} }

func (p project) edit(change func(*sim.Project)) { p.Cloud.EditProject(testenv.Project, change) }

// seed creates a live cluster, and returns its footprint.
func (p project) seed(project, name string) sim.Footprint {
	p.t.Helper()
	if err := p.Cloud.Seed(project, zone, &container.Cluster{Name: name}); err != nil {
		p.t.Fatal(err)
	}
	return sim.Footprint{Name: name, ID: p.Cloud.Cluster(name).Id, Zone: zone, Network: "default"}
}

func (p project) leftovers() leftover.Report {
	p.t.Helper()
	var report leftover.Report
	if err := json.Unmarshal([]byte(p.Must("", "slipway", "leftovers", "--json").Stdout), &report); err != nil {
		p.t.Fatal(err)
	}
	if writes := p.Cloud.Writes(); len(writes) > 0 {
		p.t.Fatalf("it wrote: %v", writes)
	}
	return report
}

// resourcesPerCluster is how many resources addEverything adds.
const resourcesPerCluster = 14

func addEverything(f sim.Footprint) func(*sim.Project) {
	return func(p *sim.Project) {
		f.AddVolume(p, "shop", "data", 200)
		f.AddLoadBalancer(p, "shop/gateway")
		f.AddIngress(p, "shop", "web")
	}
}

func kinds(items []leftover.Item) string {
	var all []string
	for _, item := range items {
		all = append(all, string(item.Kind))
	}
	return strings.Join(slices.Compact(all), " ")
}

func TestEverythingOfADeletedClusterIsListedUsersFirst(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.edit(addEverything(sim.DeletedCluster("shop")))
	report := p.leftovers()
	const order = "forwarding-rule target-http-proxy url-map backend-service target-pool health-check http-health-check network-endpoint-group address disk firewall-rule"
	if got := kinds(report.Leftovers); got != order || len(report.Leftovers) != resourcesPerCluster || len(report.Doubtful)+len(report.Unread) > 0 {
		t.Fatalf("%s\n%+v", got, report)
	}
	for _, item := range report.Leftovers {
		blocks := item.Kind == leftover.FirewallRule || item.Kind == leftover.EndpointGroup
		if item.Cluster != "shop" || (item.Blocks == "default") != blocks || !strings.Contains(item.Command, " delete "+item.Name+" ") {
			t.Errorf("%+v", item)
		}
	}
	shown := p.Must("", "slipway", "leftovers").Stdout
	for _, phrase := range []string{"left 14 resources", "200 GB; claim shop/data", "blocks the delete of network default", "--zone=us-central1-a --project=demo-project"} {
		if !strings.Contains(shown, phrase) {
			t.Errorf("no %q in:\n%s", phrase, shown)
		}
	}
}

func TestALiveClusterIsLeftOutEvenBesideADeletedNamesake(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.edit(addEverything(p.seed(testenv.Project, "shop")))
	if report := p.leftovers(); len(report.Leftovers)+len(report.Doubtful) > 0 {
		t.Fatalf("%+v", report)
	}
	p.edit(addEverything(sim.DeletedCluster("shop")))
	alone := start(t)
	alone.edit(addEverything(sim.DeletedCluster("shop")))
	if got, want := p.leftovers(), alone.leftovers(); !slices.Equal(got.Leftovers, want.Leftovers) || len(got.Doubtful) > 0 {
		t.Fatalf("%+v", got)
	}

	// An ID that resources cannot carry does not tell the two apart.
	p.Cloud.EditCluster("shop", func(c *container.Cluster) { c.Id = "cluster-1" })
	if report := p.leftovers(); len(report.Leftovers) > 0 {
		t.Fatalf("%+v", report)
	}

	// Without its ID, the live cluster could be either.
	p.Cloud.Inject(sim.DropFields("id").Service("container"))
	if report := p.leftovers(); len(report.Leftovers) > 0 {
		t.Fatalf("%+v", report)
	}
}

func TestNothingIsListedUnlessEveryClusterIsKnown(t *testing.T) {
	for name, fault := range map[string]sim.Fault{
		"forbidden": sim.Refuse(http.StatusForbidden).On("clusters.list"), "missing zones": sim.MissingZones(),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t)
			p.edit(addEverything(sim.DeletedCluster("shop")))
			p.Cloud.Inject(fault)
			for _, format := range []string{"--json=true", "--json=false"} {
				result := p.Run("", "slipway", "leftovers", format)
				if result.Code != 1 || strings.Contains(result.Stdout, "gcloud") || !strings.Contains(result.Stderr, "nothing is listed") {
					t.Fatal(result)
				}
			}
		})
	}
}

func TestAHostKeepsTheRulesOfItsServiceProjectsClusters(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.Cloud.EditProject("team", func(team *sim.Project) { team.Host = testenv.Project })
	live, gone := p.seed("team", "live"), sim.DeletedCluster("gone")
	p.edit(func(host *sim.Project) {
		for _, f := range []sim.Footprint{live, gone} {
			host.AddResource("global/firewalls/k8s-fw-l7--"+f.ID[:16], document{"targetTags": []string{f.NodeTag()}})
		}
	})
	if report := p.leftovers(); len(report.Leftovers) != 1 || report.Leftovers[0].Cluster != "gone" || len(report.Doubtful) > 0 {
		t.Fatalf("%+v", report)
	}
	p.Cloud.EditProject("team", func(team *sim.Project) { team.DeniedPermissions = []string{"container.clusters.list"} })
	if report := p.leftovers(); len(report.Leftovers) > 0 || len(report.Doubtful) != 2 {
		t.Fatalf("%+v", report)
	}
}

func TestFirewallRulesAreListedWhereTheEndpointHasNoSharedVPC(t *testing.T) {
	aboutProject := func(r sim.Request) bool {
		return strings.Contains(r.Path, "getXpn") || strings.HasSuffix(r.Path, "/projects/"+testenv.Project)
	}
	for code, listed := range map[int]bool{http.StatusNotFound: true, http.StatusNotImplemented: true, http.StatusForbidden: false} {
		p := start(t)
		p.edit(addEverything(sim.DeletedCluster("shop")))
		p.Cloud.Inject(sim.Refuse(code).If(aboutProject))
		if report := p.leftovers(); (len(report.Leftovers) == resourcesPerCluster) != listed {
			t.Errorf("%d: %+v", code, report)
		}
	}
}

func TestWhatIsUsedOrUntiedGetsNoCommand(t *testing.T) {
	gone := sim.DeletedCluster("gone")
	const links = "https://www.googleapis.com/compute/v1/projects/demo-project/"
	without := func(p *sim.Project, collection string) {
		for at := range p.Resources {
			if strings.Contains(at, collection) {
				delete(p.Resources, at)
			}
		}
	}
	for name, c := range map[string]struct {
		live                string
		setUp               func(*sim.Project)
		leftovers, doubtful string
	}{
		"an attached disk": {setUp: func(p *sim.Project) {
			p.AddResource("zones/"+zone+"/disks/data", document{"labels": document{"goog-k8s-cluster-name": "gone"}, "users": []string{"vm"}})
		}},
		"a disk with only a deleted cluster's name": {leftovers: "disk", setUp: func(p *sim.Project) {
			p.AddResource("zones/"+zone+"/disks/data", document{"labels": document{"goog-k8s-cluster-name": "gone"}})
		}},
		"a disk with only a live cluster's name": {live: "gone", setUp: func(p *sim.Project) {
			p.AddResource("zones/"+zone+"/disks/data", document{"labels": document{"goog-k8s-cluster-name": "gone"}})
		}},
		"a volume's disk with no label": {doubtful: "disk", setUp: func(p *sim.Project) {
			p.AddResource("zones/"+zone+"/disks/pvc-1", document{"description": `{"kubernetes.io/created-for/pvc/name":"data"}`})
		}},
		"a person's resources": {setUp: func(p *sim.Project) {
			p.AddResource("zones/"+zone+"/disks/pvc-backup", document{})
			p.AddResource("global/addresses/gke-ingress", document{})
		}},
		"a person's rule for the deleted nodes": {doubtful: "firewall-rule", setUp: func(p *sim.Project) {
			p.AddResource("global/firewalls/webhooks", document{"targetTags": []string{gone.NodeTag()}})
		}},
		"a rule that covers other VMs too": {doubtful: "firewall-rule", setUp: func(p *sim.Project) {
			p.AddResource("global/firewalls/k8s-fw-l7--"+gone.ID[:16], document{"targetTags": []string{gone.NodeTag(), "bastion"}})
		}},
		"an endpoint group behind a person's backend": {doubtful: "network-endpoint-group", setUp: func(p *sim.Project) {
			group := links + "zones/" + zone + "/networkEndpointGroups/" + gone.AddEndpointGroup(p, "shop", "web")
			p.AddResource("global/backendServices/mine", document{"backends": []document{{"group": group}}})
		}},
		"an endpoint group and no live cluster": {leftovers: "network-endpoint-group", setUp: func(p *sim.Project) {
			gone.AddEndpointGroup(p, "shop", "web")
		}},
		"an endpoint group and a cluster that cannot be asked": {live: "other", doubtful: "network-endpoint-group", setUp: func(p *sim.Project) {
			gone.AddEndpointGroup(p, "shop", "web")
		}},
		"a load balancer tied only by its nodes": {live: "other", leftovers: "forwarding-rule target-pool http-health-check address", setUp: func(p *sim.Project) {
			gone.AddLoadBalancer(p, "shop/web")
			without(p, "firewalls")
		}},
		"the same beside a namesake": {live: "gone", doubtful: "forwarding-rule target-pool http-health-check address", setUp: func(p *sim.Project) {
			gone.AddLoadBalancer(p, "shop/web")
			without(p, "firewalls")
		}},
		"forwarding rules that cannot be listed": {leftovers: "firewall-rule", doubtful: "target-pool http-health-check address", setUp: func(p *sim.Project) {
			gone.AddLoadBalancer(p, "shop/web")
			p.DeniedPermissions = []string{"compute.forwardingRules.list"}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t)
			if c.live != "" {
				p.seed(testenv.Project, c.live)
				p.Cloud.Inject(sim.DropFields("masterAuth", "controlPlaneEndpointsConfig").Service("container"))
			}
			p.edit(c.setUp)
			report := p.leftovers()
			hasCommand := slices.ContainsFunc(report.Doubtful, func(item leftover.Item) bool { return item.Command != "" })
			if kinds(report.Leftovers) != c.leftovers || kinds(report.Doubtful) != c.doubtful || hasCommand {
				t.Fatalf("%+v", report)
			}
		})
	}
}

// fill gives the project about n resources of deleted clusters, and returns how many.
func (p project) fill(n int) int {
	clusters := n / resourcesPerCluster
	p.edit(func(settings *sim.Project) {
		for i := range clusters {
			addEverything(sim.DeletedCluster(fmt.Sprint("gone-", i)))(settings)
		}
	})
	return clusters * resourcesPerCluster
}

func TestEveryPageIsRead(t *testing.T) {
	t.Parallel()
	p := start(t)
	if want, got := p.fill(7500), len(p.leftovers().Leftovers); got != want {
		t.Fatalf("%d of %d were listed", got, want)
	}
}

func BenchmarkLeftovers(b *testing.B) {
	for _, n := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			p := start(b)
			p.fill(n)
			testenv.Binary(b)
			for b.Loop() {
				p.Must("", "slipway", "leftovers")
			}
		})
	}
}

func TestADiskThatAnUnreachableClusterMayHaveTakenOverGetsNoCommand(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.seed(testenv.Project, "live")
	const before, after = "2001-01-01T00:00:00-08:00", "2999-01-01T00:00:00-08:00"
	p.edit(func(project *sim.Project) {
		for name, disk := range map[string]struct{ zone, made, attached string }{
			"taken-over": {zone, before, after},
			"idle-since": {zone, before, before},
			"younger":    {zone, after, after},
			"elsewhere":  {"us-east1-b", before, after},
		} {
			project.AddResource("zones/"+disk.zone+"/disks/"+name, document{
				"labels": document{"goog-k8s-cluster-name": "gone"}, "creationTimestamp": disk.made, "lastAttachTimestamp": disk.attached,
			})
		}
	})
	if report := p.leftovers(); len(report.Leftovers) != 4 || len(report.Unasked) > 0 {
		t.Fatalf("with a cluster that answers: %+v", report)
	}
	p.Cloud.Inject(sim.DropFields("masterAuth", "controlPlaneEndpointsConfig").Service("container"))
	report := p.leftovers()
	if len(report.Leftovers) != 3 || len(report.Doubtful) != 1 || report.Doubtful[0].Name != "taken-over" || !slices.Equal(report.Unasked, []string{"live"}) {
		t.Fatalf("with one that does not: %+v", report)
	}
}
