package sim_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/sim"
)

func TestCreatesFailOnTheProjectsState(t *testing.T) {
	policy := func(name string, value sim.Policy) func(*sim.Project) {
		return func(p *sim.Project) { p.Policies[name] = value }
	}
	for words, edit := range map[string]func(*sim.Project){
		"Kubernetes Engine API has not been used": func(p *sim.Project) { p.DisabledServices = []string{"container.googleapis.com"} },
		"requires billing":                        func(p *sim.Project) { p.BillingDisabled = true },
		`Required "container.clusters.create"`:    func(p *sim.Project) { p.DeniedPermissions = []string{"container.clusters.create"} },
		"does not have access to service account": func(p *sim.Project) { p.Accounts[p.DefaultAccount()] = sim.Account{NoActAs: true} },
		`"CPUS": request requires '2.0' and is short '1.0'. project has a quota of '8.0' with '1.0' available`: func(p *sim.Project) {
			p.Quotas["us-central1/CPUS"] = sim.Quota{Limit: 8, Usage: 7}
		},
		"does not have available private IP space": func(p *sim.Project) { p.PodSpace = []string{"10.128.0.0/14"} },
		"Invalid machine type":                     func(p *sim.Project) { p.Unoffered = []string{zone + "/e2-medium"} },
		"PERMISSIONS_ERROR":                        func(p *sim.Project) { p.Bindings.Revoke("roles/editor", p.APIsAgent()) },
		"have registered": func(p *sim.Project) {
			p.Networks["default"].Firewalls = []*compute.Firewall{{Direction: "EGRESS", Denied: []*compute.FirewallDenied{{IPProtocol: "all"}}}}
		},
		"restrictNonCmekServices": policy("gcp.restrictNonCmekServices", sim.Policy{Denied: []string{"is:container.googleapis.com"}}),
		"vmExternalIpAccess":      policy("compute.vmExternalIpAccess", sim.Policy{DenyAll: true}),
		"requireShieldedVm":       policy("compute.requireShieldedVm", sim.Policy{Enforced: true}),
		"resourceLocations":       policy("gcp.resourceLocations", sim.Policy{Allowed: []string{"in:eu-locations"}}),
		"": func(p *sim.Project) {
			p.Policies["gcp.resourceLocations"] = sim.Policy{Allowed: []string{"in:us-locations"}}
			p.Policies["compute.restrictVpcPeering"] = sim.Policy{DenyAll: true}
			p.Bindings.Revoke(sim.ServiceAgentRole, p.GKEAgent())
			p.Inherited.Grant(sim.ServiceAgentRole, p.GKEAgent())
		},
	} {
		r := newRig(t, sim.Options{})
		r.EditProject(project, edit)
		if got := r.outcome(small()); !strings.Contains(got, words) || (words == "" && got != "") {
			t.Errorf("got %q, want %q", got, words)
		}
	}
}

// outcome returns what a create fails with, early or late.
func (r *rig) outcome(c *container.Cluster) string {
	op, err := r.create(c)
	if err != nil {
		return err.Error()
	}
	r.Finish()
	return must(r.poll(op)).StatusMessage
}

func TestSharedVPCNeedsTheHostsGrants(t *testing.T) {
	r := newRig(t, sim.Options{})
	request := &container.Cluster{Name: "web", InitialNodeCount: 1, Network: "projects/host/global/networks/default"}
	r.EditProject(project, func(p *sim.Project) { p.Host = "host" })
	want(t, "host", must(r.compute.Projects.GetXpnHost(project).Do()).Name, "host")
	want(t, "without grants", strings.Contains(r.outcome(request), "compute.subnetworks.get"), true)

	service := r.Project(project)
	r.Remove("web", "")
	r.EditProject("host", func(p *sim.Project) {
		p.Bindings["roles/compute.networkUser"] = []string{service.GKEAgent(), service.APIsAgent()}
		p.Bindings.Grant("roles/container.hostServiceAgentUser", service.GKEAgent())
	})
	want(t, "with grants", r.outcome(request), "")
}

