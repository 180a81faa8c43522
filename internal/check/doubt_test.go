package check_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"

	"slipway/internal/cause"
	"slipway/internal/check"
	"slipway/internal/sim"
)

// A trial is one set-up, with the gravest finding of a cause that the built binary must give in it.
// Set-ups that work stand beside twins that have the real fault.
type trial struct {
	name  string
	files string
	cloud []setup
	// replies answers requests in the simulator's place, by a part of their URL.
	replies map[string]string
	// want is "" for no finding.
	want check.Severity
	says string
}

func runTrials(t *testing.T, id cause.ID, trials []trial) {
	t.Parallel()
	for _, c := range trials {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			report := runBinary(t, behind(t, answering(c.replies), c.cloud...), c.files)
			found := of(report, id)
			says := c.says == "" || slices.ContainsFunc(found, func(f check.Finding) bool { return strings.Contains(f.Message+f.Fix, c.says) })
			if severityOf(found) != c.want || !says || report.Failed() != (c.want == check.Error) {
				t.Errorf("want %q for %s, saying %q; got %+v", c.want, id, c.says, report.Findings)
			}
		})
	}
}

func answering(replies map[string]string) func(http.ResponseWriter, *http.Request, *sim.Cloud) bool {
	return func(w http.ResponseWriter, r *http.Request, _ *sim.Cloud) bool {
		for part, body := range replies {
			if strings.Contains(r.RequestURI, part) {
				fmt.Fprint(w, body)
				return true
			}
		}
		return false
	}
}

func forbidden(calls ...string) setup { return fault(sim.Refuse(http.StatusForbidden).On(calls...)) }

func TestAPoolIsInItsProvidersProject(t *testing.T) {
	files := func(provider string) string {
		return `provider "google" { alias = "b"; project = "project-b" }` + "\n" + cluster("") + pool("") + foreign +
			`resource "google_container_node_pool" "twin" { provider = ` + provider + `; name = "p"; cluster = "c"; location = "` + zone + `"; node_count = 1 }`
	}
	inB := func(cloud *sim.Cloud) { _ = cloud.Seed("project-b", zone, &container.Cluster{Name: "c"}) }
	runTrials(t, cause.AlreadyExists, []trial{
		{name: "another project", files: files("google.b"), cloud: with(inB)},
		{name: "the same project", files: files("google"), cloud: with(inB), want: check.Error},
	})
}

// twoProjects declares, in each of two projects, a subnet named gke with one range and a cluster of four nodes in it.
func twoProjects(subnetwork, rangeOfA, rangeOfB, usedByB string) string {
	one := func(name, has, uses string) string {
		return strings.NewReplacer("X", name, "HAS", has, "USES", uses).Replace(`provider "google" { alias = "X"; project = "project-X" }
resource "google_compute_network" "X" { provider = google.X; name = "vpc"; auto_create_subnetworks = false }
resource "google_compute_subnetwork" "X" { provider = google.X; name = "gke"; region = "us-central1"; network = google_compute_network.X.name; ip_cidr_range = "10.0.0.0/24"
secondary_ip_range { range_name = "HAS"; ip_cidr_range = "10.4.0.0/22" } }
resource "google_container_cluster" "X" { provider = google.X; name = "c"; location = "us-central1-a"; initial_node_count = 4; network = "vpc"; subnetwork = ` + subnetwork + `
ip_allocation_policy { cluster_secondary_range_name = "USES" } }
`)
	}
	return one("a", rangeOfA, rangeOfA) + one("b", rangeOfB, usedByB)
}

func TestASubnetIsThatOfTheClustersProject(t *testing.T) {
	var trials []trial
	for _, subnetwork := range []string{`"gke"`, "google_compute_subnetwork.X.name", "google_compute_subnetwork.X.self_link"} {
		trials = append(trials,
			trial{name: subnetwork + " with ranges of their own", files: twoProjects(subnetwork, "one", "two", "two")},
			trial{name: subnetwork + " with full ranges of one name", files: twoProjects(subnetwork, "pods", "pods", "pods")},
			trial{name: subnetwork + " with the other's range", files: twoProjects(subnetwork, "one", "two", "one"), want: check.Error})
	}
	runTrials(t, cause.SecondaryRangeInvalid, trials)
}

