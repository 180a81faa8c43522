package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/sim/kubeapi"
)

// Scenario is a named way for the cloud to misbehave. What it does to projects
// lasts only while it is chosen. A fault that strikes a limited number of times
// stays spent for as long as the world is kept.
type Scenario struct {
	Name        string
	Description string

	project func(*Project)
	faults  []Fault
	// apps are deployed on each cluster.
	apps []kubeapi.App
	// storedName is the name under which kept worlds count the scenario's spent
	// faults, where that is not Name. It is part of the world's format.
	storedName string
}

// Scenarios returns every scenario.
func Scenarios() []Scenario {
	return slices.Concat(
		reportedScenarios(),
		controllerScenarios(),
		faultScenarios(),
		projectScenarios(),
		stockScenarios(),
		leftoverScenarios(),
		workloadScenarios(),
	)
}

const (
	createClusterCall = "clusters.create"
	createPoolCall    = "nodePools.create"
	// unhealthyTime is how long a create took to end with Unhealthy.
	unhealthyTime = 13*time.Minute + 53*time.Second
)

// reportedScenarios stage failures that people have reported in public.
func reportedScenarios() []Scenario {
	autoscaled := func(pool *container.NodePool) bool { return orZero(pool.Autoscaling).Enabled }
	createsAutoscaled := func(r Request) bool {
		_, pools := r.Creates()
		return slices.ContainsFunc(pools, autoscaled)
	}
	endsUnhealthy := func(leaves Remains) []Fault {
		outcome := Outcome{Takes: unhealthyTime, Message: Unhealthy, Leaves: leaves, Pools: autoscaled, SparesCluster: true}
		return []Fault{End(outcome).If(createsAutoscaled)}
	}
	return []Scenario{
		{
			Name:        "autoscaled-pool-unhealthy",
			Description: "Creating an autoscaled pool ends with \"kube-apiserver is unhealthy\", yet the pool settles and works.",
			faults:      endsUnhealthy(Settling),
		},
		{
			Name:        "autoscaled-pool-broken",
			Description: "As autoscaled-pool-unhealthy, but the pool stays in ERROR; it comes up only if created without autoscaling.",
			faults:      endsUnhealthy(Broken),
		},
		{
			Name:        "nodes-never-register",
			Description: "GKE of January 2018: version 1.8.4, image COS, and nodes that never register without the monitoring scope.",
			project: func(p *Project) {
				versions := []string{"1.8.5-gke.0", "1.8.4-gke.1", "1.7.11-gke.1"}
				p.Versions = &container.ServerConfig{
					DefaultClusterVersion: versions[2], ValidMasterVersions: versions, ValidNodeVersions: versions,
					DefaultImageType: "COS", ValidImageTypes: []string{"COS", "UBUNTU"},
				}
			},
		},
		{
			Name:        "empty-maintenance-policy",
			Description: "Replies have a maintenancePolicy with no window, and lack other optional parts.",
			faults: []Fault{
				DropFields("maintenancePolicy.window", "masterAuth.clientCertificateConfig", "notificationConfig", "progress").
					Service("container"),
			},
		},
		{
			Name:        "service-agent-role-missing",
			Description: "GKE's service agent has Editor instead of its own role: creates fail after 40 s with no reason given.",
			project: func(p *Project) {
				p.Bindings.Revoke(ServiceAgentRole, p.GKEAgent())
				p.Bindings.Grant("roles/editor", p.GKEAgent())
			},
		},
	}
}

