package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
)

// How long creates take to fail. The first two are published samples.
const (
	agentFailureTime        = 40 * time.Second
	peeringFailureTime      = 8*time.Minute + 40*time.Second
	vmFailureTime           = time.Minute
	registrationFailureTime = 20 * time.Minute
)

// admit judges a create by the project's state. It returns the error with which
// GKE refuses it, or else the failure that it will end in, if any. For a new
// cluster, before is nil and pool is "".
func (w *world) admit(record, before *cluster, pool string) (*Outcome, error) {
	a := admission{world: w, project: w.project(record.Project), cluster: record, newCluster: before == nil}
	a.pools = record.Resource.NodePools
	if pool != "" {
		a.pools = []*container.NodePool{record.pool(pool)}
	}
	var err error
	a.site, err = w.siteOf(record)
	if err != nil {
		return nil, err
	}
	if a.project.BillingDisabled {
		return nil, forbidden("This API method requires billing to be enabled. Please enable billing on project #%d and retry.",
			a.project.Number).withInfo("BILLING_DISABLED", "googleapis.com", nil)
	}
	if slices.Contains(a.project.DisabledServices, "compute.googleapis.com") {
		return nil, serviceDisabled(a.project, "compute.googleapis.com")
	}
	for _, pool := range a.pools {
		if err := cmp.Or(a.checkAccount(pool), a.checkEncryption(pool), a.checkReservation(pool)); err != nil {
			return nil, err
		}
	}
	if err := a.project.checkQuota(record, before); err != nil {
		return nil, err
	}

	if failure := cmp.Or(a.agentRoles(), a.sharedVPC(), a.rangeConflict(), a.peering()); failure != nil {
		return failure, nil
	}
	for _, pool := range a.pools {
		if failure := cmp.Or(a.locations(pool), a.vmCreation(pool), a.stock(pool), a.registration(pool)); failure != nil {
			failure.Pools = func(other *container.NodePool) bool { return other.Name == pool.Name }
			return failure, nil
		}
	}
	return nil, nil
}

// admission is one create that is being judged. Its check methods return a
// refusal, and the others the failure that an accepted create ends in, or nil.
type admission struct {
	world   *world
	project *project
	cluster *cluster
	site    site
	// pools are those being created, and newCluster is whether the cluster is too.
	pools      []*container.NodePool
	newCluster bool
}

// findAccount looks for a service account in the project that its email names, or else in home.
func (w *world) findAccount(home *project, email string) (*project, Account, bool) {
	name, domain, _ := strings.Cut(email, "@")
	if id, ok := strings.CutSuffix(domain, ".iam.gserviceaccount.com"); ok {
		home = w.project(id)
	} else if number, ok := strings.CutSuffix(name, "-compute"); ok {
		home = w.project(number)
	}
	if home == nil {
		return nil, Account{}, false
	}
	account, ok := home.Accounts[email]
	return home, account, ok
}

func (a admission) checkAccount(pool *container.NodePool) error {
	name := pool.Config.ServiceAccount
	if a.cluster.autopilot() {
		name = a.cluster.Resource.Autoscaling.AutoprovisioningNodePoolDefaults.ServiceAccount
	}
	email := name
	if name == "default" {
		email = a.project.DefaultAccount()
	}
	_, account, exists := a.world.findAccount(a.project, email)
	switch {
	case !exists && !a.project.Lenient:
		return invalid("Service account %q does not exist.", email)
	case account.Disabled:
		return invalid("Service account %q is disabled.", email)
	case account.NoActAs || slices.Contains(a.project.DeniedPermissions, actAs):
		return invalid("The user does not have access to service account %q. "+
			"Ask a project owner to grant you the iam.serviceAccountUser role on the service account.", name)
	}
	return nil
}

const actAs = "iam.serviceAccounts.actAs"

func (a admission) checkEncryption(pool *container.NodePool) error {
	policy, key := a.project.Policies["gcp.restrictNonCmekServices"], pool.Config.BootDiskKmsKey
	if a.cluster.autopilot() {
		key = a.cluster.Resource.Autoscaling.AutoprovisioningNodePoolDefaults.BootDiskKmsKey
	}
	if key == "" && (!policy.allows("container.googleapis.com") || !policy.allows("compute.googleapis.com")) {
		return precondition("Failed precondition: Constraint `constraints/gcp.restrictNonCmekServices` violated for `projects/%s` "+
			"attempting to create a resource without specifying a KMS CryptoKey.", a.project.ID)
	}
	return nil
}