func TestWaysOutThatAreNoRoutes(t *testing.T) {
	const link = "https://www.googleapis.com/compute/v1/projects/demo-project/global/networks/"
	files, noRoute := cluster(inVPC+"; "+privately), vpc(roomy, routes())
	has := func(path string, resource map[string]any) setup {
		return edit(func(p *sim.Project) { p.AddResource(path, resource) })
	}
	endpoint := func(network string) setup {
		return has("global/forwardingRules/apis", map[string]any{"network": link + network, "target": "all-apis"})
	}
	router := has("regions/europe-west1/routers/r", map[string]any{"network": link + "vpc", "bgpPeers": []any{map[string]any{"name": "on-premises"}}})
	spoke := func(network string) map[string]string {
		return map[string]string{"/spokes": `{"spokes":[{"linkedVpcNetwork":{"uri":"` + link + network + `"}}]}`}
	}
	runTrials(t, cause.NodesNoEgress, []trial{
		{name: "none", files: files, cloud: with(noRoute), want: check.Error},
		{name: "an endpoint", files: files, cloud: with(noRoute, endpoint("vpc"))},
		{name: "another network's endpoint", files: files, cloud: with(noRoute, endpoint("default")), want: check.Error},
		{name: "an endpoint that the run adds", cloud: with(noRoute),
			files: files + `resource "google_compute_global_forwarding_rule" "e" { network = "vpc"; target = "all-apis" }`},
		{name: "BGP in another region, unless routing is regional", files: files, cloud: with(noRoute, router, dropsRoutingMode), want: check.Warning},
		{name: "BGP in another region, with regional routing", files: files, cloud: with(noRoute, router), want: check.Error},
		{name: "a spoke", files: files, cloud: with(noRoute), replies: spoke("vpc"), want: check.Warning},
		{name: "another network's spoke", files: files, cloud: with(noRoute), replies: spoke("default"), want: check.Error},
		{name: "spokes that cannot be read", files: files, cloud: with(noRoute, forbidden("spokes.list")), want: check.Warning},
		{name: "a denial for other sources", files: files, cloud: with(vpc(roomy, firewalls(deniedFrom("10.200.0.0/24"))))},
		{name: "a denial for all sources", files: files, cloud: with(vpc(roomy, firewalls(deniedFrom("0.0.0.0/0")))), want: check.Error},
	})
}

var dropsRoutingMode = fault(sim.DropFields("routingConfig").On("networks.get"))

func deniedFrom(cidr string) *compute.Firewall {
	rule := denyEgress()
	rule.SourceRanges = []string{cidr}
	return rule
}

func TestAPoolsOwnSubnetNeedsGoogleAccess(t *testing.T) {
	const other = "projects/host/regions/us-central1/subnetworks/other"
	files := cluster(strings.Replace(inHost, `"pods" }`, `"pods"; additional_ip_ranges_config { subnetwork = "`+other+`"; pod_ipv4_range_names = ["more"] } }`, 1)+"; "+privately) +
		pool(`network_config { subnetwork = "`+other+`" }`)
	access := func(on bool) setup {
		return host(func(p *sim.Project, own *sim.Subnet, _ string) {
			own.PrivateGoogleAccess = true
			p.Networks["shared"].Subnets = append(p.Networks["shared"].Subnets, &sim.Subnet{
				Name: "other", Region: "us-central1", Range: "192.168.1.0/24", Secondary: map[string]string{"more": "10.8.0.0/14"}, PrivateGoogleAccess: on,
			})
		})
	}
	runTrials(t, cause.NodesNoEgress, []trial{
		{name: "on", files: files, cloud: with(access(true))},
		{name: "off", files: files, cloud: with(access(false)), want: check.Warning, says: "Subnet other"},
	})
}