func TestRangesAreAllottedAndRunOut(t *testing.T) {
	r := newRig(t, sim.Options{})
	with := func(name, block string, nodes int64) string {
		return r.outcome(&container.Cluster{Name: name, InitialNodeCount: nodes, IpAllocationPolicy: &container.IPAllocationPolicy{ClusterIpv4CidrBlock: block}})
	}
	want(t, "first two", with("a", "", 1)+with("b", "/22", 4), "")
	want(t, "ranges", r.Cluster("a").ClusterIpv4Cidr+" "+r.Cluster("b").ClusterIpv4Cidr, "10.4.0.0/14 10.8.0.0/22")
	want(t, "on the subnet", len(must(r.compute.Subnetworks.Get(project, "us-central1", "default").Do()).SecondaryIpRanges), 2)
	want(t, "overlap", strings.Contains(with("c", "10.5.0.0/16", 1), "conflicts with"), true)
	want(t, "too small", strings.Contains(with("d", "/22", 5), "IP_SPACE_EXHAUSTED"), true)
}

func TestQuotaFollowsClusters(t *testing.T) {
	r := newRig(t, sim.Options{})
	usage := func() (used []string) {
		for _, q := range must(r.compute.Regions.Get(project, "us-central1").Do()).Quotas {
			if q.Usage != 0 && strings.Contains(q.Metric, "CPUS") {
				used = append(used, fmt.Sprint(q.Metric, "=", q.Usage))
			}
		}
		return used
	}
	r.seed(&container.Cluster{Name: "web", NodePools: []*container.NodePool{
		{Name: "a", InitialNodeCount: 2}, {Name: "b", InitialNodeCount: 1, Config: &container.NodeConfig{MachineType: "n2-standard-8", Spot: true}},
	}})
	want(t, "usage", fmt.Sprint(usage()), "[CPUS=4 N2_CPUS=8]")
	r.EditProject(project, func(p *sim.Project) { p.Quotas["PREEMPTIBLE_CPUS"] = sim.Quota{Limit: 8} })
	r.Resize("web", "a", 3)
	want(t, "with Spot quota", fmt.Sprint(usage()), "[CPUS=6 PREEMPTIBLE_CPUS=8]")
	_, err := r.pools.SetSize(web+"/nodePools/b", &container.SetNodePoolSizeRequest{NodeCount: 2}).Do()
	wantError(t, err, 403, "PREEMPTIBLE_CPUS")
	r.Remove("web", "")
	want(t, "afterwards", len(usage()), 0)
}