// faultScenarios make requests and operations go wrong in a project that is sound.
func faultScenarios() []Scenario {
	once := func(name, description, call string, o Outcome) Scenario {
		return Scenario{Name: name, Description: description, faults: []Fault{End(o).On(call).Times(1)}}
	}
	with := func(name, description string, faults ...Fault) Scenario {
		return Scenario{Name: name, Description: description, faults: faults}
	}
	const noReason = "Failed to create cluster"
	return []Scenario{
		once("error-but-healthy", "The first cluster create ends with an error, but the cluster is healthy.",
			createClusterCall, Outcome{Message: Unhealthy, Leaves: Healthy}),
		once("slow-create", "The first cluster create takes two hours, and succeeds.",
			createClusterCall, Outcome{Takes: 2 * time.Hour}),
		once("operation-404", "The first cluster create succeeds, but its operation always answers 404.",
			createClusterCall, Outcome{Unrecorded: true}),
		once("operation-expires", "The first cluster create succeeds, and its operation expires as it ends.",
			createClusterCall, Outcome{Expires: true}),
		once("create-fails", "The first cluster create fails and leaves the cluster in ERROR.",
			createClusterCall, Outcome{Takes: 3 * time.Minute, Message: noReason}),
		once("create-fails-expired", "As create-fails, and the operation expires as it ends.",
			createClusterCall, Outcome{Takes: 3 * time.Minute, Message: noReason, Expires: true}),
		once("create-fails-removed", "The first cluster create fails, and GKE removes the cluster.",
			createClusterCall, Outcome{Takes: 3 * time.Minute, Message: noReason, Leaves: Nothing}),
		once("busy", "GKE upgrades the first cluster for five minutes as soon as it is created.",
			createClusterCall, Outcome{ThenBusy: 5 * time.Minute}),
		once("pool-error-but-healthy", "The first pool create ends with an error, but the pool is healthy.",
			createPoolCall, Outcome{Message: Unhealthy, Leaves: Healthy}),
		once("pool-settles", "The first pool create ends with an error; the pool shows ERROR, then RUNNING.",
			createPoolCall, Outcome{Message: Unhealthy, Leaves: Settling}),
		once("pool-quota", "The first pool create fails: its VMs exceed the CPU quota.",
			createPoolCall, Outcome{Takes: 5 * time.Minute, VMError: QuotaExceeded("CPUS", 24)}),
		once("pool-range", "The first pool create fails: the pod range is exhausted.",
			createPoolCall, Outcome{
				Takes:   5 * time.Minute,
				VMError: RangeExhausted("projects/{project}/regions/{region}/subnetworks/default"),
			}),
		once("pool-scopes", "The first pool create fails: its VMs run but never register.",
			createPoolCall, Outcome{
				Takes: registrationFailureTime, Unregistered: NoScopes,
				Message: "All cluster resources were brought up, but: only 0 nodes out of 1 have registered; cluster may be unhealthy.",
			}),
		with("stockout", "The first create of either kind meets a stockout, visible at once, and fails after 35 minutes.",
			End(Outcome{Takes: 35 * time.Minute, VMError: Stockout()}).On(createClusterCall, createPoolCall).Times(1)),
		with("lost-reply", "The replies to the first cluster create and the first pool create are lost.",
			LoseReply().On(createClusterCall).Times(1), LoseReply().On(createPoolCall).Times(1)),
		with("sparse-replies", "Replies lack legacyAbac, networkConfig and ipEndpointsConfig, on which the stock provider panics.",
			DropFields("legacyAbac", "networkConfig", "ipEndpointsConfig").Service("container")),
		with("bursts", "Of every twelve requests to GKE, two get 429 and one gets 503.",
			Refuse(http.StatusTooManyRequests).Service("container").Bursts(2, 12),
			Refuse(http.StatusServiceUnavailable).Service("container").Skip(4).Bursts(1, 10)),
		with("missing-zones", "Lists of clusters and operations reach no zone, and say so.", MissingZones()),
		with("reads-forbidden", "Every read gets 403.", Refuse(http.StatusForbidden).Reads()),
		with("gke-only", "Only GKE answers; every other service gets 403.",
			Refuse(http.StatusForbidden).If(func(r Request) bool {
				return !slices.Contains([]string{"container", "oauth2", "iamcredentials"}, r.Service)
			})),
		with("token-expires", "An access token gets 401 three minutes after its first use.", ExpireTokens(3*time.Minute)),
	}
}

// projectScenarios change the settings of every project.
func projectScenarios() []Scenario {
	return []Scenario{
		{
			Name:        "low-quota",
			Description: "A trial project's quotas: 8 CPUs, 250 GB of SSD, 4 addresses and no GPUs.",
			project: func(p *Project) {
				limits := map[string]float64{"CPUS": 8, "CPUS_ALL_REGIONS": 12, "SSD_TOTAL_GB": 250,
					"IN_USE_ADDRESSES": 4, "GPUS_ALL_REGIONS": 0}
				for metric, limit := range limits {
					p.Quotas[metric] = Quota{Limit: limit}
				}
			},
		},
		{
			Name:        "strict-policies",
			Description: "Organisation policy forbids external IPs, requires Secure Boot, and allows only European locations.",
			project: func(p *Project) {
				p.Policies["compute.vmExternalIpAccess"] = Policy{DenyAll: true}
				p.Policies["compute.requireShieldedVm"] = Policy{Enforced: true}
				p.Policies["gcp.resourceLocations"] = Policy{Allowed: []string{"in:europe-locations"}}
			},
		},
		{
			Name:        "api-disabled",
			Description: "The Kubernetes Engine API is not enabled.",
			project: func(p *Project) {
				p.DisabledServices = append(p.DisabledServices, "container.googleapis.com")
			},
		},
		{
			Name:        "no-network",
			Description: "There is no default network.",
			project:     func(p *Project) { delete(p.Networks, "default") },
		},
		{
			Name:        "no-egress",
			Description: "No network has a route out, so nodes never register.",
			project: func(p *Project) {
				for _, network := range p.Networks {
					network.NoDefaultRoute = true
				}
			},
		},
		{
			Name:        "lenient",
			Description: "Any network, range, account or machine that a file names is taken to exist; reading them gets 403.",
			project:     func(p *Project) { p.Lenient = true },
			faults: []Fault{Refuse(http.StatusForbidden).Reads().If(func(r Request) bool {
				kind, _, _ := strings.Cut(r.Call, ".")
				assumed := []string{"networks", "subnetworks", "usableSubnetworks", "routes",
					"reservations", "machineTypes", "acceleratorTypes"}
				return slices.Contains(assumed, kind) || r.Service == "iam"
			})},
		},
	}
}

// findScenarios resolves names joined by commas.
func findScenarios(names string) (chosen []Scenario, err error) {
	all := Scenarios()
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || r == ' ' }) {
		i := slices.IndexFunc(all, func(s Scenario) bool { return strings.EqualFold(s.Name, name) })
		if i < 0 {
			return nil, fmt.Errorf("there is no scenario %q: `slipway sim --list` shows them", name)
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// rememberedFaults returns the scenario's faults, with the limited ones counted in the world.
func (s Scenario) rememberedFaults() []Fault {
	faults := slices.Clone(s.faults)
	for i, f := range faults {
		if f.times > 0 && f.period == 0 {
			faults[i].remembered = fmt.Sprintf("%s/%d", cmp.Or(s.storedName, s.Name), i)
		}
	}
	return faults
}
