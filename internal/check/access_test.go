package check_test

import (
	"strings"

	"slipway/internal/cause"
	"slipway/internal/sim"
)

const (
	inHost             = `network = "projects/host/global/networks/shared"; subnetwork = "projects/host/regions/us-central1/subnetworks/sub"; ip_allocation_policy { cluster_secondary_range_name = "pods" }`
	hostRole, userRole = "roles/container.hostServiceAgentUser", "roles/compute.networkUser"
	nodeAccount        = "nodes@demo-project.iam.gserviceaccount.com"
	asNodeAccount      = `node_config { service_account = "` + nodeAccount + `" }`
)

// host sets up a Shared VPC that works, and then lets change spoil it.
func host(change func(host *sim.Project, subnet *sim.Subnet, agent string)) setup {
	return func(cloud *sim.Cloud) {
		cloud.EditProject(project, func(p *sim.Project) { p.Host = "host" })
		guest := cloud.Project(project)
		cloud.EditProject("host", func(p *sim.Project) {
			subnet := &sim.Subnet{Name: "sub", Region: "us-central1", Range: "192.168.0.0/24", Secondary: map[string]string{"pods": roomy}}
			p.Networks["shared"] = &sim.Network{Subnets: []*sim.Subnet{subnet}}
			p.Bindings.Grant(hostRole, guest.GKEAgent())
			p.Bindings[userRole] = []string{guest.GKEAgent(), guest.APIsAgent()}
			change(p, subnet, guest.GKEAgent())
		})
	}
}

func account(settings sim.Account, role string) setup {
	return edit(func(p *sim.Project) {
		if p.Accounts[nodeAccount] = settings; role != "" {
			p.Bindings.Grant(role, "serviceAccount:"+nodeAccount)
		}
	})
}

func disabled(apis ...string) setup { return edit(func(p *sim.Project) { p.DisabledServices = apis }) }

func denied(permissions ...string) setup {
	return edit(func(p *sim.Project) { p.DeniedPermissions = permissions })
}

var keysUnreadable = fault(sim.Refuse(403).Service("cloudkms"))

func gkeAgent() string {
	cloud, _ := sim.New(sim.Options{})
	return cloud.Project(project).GKEAgent()
}