func TestTheReadsOfOtherServices(t *testing.T) {
	r := newRig(t, sim.Options{Scenario: "strict-policies,api-disabled"})
	r.EditProject(project, func(p *sim.Project) {
		p.Number, p.Folder, p.DeniedPermissions = 42, "7", []string{"a.b.c"}
		p.Inherited.Grant("roles/viewer", "user:a@example.com")
		p.Networks["default"].Peers = map[string][]string{"peer": {"10.9.0.0/16"}}
	})
	const (
		crm  = "cloudresourcemanager.googleapis.com/v1/projects/demo-project"
		gce  = "compute.googleapis.com/compute/v1/projects/demo-project"
		acct = "iam.googleapis.com/v1/projects/-/serviceAccounts/"
	)
	for _, c := range [][4]string{
		{crm, "", ".projectNumber", "42"},
		{crm + ":getAncestry", "{}", ".ancestor.1.resourceId.id", "7"},
		{crm + ":getIamPolicy", "{}", ".bindings.1.role", sim.ServiceAgentRole},
		{crm + ":testIamPermissions", `{"permissions":["a.b.c","d.e.f"]}`, ".permissions", "d.e.f"},
		{crm + ":getEffectiveOrgPolicy", `{"constraint":"constraints/compute.vmExternalIpAccess"}`, ".listPolicy.allValues", "DENY"},
		{crm + ":getEffectiveOrgPolicy", `{"constraint":"constraints/compute.requireOsLogin"}`, ".booleanPolicy", "{}"},
		{"cloudresourcemanager.googleapis.com/v2/folders/7:getIamPolicy", "{}", ".bindings.0.role", "roles/viewer"},
		{"orgpolicy.googleapis.com/v2/projects/42/policies/gcp.resourceLocations:getEffectivePolicy", "", ".spec.rules.0.values.allowedValues", "in:europe-locations"},
		{"serviceusage.googleapis.com/v1/projects/42/services:batchGet?names=projects/42/services/container.googleapis.com", "", ".services.0.state", "DISABLED"},
		{"serviceusage.googleapis.com/v1/projects/42/services/container.googleapis.com:enable", "{}", ".done", "true"},
		{"container.googleapis.com/v1/projects/demo-project/aggregated/usableSubnetworks", "", ".subnetworks.0.ipCidrRange", "10.128.0.0/20"},
		{"cloudbilling.googleapis.com/v1/projects/demo-project/billingInfo", "", ".billingEnabled", "true"},
		{acct + "a@demo-project.iam.gserviceaccount.com", "", ".error.code", "404"},
		{"iam.googleapis.com/v1/projects/demo-project/serviceAccounts", `{"accountId":"a"}`, ".projectId", project},
		{acct + "a@demo-project.iam.gserviceaccount.com:testIamPermissions", `{"permissions":["iam.serviceAccounts.actAs"]}`, ".permissions", "iam.serviceAccounts.actAs"},
		{gce + "/zones/us-central1-a/machineTypes/n2-custom-6-8192", "", ".guestCpus", "6"},
		{gce + "/zones/us-central1-f/acceleratorTypes/nvidia-l4", "", ".error.message", "The resource 'projects/demo-project/zones/us-central1-f/acceleratorTypes/nvidia-l4' was not found"},
		{gce + "/zones/us-east1-a/machineTypes", "", ".error.code", "400"},
		{gce + "/zones?filter=" + "(region+eq+.*/us-east1)(name+ne+.*-b)&maxResults=1", "", ".items.0.name", "us-east1-c"},
		{gce + "/regions?maxResults=2&pageToken=2", "", ".nextPageToken", "4"},
		{gce + "/regions?fields=items(name,quotas/metric),nextPageToken", "", ".items.0.quotas.0.metric", "CPUS"},
		{gce + "/regions?fields=items(name,quotas/metric),nextPageToken", "", ".items.0.quotas.0.limit", ""},
		{gce + "/aggregated/subnetworks?fields=items/*/subnetworks(name)", "", ".items.regions/us-east1.subnetworks.0.name", "default"},
		{gce + "/regions?fields=name)", "", ".error.code", "400"},
		{gce + "/global/routes", "", ".items.0.destRange", "0.0.0.0/0"},
		{gce + "/global/networks/default/getEffectiveFirewalls", "", ".firewalls.0.direction", "INGRESS"},
		{gce + "/global/networks/default/listPeeringRoutes?peeringName=peer", "", ".items.0.destRange", "10.9.0.0/16"},
		{gce + "/global/networks", `{"name":"vpc"}`, ".status", "DONE"},
		{gce + "/regions/us-east1/subnetworks", `{"name":"a","network":"vpc","ipCidrRange":"10.0.0.0/24"}`, ".status", "DONE"},
		{gce + "/regions/us-east1/subnetworks", `{"name":"b","network":"vpc","ipCidrRange":"10.0.0.0/16"}`, ".error.code", "400"},
		{gce + "/aggregated/subnetworks?filter=name%3Da", "", ".items.regions/us-east1.subnetworks.0.ipCidrRange", "10.0.0.0/24"},
	} {
		method := http.MethodGet
		if c[1] != "" {
			method = http.MethodPost
		}
		_, reply := r.send(method, "https://"+c[0], c[1])
		want(t, c[0]+" "+c[2], leaves(reply, "", map[string]string{})[c[2]], c[3])
	}
}

func BenchmarkFleet(b *testing.B) {
	r := newRig(b, sim.Options{Log: func(sim.Request) {}})
	pools := []*container.NodePool{autoscaled("a"), autoscaled("b"), autoscaled("c")}
	for i := range 1000 {
		r.seed(&container.Cluster{Name: fmt.Sprint("c", i), NodePools: pools})
	}
	get := func(url string) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				must(r.http.Get(url)).Body.Close() //nolint:bodyclose // It is closed.
			}
		}
	}
	b.Run("get", get(api+parent+"/clusters/c500"))
	b.Run("list", get(api+parent+"/clusters"))
	b.Run("groups", get("https://compute.googleapis.com/compute/v1/projects/"+project+"/aggregated/instanceGroupManagers"))
	b.Run("create", func(b *testing.B) {
		for b.Loop() {
			must(r.create(&container.Cluster{Name: "web", NodePools: pools}))
			r.Finish()
			r.Remove(project+"/"+zone+"/web", "")
		}
	})
}