func TestAPolicyMayExemptATag(t *testing.T) {
	shielded := policy("compute.requireShieldedVm", sim.Policy{Enforced: true})
	grows := cluster("remove_default_node_pool = true") + pool("node_count = 2")
	throwaway := cluster("remove_default_node_pool = true") + foreign +
		pool("node_config { spot = true; shielded_instance_config { enable_secure_boot = true } }")
	runTrials(t, cause.PolicyShieldedVM, []trial{
		{name: "its conditions cannot be read", files: cluster(""), cloud: with(shielded, forbidden("policies.getEffectivePolicy")), want: check.Warning, says: "tag"},
		{name: "the project is exempt", files: cluster(""), cloud: with(shielded), replies: map[string]string{"requireShieldedVm:getEffectivePolicy": `{"spec":{"rules":[{"enforce":false}]}}`}},
		{name: "it is enforced", files: cluster(""), cloud: with(shielded), want: check.Error},
		{name: "a pool that starts empty", files: cluster("node_config { shielded_instance_config { enable_secure_boot = true } }") + pool("node_count = 0"), cloud: with(shielded), want: check.Warning},
		{name: "the fix for a pool that exists names the replacement", files: grows, cloud: with(running("p"), shielded), want: check.Error, says: "forces a replacement"},
		{name: "the fix for the default pool ignores later changes", files: throwaway, cloud: with(shielded), want: check.Error, says: "ignore_changes = [node_config]"},
	})
}

func TestAnUnusedReservationHoldsQuota(t *testing.T) {
	files := func(affinity string) string {
		return cluster(`initial_node_count = 5; node_config { machine_type = "n2-standard-4"; reservation_affinity { consume_reservation_type = "` + affinity + `" } }`)
	}
	reserved := func(r sim.Reservation) []setup {
		return with(quota("N2_CPUS", 20, 20), edit(func(p *sim.Project) { p.Reservations[zone+"/held"] = r }))
	}
	matching := reserved(sim.Reservation{MachineType: "n2-standard-4", Count: 5, Open: true})
	runTrials(t, cause.QuotaCPU, []trial{
		{name: "it matches", files: files("ANY_RESERVATION"), cloud: matching},
		{name: "by default", files: cluster(`initial_node_count = 5; node_config { machine_type = "n2-standard-4" }`), cloud: matching},
		{name: "it cannot be read", files: files("ANY_RESERVATION"), cloud: append(matching[:2:2], forbidden("reservations.list")), want: check.Warning},
		{name: "the pool takes none", files: files("NO_RESERVATION"), cloud: matching, want: check.Error},
		{name: "it is partly in use", files: files("ANY_RESERVATION"), cloud: reserved(sim.Reservation{MachineType: "n2-standard-4", Count: 5, InUse: 1, Open: true}), want: check.Error, says: "4 reserved"},
		{name: "it is of another type", files: files("ANY_RESERVATION"), cloud: reserved(sim.Reservation{MachineType: "n2-standard-2", Count: 10, Open: true}), want: check.Error},
		{name: "it must be named", files: files("ANY_RESERVATION"), cloud: reserved(sim.Reservation{MachineType: "n2-standard-4", Count: 5}), want: check.Error},
	})
}