func (a admission) checkReservation(pool *container.NodePool) error {
	affinity := orZero(pool.Config.ReservationAffinity)
	if affinity.ConsumeReservationType != "SPECIFIC_RESERVATION" || len(affinity.Values) == 0 || a.project.Lenient {
		return nil
	}
	owner, name := a.world.project(cmp.Or(segmentAfter(affinity.Values[0], "projects"), a.project.ID)), lastSegment(affinity.Values[0])
	for _, zone := range pool.Locations {
		r, ok := owner.Reservations[zone+"/"+name]
		if !ok || r.MachineType != pool.Config.MachineType {
			return invalid("Reservation %q not found for machine type %s in zone %q.", name, pool.Config.MachineType, zone)
		}
		if short := pool.InitialNodeCount - (r.Count - r.InUse); short > 0 {
			return exhausted("Reservation does not have enough resources for the request: "+
				"specific reservation %q is insufficient for node pool %q at zone %q: "+
				"required %d and short of %d VM count of machine type %s.",
				name, pool.Name, zone, pool.InitialNodeCount, short, r.MachineType)
		}
	}
	return nil
}

// failsEarly is a create that fails before it has made any VM.
func failsEarly(format string, args ...any) *Outcome {
	return &Outcome{Takes: agentFailureTime, Message: fmt.Sprintf(format, args...)}
}

// instancePath is a VM's path, as the message of a VMError writes it.
const instancePath = "projects/{project}/zones/{zone}/instances/{instance}"

func failsToMakeVMs(code, message string) *Outcome {
	return &Outcome{Takes: vmFailureTime, VMError: vmError(code, message)}
}

func (a admission) agentRoles() *Outcome {
	p := a.project
	switch {
	case !p.holds(p.GKEAgent(), ServiceAgentRole, "roles/owner") && a.newCluster:
		return failsEarly("Failed to create cluster")
	case !p.holds(p.GKEAgent(), ServiceAgentRole, "roles/owner"):
		return failsEarly("Google Compute Engine: Required 'compute.regions.get' permission for 'projects/%s/regions/%s'.",
			p.ID, regionOf(a.cluster.Location))
	case !p.holds(p.APIsAgent(), "roles/editor", "roles/owner", "roles/compute.instanceGroupManagerServiceAgent"):
		return failsToMakeVMs("PERMISSIONS_ERROR", "Required 'compute.instances.create' permission for '"+instancePath+"'")
	}
	return nil
}

func (a admission) sharedVPC() *Outcome {
	p, host := a.project, a.site.host
	if host == p || p.Lenient {
		return nil
	}
	const networkUser = "roles/compute.networkUser"
	for _, agent := range []string{p.GKEAgent(), p.APIsAgent()} {
		onProject := host.holds(agent, networkUser, "roles/editor", "roles/owner")
		onSubnet := slices.Contains(a.site.subnet.Bindings[networkUser], agent)
		if p.Host != host.ID || (!onProject && !onSubnet) {
			return failsEarly("Google Compute Engine: Required 'compute.subnetworks.get' permission for '%s'.", a.site.subnetPath())
		}
	}
	if !host.holds(p.GKEAgent(), "roles/container.hostServiceAgentUser", "roles/owner") {
		return failsEarly("Required \"container.hostServiceAgent.use\" permission(s) for \"projects/%s\".", host.ID)
	}
	return nil
}

func (a admission) rangeConflict() *Outcome {
	if !a.newCluster || a.project.Lenient {
		return nil
	}
	taken := a.project.rangesIn(a.site)
	for _, own := range a.cluster.ownRanges(a.site.subnet) {
		for _, other := range taken {
			if own.prefix.Overlaps(other.prefix) {
				return failsEarly("Retry budget exhausted (10 attempts): Google Compute Engine: Invalid IPCidrRange: "+
					"%s conflicts with reserved IP range '%s'.", own.prefix, other.prefix)
			}
		}
		taken = append(taken, own)
	}
	return nil
}

// peering fails the private clusters that still peer with Google's network: those up to 1.28.
func (a admission) peering() *Outcome {
	r := a.cluster.Resource
	if !a.newCluster || !r.NetworkConfig.DefaultEnablePrivateNodes || minorOf(r.CurrentMasterVersion) > 28 {
		return nil
	}
	return a.project.peeringOutcome(a.cluster.Location)
}

// peeringOutcome is how a create that peers with Google's network fails under the project's policy, or nil.
func (p *Project) peeringOutcome(location string) *Outcome {
	peer := fmt.Sprintf("projects/gke-prod-%s-%s/global/networks/gke-n%s-net", regionOf(location), digest(4, location), digest(20, p.ID))
	// Google's organisation, under which its control-plane networks sit.
	if p.Policies["compute.restrictVpcPeering"].allows(peer, "under:organizations/433637338589") {
		return nil
	}
	const message = "Constraint constraints/compute.restrictVpcPeering violated for project %d. Peering the network %s is not allowed."
	return &Outcome{Takes: peeringFailureTime, Message: fmt.Sprintf(message, p.Number, peer)}
}

// allowsLocation applies gcp.resourceLocations to a zone or a region.
func (p *Project) allowsLocation(location string) bool {
	region := regionOf(location)
	continent, _, _ := strings.Cut(region, "-")
	values := []string{location, region, "in:" + region + "-locations", "in:" + continent + "-locations"}
	if continent == "europe" && region != "europe-west2" && region != "europe-west6" {
		values = append(values, "in:eu-locations")
	}
	return p.Policies["gcp.resourceLocations"].allows(values...)
}