func accessSituations() []situation {
	const nodeRole = "roles/container.defaultNodeServiceAccount"
	revoked := edit(func(p *sim.Project) { p.Bindings.Revoke(sim.ServiceAgentRole, p.GKEAgent()) })
	editor := edit(func(p *sim.Project) { p.Bindings.Grant("roles/editor", p.GKEAgent()) })
	inherited := edit(func(p *sim.Project) { p.Folder, p.Inherited = "42", sim.Bindings{sim.ServiceAgentRole: {p.GKEAgent()}} })
	noDefault := edit(func(p *sim.Project) { delete(p.Accounts, p.DefaultAccount()) })
	defaultIs := func(a sim.Account) setup { return edit(func(p *sim.Project) { p.Accounts[p.DefaultAccount()] = a }) }
	sound := account(sim.Account{}, nodeRole)
	grant := func(role string) string {
		return `"project":"host","role":"` + role + `","member":"` + gkeAgent() + `"`
	}
	return []situation{
		{name: "GKE", cause: cause.APIDisabled, says: "gcloud services enable container.googleapis.com --project=demo-project", cloud: with(disabled("container.googleapis.com")),
			near: with(disabled("krmapihosting.googleapis.com")), reports: "bank-of-anthos/issues/141 kubernetes-the-easy-way/pull/1"},
		{name: "the folder enables others", cause: cause.APIDisabled, says: "enable container.googleapis.com compute.googleapis.com", files: cluster("depends_on = [google_project_service.s]") + `resource "google_project_service" "s" { service = "dns.googleapis.com" }`,
			cloud: with(disabled("container.googleapis.com", "compute.googleapis.com"), revoked, noDefault), swap: []string{"dns.", "container."}, reports: "terraform-google-jx/issues/115"},
		{name: "no account", cause: cause.BillingDisabled, cloud: with(edit(func(p *sim.Project) { p.BillingDisabled = true })), near: with(fault(sim.Refuse(403).Service("cloudbilling"))), reports: "jx-tutorial/issues/38"},
		{name: "a name for an ID", cause: cause.ProjectInvalid, files: cluster(`project = "My Project"`), swap: []string{"My Project", "example.com:my-project"}},
		{name: "a key file that is not there", cause: cause.CredentialsMissing, warns: true, says: "key.json", files: cluster("") + `provider "google" { credentials = file("key.json") }`, swap: []string{`file("key.json")`, "null"}},
		{name: "an expired token", cause: cause.CredentialsRejected, cloud: with(fault(sim.Refuse(401))), near: with(fault(sim.Refuse(403)))},
		{name: "a developer", cause: cause.CallerPermissionMissing, says: "container.clusters.create", cloud: with(denied("container.clusters.create")), near: with(denied("container.clusters.delete")), reports: "examples/issues/150"},
		{name: "adding a pool", cause: cause.CallerPermissionMissing, files: cluster("") + pool(""), cloud: with(running("default-pool"), denied("container.clusters.update")), near: with(running("default-pool"), denied("container.clusters.create"))},
		{name: "the default account", cause: cause.ActAsMissing, cloud: with(defaultIs(sim.Account{NoActAs: true})), near: with(account(sim.Account{NoActAs: true}, "")), reports: "rancher/issues/10553"},
		{name: "Editor in its place", cause: cause.ServiceAgentRoleMissing, says: "--role=roles/container.serviceAgent", cloud: with(revoked, editor), near: with(revoked, editor, inherited), reports: "terraform-provider-google/issues/11431"},
		{name: "Editor, and the folder is hidden", cause: cause.ServiceAgentRoleMissing, cloud: with(revoked, editor, fault(sim.Refuse(403).If(pathHas(":getAncestry")))), near: with(revoked, fault(sim.Refuse(403).If(pathHas(":getIamPolicy"))))},
		{name: "no role, and the folder is hidden", cause: cause.ServiceAgentRoleMissing, warns: true, cloud: with(revoked, inherited, fault(sim.Refuse(403).If(pathHas("/folders/"))))},
		{name: "no role at all", cause: cause.ServiceAgentRoleMissing, files: cluster("") + `resource "google_project_iam_member" "g" { role = "roles/viewer"; member = "` + gkeAgent() + `" }`,
			cloud: with(revoked), swap: []string{"roles/viewer", sim.ServiceAgentRole}, reports: "provider-gcp/issues/436"},
		{name: "a custom role", cause: cause.ServiceAgentRoleMissing, warns: true, cloud: with(revoked, edit(func(p *sim.Project) { p.Bindings.Grant("projects/demo-project/roles/gke", p.GKEAgent()) }))},
		{name: "the APIs agent", cause: cause.ServiceAgentRoleMissing, warns: true, says: "cloudservices", cloud: with(edit(func(p *sim.Project) { p.Bindings.Revoke("roles/editor", p.APIsAgent()) })), reports: "terraform-provider-google/issues/16559",
			near: with(edit(func(p *sim.Project) {
				p.Bindings.Revoke("roles/editor", p.APIsAgent())
				p.Bindings.Grant("roles/compute.instanceGroupManagerServiceAgent", p.APIsAgent())
			}))},
		{name: "deleted", cause: cause.DefaultSAMissing, files: cluster("node_config { }"), cloud: with(noDefault, sound), swap: []string{"node_config { }", asNodeAccount},
			reports: "iap-connector/issues/13 terraform-google-gke-gitlab/issues/8 kubernetes_django_postgres_redis/issues/2"},
		{name: "only the throwaway pool needs it", cause: cause.DefaultSAMissing, says: "default pool", files: cluster("remove_default_node_pool = true; node_config { }") + pool(asNodeAccount) + foreign,
			cloud: with(noDefault, sound), swap: []string{"node_config { }", asNodeAccount}},
		{name: "disabled beside Autopilot's own", cause: cause.DefaultSAMissing, warns: true, files: autopilot(`cluster_autoscaling { auto_provisioning_defaults { service_account = "` + nodeAccount + `" } }`),
			cloud: with(defaultIs(sim.Account{Disabled: true}), sound), near: with(sound), reports: "terraform-provider-google/issues/20230"},
		{name: "a named one is disabled", cause: cause.DefaultSAMissing, files: cluster(asNodeAccount), cloud: with(account(sim.Account{Disabled: true}, nodeRole)), near: with(sound)},
		{name: "a named one, unless the folder creates it", cause: cause.DefaultSAMissing, files: cluster(asNodeAccount) + `resource "google_service_account" "a" { account_id = "other" }`, swap: []string{"other", "nodes"}},
		{name: "no role", cause: cause.NodeSARoleMissing, warns: true, files: cluster(asNodeAccount), cloud: with(account(sim.Account{}, "")), near: with(account(sim.Account{}, "roles/logging.logWriter"))},
		{name: "not a network user", cause: cause.SharedVPCPermission, says: userRole, files: cluster(inHost), reports: "kubernetes-engine/issues/302",
			cloud: with(host(func(p *sim.Project, _ *sim.Subnet, agent string) { p.Bindings.Revoke(userRole, agent) })),
			near: with(host(func(p *sim.Project, s *sim.Subnet, agent string) {
				p.Bindings.Revoke(userRole, agent)
				s.Bindings = sim.Bindings{userRole: {agent}}
			}))},
		{name: "not the host agent's user", cause: cause.SharedVPCPermission, says: hostRole, files: cluster(inHost), reports: "terraform-google-network/issues/97",
			cloud: with(host(func(p *sim.Project, _ *sim.Subnet, agent string) { p.Bindings.Revoke(hostRole, agent) })), near: with(host(func(*sim.Project, *sim.Subnet, string) {}))},
		{name: "the same plan destroys the grant", cause: cause.SharedVPCPermission, says: "destroying google_project_iam_member.g", reports: "kubernetes-engine/issues/616",
			files: plan(change("google_project_iam_member.g", "delete", grant(hostRole), ""),
				change(clusterAddress, "create", "", newCluster+`,"network":"projects/host/global/networks/shared","subnetwork":"projects/host/regions/us-central1/subnetworks/sub"`)),
			cloud: with(host(func(*sim.Project, *sim.Subnet, string) {})), swap: []string{hostRole, "roles/viewer"}},
		{name: "a key of another region", cause: cause.KMSPermission, warns: true, swap: []string{"europe-west1", "us-central1"}, cloud: with(keysUnreadable),
			files: cluster(`database_encryption { state = "ENCRYPTED"; key_name = "projects/keys/locations/europe-west1/keyRings/r/cryptoKeys/k" }`)},
		{name: "a grant that does not wait", cause: cause.WorkloadPoolMissing, warns: true, swap: []string{"[]", "[google_container_cluster.c]"}, reports: "kubernetes-engine/issues/916",
			files: cluster(`workload_identity_config { workload_pool = "demo-project.svc.id.goog" }`) +
				`resource "google_service_account_iam_member" "g" { role = "roles/iam.workloadIdentityUser"; member = "serviceAccount:demo-project.svc.id.goog[ns/app]"; depends_on = [] }`},
	}
}