func TestSharedVPCGrantsThatAreNotPlain(t *testing.T) {
	instead := func(change func(host *sim.Project, subnet *sim.Subnet, agent string)) []setup {
		return with(host(func(p *sim.Project, s *sim.Subnet, agent string) {
			p.Bindings.Revoke(userRole, agent)
			change(p, s, agent)
		}))
	}
	nothing := instead(func(*sim.Project, *sim.Subnet, string) {})
	conditional := `{"version":3,"bindings":[{"role":"` + userRole + `","members":["` + gkeAgent() + `"],"condition":{"expression":"true"}}]}`
	toGroup := func(role string) []setup {
		return instead(func(p *sim.Project, _ *sim.Subnet, _ string) { p.Bindings.Grant(role, "group:agents@example.com") })
	}
	runTrials(t, cause.SharedVPCPermission, []trial{
		{name: "none", files: cluster(inHost), cloud: nothing, want: check.Error},
		{name: "a condition", files: cluster(inHost), cloud: nothing, replies: map[string]string{"getIamPolicy?optionsRequestedPolicyVersion=3": conditional}},
		{name: "a condition in a reply of version 1", files: cluster(inHost),
			cloud: instead(func(_ *sim.Project, s *sim.Subnet, agent string) {
				s.Bindings = sim.Bindings{userRole + "_withcond_0a1b": {agent}}
			})},
		{name: "a group that administers networks", files: cluster(inHost), cloud: toGroup("roles/compute.networkAdmin"), want: check.Warning},
		{name: "a group that only views them", files: cluster(inHost), cloud: toGroup("roles/compute.networkViewer"), want: check.Error},
	})
}

func TestGKEsOwnServiceRangeIsShared(t *testing.T) {
	files := func(services string) string {
		return cluster(`ip_allocation_policy { services_ipv4_cidr_block = "` + services + `" }`)
	}
	neighbour := func(services string) []setup {
		return with(seed(zone, container.Cluster{Name: "first", IpAllocationPolicy: &container.IPAllocationPolicy{UseIpAliases: true, ServicesIpv4CidrBlock: services}}))
	}
	runTrials(t, cause.CIDRConflict, []trial{
		{name: "GKE's", files: files("34.118.224.0/20"), cloud: neighbour("")},
		{name: "the network's", files: files("10.100.0.0/20"), cloud: neighbour("10.100.0.0/20"), want: check.Error},
	})
}

func afterGrant(role, member string) string {
	return cluster("depends_on = [google_project_iam_member.g]") + `resource "google_service_account" "a" { account_id = "other" }
resource "google_project_iam_member" "g" { role = "` + role + `"; member = "` + member + `" }`
}

func TestTheRunMayGrantTheCallerARole(t *testing.T) {
	const me, created = "user:me@example.com", "serviceAccount:${google_service_account.a.email}"
	cannotCreate := with(denied("container.clusters.create"))
	runTrials(t, cause.CallerPermissionMissing, []trial{
		{name: "a role that would do", files: afterGrant("roles/container.admin", me), cloud: cannotCreate, want: check.Warning, says: "comes first"},
		{name: "a role that would not", files: afterGrant("roles/container.viewer", me), cloud: cannotCreate, want: check.Error},
		{name: "to a new account", files: afterGrant("roles/container.admin", created), cloud: cannotCreate, want: check.Error},
	})
}

func TestTheRunMayLetTheCallerActAs(t *testing.T) {
	noActAs := with(edit(func(p *sim.Project) { p.Accounts[p.DefaultAccount()] = sim.Account{NoActAs: true} }))
	runTrials(t, cause.ActAsMissing, []trial{
		{name: "Editor", files: afterGrant("roles/editor", "user:me@example.com"), cloud: noActAs, want: check.Warning},
		{name: "Viewer", files: afterGrant("roles/viewer", "user:me@example.com"), cloud: noActAs, want: check.Error},
	})
}

func TestAScriptThatComesFirstMayProvideWhatIsMissing(t *testing.T) {
	const script = `resource "null_resource" "script" { provisioner "local-exec" { command = "./network.sh" } }`
	runTrials(t, cause.NetworkMissing, []trial{
		{name: "it comes first", files: cluster(`network = "made"; depends_on = [null_resource.script]`) + script, want: check.Warning},
		{name: "it does not", files: cluster(`network = "made"`) + script, want: check.Error},
	})
}