func (a admission) locations(pool *container.NodePool) *Outcome {
	for _, zone := range pool.Locations {
		if !a.project.allowsLocation(zone) {
			return failsEarly("Location ZONE:%s violates constraint constraints/gcp.resourceLocations on the resource "+
				"projects/%s/zones/%[1]s/instanceGroupManagers/%[3]s.", zone, a.project.ID, a.cluster.group(pool.Name, zone).name)
		}
	}
	return nil
}

// vmCreation finds what keeps Compute Engine from creating the pool's VMs.
func (a admission) vmCreation(pool *container.NodePool) *Outcome {
	p := a.project
	violated := func(constraint, advice string) *Outcome {
		message := fmt.Sprintf("Constraint constraints/%s violated for project %d. %s", constraint, p.Number, advice)
		return failsToMakeVMs("CONDITION_NOT_MET", message)
	}
	switch {
	case a.cluster.Nodes[pool.Name].total() == 0 && !a.cluster.autopilot():
		return nil
	case !pool.NetworkConfig.EnablePrivateNodes && !p.Policies["compute.vmExternalIpAccess"].allows():
		return violated("compute.vmExternalIpAccess", "Add instance "+instancePath+" to the constraint to use external IP with it.")
	case p.Policies["compute.requireShieldedVm"].Enforced && !pool.Config.ShieldedInstanceConfig.EnableSecureBoot:
		return violated("compute.requireShieldedVm", "Secure Boot is not enabled in the 'shielded_instance_config' field.")
	case !vpcNative(a.cluster.Resource) && !p.Policies["compute.vmCanIpForward"].allows("under:projects/"+p.ID):
		return violated("compute.vmCanIpForward", "Enabling IP forwarding is not allowed for "+instancePath+".")
	case a.outOfAddresses(pool):
		return &Outcome{Takes: vmFailureTime, VMError: RangeExhausted(a.site.subnetPath())}
	}
	return nil
}

// outOfAddresses reports whether the cluster's nodes overflow the subnet or the pool's pod range.
func (a admission) outOfAddresses(pool *container.NodePool) bool {
	podRange := func(pool *container.NodePool) string {
		return cmp.Or(orZero(pool.NetworkConfig).PodIpv4CidrBlock, a.cluster.Resource.ClusterIpv4Cidr)
	}
	size := func(bits int) int64 { return 1 << min(max(32-bits, 0), 32) }
	var nodes, podAddresses int64
	for _, other := range a.cluster.Resource.NodePools {
		vms := a.cluster.Nodes[other.Name]
		if vms.Down {
			continue
		}
		nodes += vms.total()
		if podRange(other) == podRange(pool) {
			podAddresses += vms.total() * size(int(other.PodIpv4CidrSize))
		}
	}
	const reservedByGoogle = 4
	return nodes > size(parseRange(a.site.subnet.Range).Bits())-reservedByGoogle || podAddresses > size(parseRange(podRange(pool)).Bits())
}

// registration finds what keeps the pool's VMs from joining the cluster.
func (a admission) registration(pool *container.NodePool) *Outcome {
	nodes := a.cluster.Nodes[pool.Name].total()
	const message = "All cluster resources were brought up, but the cluster API is reporting that " +
		"only 0 nodes out of %d have registered. Cluster may be unhealthy."
	o := &Outcome{Takes: registrationFailureTime, Message: fmt.Sprintf(message, nodes)}
	switch {
	case nodes == 0:
		return nil
	case !a.site.network.reachesGoogle(pool.Config.Tags):
		o.Unregistered = NoEgress
	case needsMonitoringScope(pool) && !canMonitor(pool.Config.OauthScopes):
		o.Unregistered = NoScopes
	default:
		return nil
	}
	return o
}

// reachesGoogle reports whether VMs with these tags have a way out: some route
// of the network's own, and no rule that denies all egress ahead of any that allows some.
func (n *Network) reachesGoogle(tags []string) bool {
	var rules []*compute.Firewall
	for _, f := range n.Firewalls {
		applies := len(f.TargetTags) == 0 || slices.ContainsFunc(f.TargetTags, func(tag string) bool { return slices.Contains(tags, tag) })
		if f.Direction == "EGRESS" && !f.Disabled && applies {
			rules = append(rules, f)
		}
	}
	for _, deny := range rules {
		overruled := slices.ContainsFunc(rules, func(allow *compute.Firewall) bool {
			return len(allow.Allowed) > 0 && allow.Priority < deny.Priority
		})
		if deniesEverything(deny) && !overruled {
			return false
		}
	}
	return !n.NoDefaultRoute || len(n.Routes) > 0
}

func deniesEverything(rule *compute.Firewall) bool {
	everyProtocol := slices.ContainsFunc(rule.Denied, func(d *compute.FirewallDenied) bool { return d.IPProtocol == "all" })
	everywhere := len(rule.DestinationRanges) == 0 || slices.Contains(rule.DestinationRanges, "0.0.0.0/0")
	return everyProtocol && everywhere
}