func policySituations() []situation {
	enforced, denyAll := sim.Policy{Enforced: true}, sim.Policy{DenyAll: true}
	const externalIP, peering, locations = "compute.vmExternalIpAccess", "compute.restrictVpcPeering", "gcp.resourceLocations"
	allow := func(constraint string, values ...string) setup {
		return policy(constraint, sim.Policy{Allowed: values})
	}
	cmek := policy("gcp.restrictNonCmekServices", sim.Policy{Denied: []string{"container.googleapis.com"}})
	const key = `node_config { boot_disk_kms_key = "projects/keys/locations/us-central1/keyRings/r/cryptoKeys/k" }`
	old := serving("1.29.1-gke.1", "1.28.3-gke.1")
	return []situation{
		{name: "public nodes", cause: cause.PolicyExternalIP, says: "five minutes", files: cluster(`private_cluster_config { enable_private_nodes = false }`), cloud: with(policy(externalIP, denyAll)), swap: []string{"false", "true"},
			reports: "monolith-to-microservices/issues/113 infrastructure/pull/489 kubeflow-distribution/issues/121"},
		{name: "only named VMs may", cause: cause.PolicyExternalIP, cloud: with(allow(externalIP, "projects/demo-project/zones/us-central1-a/instances/bastion")),
			near: with(policy(externalIP, sim.Policy{Denied: []string{"projects/demo-project/zones/us-central1-a/instances/db"}}))},
		{name: "a public pool of a private cluster", cause: cause.PolicyExternalIP, files: cluster(privately) + pool(`network_config { enable_private_nodes = false }`), cloud: with(policy(externalIP, denyAll)), swap: []string{"false", "true"}},
		{name: "unless the folder lifts it", cause: cause.PolicyExternalIP, files: cluster("") + `resource "google_project_organization_policy" "o" { constraint = "compute.other" }`,
			cloud: with(policy(externalIP, denyAll)), swap: []string{"compute.other", externalIP}},
		{name: "shielded nodes are not Secure Boot", cause: cause.PolicyShieldedVM, files: cluster(`enable_shielded_nodes = true; node_config { shielded_instance_config { enable_secure_boot = false } }`),
			cloud: with(policy("compute.requireShieldedVm", enforced)), swap: []string{"false", "true"}, reports: "learn-terraform-provision-gke-cluster/issues/8"},
		{name: "Autopilot has it", cause: cause.PolicyShieldedVM, files: regional(""), cloud: with(policy("compute.requireShieldedVm", enforced)), swap: []string{"initial_node_count = 1", "enable_autopilot = true"}},
		{name: "the throwaway pool has no key", cause: cause.PolicyCMEK, says: "default pool", files: cluster("remove_default_node_pool = true; node_config { }") + pool(key) + foreign,
			cloud: with(cmek, keysUnreadable), swap: []string{"node_config { }", key}, reports: "kubernetes-engine/issues/2344 kubernetes-engine/issues/2008"},
		{name: "other services", cause: cause.PolicyCMEK, cloud: with(cmek), near: with(policy("gcp.restrictNonCmekServices", sim.Policy{Denied: []string{"bigquery.googleapis.com"}}))},
		{name: "a zone outside", cause: cause.PolicyLocations, files: cluster(`location = "northamerica-northeast1-c"`), cloud: with(allow(locations, "in:us-locations")),
			near: with(allow(locations, "in:northamerica-locations")), reports: "feedback/issues/351"},
		{name: "an unknown group", cause: cause.PolicyLocations, cloud: with(allow(locations, "in:europe-west1-locations", "is:us-east1")), near: with(allow(locations, "in:low-carbon-locations"))},
		{name: "a pool's zone is denied", cause: cause.PolicyLocations, files: regional("") + pool(`node_locations = ["us-central1-f"]`), cloud: with(policy(locations, sim.Policy{Denied: []string{"us-central1-f"}})), swap: []string{"-f", "-b"}},
		{name: "routes-based", cause: cause.PolicyIPForward, files: cluster(`networking_mode = "ROUTES"`), cloud: with(policy("compute.vmCanIpForward", denyAll)),
			near: with(allow("compute.vmCanIpForward", "under:projects/demo-project")), reports: "terraform-provider-google/issues/4989"},
		{name: "VPC-native", cause: cause.PolicyIPForward, warns: true, cloud: with(policy("compute.vmCanIpForward", denyAll))},
		{name: "only the company's images", cause: cause.PolicyTrustedImages, warns: true, cloud: with(allow("compute.trustedImageProjects", "projects/golden")),
			near: with(allow("compute.trustedImageProjects", "projects/golden", "is:projects/gke-node-images"))},
		{name: "Standard", cause: cause.PolicySerialLogging, files: cluster(`node_config { metadata = { serial-port-logging-enable = "true" } }`), cloud: with(policy("compute.disableSerialPortLogging", enforced)), swap: []string{"true", "false"}},
		{name: "Autopilot", cause: cause.PolicySerialLogging, warns: true, files: autopilot(""), cloud: with(policy("compute.disableSerialPortLogging", enforced)), reports: "kubernetes-engine-samples/issues/314"},
		{name: "a private cluster before 1.29", cause: cause.PolicyVPCPeering, files: autopilot(privately + `; min_master_version = "1.28"`), cloud: with(old, policy(peering, denyAll)), swap: []string{"1.28", "1.29"},
			reports: "pubsec-declarative-toolkit/issues/812"},
		{name: "Google is not allowed", cause: cause.PolicyVPCPeering, files: cluster(privately + `; min_master_version = "1.28"`), cloud: with(old, allow(peering, "under:organizations/7")),
			near: with(old, allow(peering, "under:organizations/7", "under:organizations/433637338589"))},
	}
}

func pathHas(part string) func(sim.Request) bool {
	return func(r sim.Request) bool { return strings.Contains(r.Path, part) }
}