func TestAClusterMustWaitForItsAPI(t *testing.T) {
	const others = `resource "google_project_service" "gke" { for_each = toset(["container.googleapis.com", "dns.googleapis.com"]); service = each.key }
resource "time_sleep" "pause" { create_duration = "60s"; depends_on = [google_project_service.gke] }
data "google_client_config" "late" { depends_on = [time_sleep.pause] }
`
	off := with(disabled("container.googleapis.com"))
	runTrials(t, cause.APIDisabled, []trial{
		{name: "it does not", files: others + cluster(""), cloud: off, want: check.Warning, says: "depends_on = [google_project_service.gke]"},
		{name: "directly", files: others + cluster("depends_on = [google_project_service.gke]"), cloud: off},
		{name: "through a resource", files: others + cluster("depends_on = [time_sleep.pause]"), cloud: off},
		{name: "through a data source", files: others + cluster("depends_on = [data.google_client_config.late]"), cloud: off},
		{name: "a service that is built on it", files: strings.Replace(others, "container.", "anthos.", 1) + cluster(""), cloud: off, want: check.Warning, says: "may bring"},
		{name: "only other services", files: strings.Replace(others, "container.", "pubsub.", 1) + cluster(""), cloud: off, want: check.Error},
		{name: "the API is on", files: others + cluster("")},
	})
}

func TestShortLivedPoolsNeedNoAutoRepair(t *testing.T) {
	files := func(settings string) string {
		return cluster(`release_channel { channel = "REGULAR" }`) + pool(`node_count = 0; autoscaling { total_max_node_count = 2 }; management { auto_repair = false }; `+settings)
	}
	runTrials(t, cause.ChannelNeedsAutoUpgrade, []trial{
		{name: "flex-start", files: files("node_config { flex_start = true }")},
		{name: "queued", files: files("queued_provisioning { enabled = true }")},
		{name: "neither", files: files("queued_provisioning { enabled = false }"), want: check.Warning},
	})
}

func TestNothingPassesAnEmulatedVersion(t *testing.T) {
	emulating := func(version string) []setup {
		return with(serving("1.41.1-gke.1", "1.42.1-gke.1", "1.40.1-gke.1"), running("q"), func(cloud *sim.Cloud) {
			cloud.EditCluster("c", func(c *container.Cluster) { c.CurrentEmulatedVersion = version })
		})
	}
	newPoolAt := func(version string) string {
		return plan(change(poolAddress, "create", "", newPool+`,"node_count":1,"version":"`+version+`"`))
	}
	upgrade := plan(change(clusterAddress, "update", oldCluster+`,"min_master_version":"1.41"`, oldCluster+`,"min_master_version":"1.42"`))
	const complete = "complete-control-plane-upgrade"
	runTrials(t, cause.VersionSkew, []trial{
		{name: "nodes past it", files: newPoolAt("1.41"), cloud: emulating("1.40"), want: check.Error, says: complete},
		{name: "nodes at it", files: newPoolAt("1.40"), cloud: emulating("1.40")},
		{name: "nodes, once the upgrade is complete", files: newPoolAt("1.41"), cloud: emulating("")},
		{name: "another minor upgrade", files: upgrade, cloud: emulating("1.40"), want: check.Error, says: complete},
	})
}

func TestAutopilotIgnoresTheAccountInNodeConfig(t *testing.T) {
	const provisioned = `cluster_autoscaling { auto_provisioning_defaults { service_account = "` + nodeAccount + `" } }`
	sound := with(account(sim.Account{}, "roles/logging.logWriter"))
	runTrials(t, cause.AutopilotIncompatible, []trial{
		{name: "there", files: autopilot(asNodeAccount), cloud: sound, want: check.Warning, says: "auto_provisioning_defaults.service_account"},
		{name: "where Autopilot takes it", files: autopilot(provisioned), cloud: sound},
		{name: "in both places", files: autopilot(asNodeAccount + "; " + provisioned), cloud: sound},
	})
}
