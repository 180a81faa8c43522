package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
)

// Project is the state of a project, as EditProject can change it. Every
// project starts healthy: all APIs on, the usual grants, no policy, ample
// quota and an auto-mode network named default.
type Project struct {
	ID     string `json:"id"`
	Number int64  `json:"number"`
	// Folder and Organization are the numbers of its ancestors, if it has any.
	Folder       string `json:"folder,omitempty"`
	Organization string `json:"organization,omitempty"`
	// Host is the project whose Shared VPC it may use.
	Host string `json:"host,omitempty"`

	BillingDisabled bool `json:"billingDisabled,omitempty"`
	// DisabledServices are names such as "container.googleapis.com". Their calls answer 403.
	DisabledServices []string `json:"disabledServices,omitempty"`
	// DeniedPermissions are those that the caller lacks, such as "container.clusters.create".
	DeniedPermissions []string `json:"deniedPermissions,omitempty"`
	// Bindings is the project's own IAM policy, and Inherited that of its nearest ancestor.
	Bindings  Bindings `json:"bindings,omitempty"`
	Inherited Bindings `json:"inherited,omitempty"`
	// Accounts are its service accounts, by email.
	Accounts map[string]Account `json:"accounts,omitempty"`
	// Policies are the effective organisation policies, by a name such as "compute.vmExternalIpAccess".
	Policies map[string]Policy `json:"policies,omitempty"`

	// Quotas overrides quotas by METRIC, in every region, or by REGION/METRIC.
	Quotas map[string]Quota `json:"quotas,omitempty"`
	// Networks are its VPC networks, by name.
	Networks map[string]*Network `json:"networks,omitempty"`
	// PodSpace is where GKE looks for a free pod range. The default is far
	// larger than the real 10.0.0.0/9, so that one network holds a fleet.
	PodSpace []string `json:"podSpace,omitempty"`
	// Reservations are Compute Engine's, by ZONE/NAME.
	Reservations map[string]Reservation `json:"reservations,omitempty"`
	// Resources are its disks and the parts of its load balancers.
	Resources Resources `json:"resources,omitempty"`
	// Unoffered withdraws machine and accelerator types, as ZONE/TYPE.
	Unoffered []string `json:"unoffered,omitempty"`
	// OutOfStock lists the machine types of which a zone has run out, as ZONE/TYPE, or as ZONE for all.
	OutOfStock []string `json:"outOfStock,omitempty"`
	// Versions is GKE's server config in every location.
	Versions *container.ServerConfig `json:"versions"`

	// Lenient lets a create refer to networks, ranges, accounts, reservations and hardware that do not exist.
	Lenient bool `json:"lenient,omitempty"`
}

// Bindings maps roles to members such as "serviceAccount:EMAIL".
type Bindings map[string][]string

// Grant gives member a role.
func (b Bindings) Grant(role, member string) { b[role] = union(b[role], []string{member}) }

// Revoke takes a role from member.
func (b Bindings) Revoke(role, member string) {
	b[role] = slices.DeleteFunc(b[role], func(m string) bool { return m == member })
	if len(b[role]) == 0 {
		delete(b, role)
	}
}

// Account is a service account.
type Account struct {
	DisplayName string `json:"displayName,omitempty"`
	Description string `json:"description,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`
	// NoActAs is set when the caller may not run VMs as it.
	NoActAs bool `json:"noActAs,omitempty"`
}

// Policy is an organisation policy: Enforced for a boolean constraint, the rest for a list.
type Policy struct {
	Enforced bool     `json:"enforced,omitempty"`
	DenyAll  bool     `json:"denyAll,omitempty"`
	Allowed  []string `json:"allowed,omitempty"`
	Denied   []string `json:"denied,omitempty"`
}

// Quota is a limit, and how much of it is used by things other than simulated clusters.
type Quota struct {
	Limit float64 `json:"limit"`
	Usage float64 `json:"usage,omitempty"`
}

// Reservation is reserved capacity.
type Reservation struct {
	MachineType string `json:"machineType"`
	Count       int64  `json:"count"`
	InUse       int64  `json:"inUse,omitempty"`
	// Open is set if any matching VM may use it, and not only one that names it.
	Open bool `json:"open,omitempty"`
}

// Network is a VPC network.
type Network struct {
	// Auto gives it a subnet of its own name in each region where Subnets has none.
	Auto    bool      `json:"auto,omitempty"`
	Subnets []*Subnet `json:"subnets,omitempty"`
	// NoDefaultRoute removes the route to the internet gateway. Subnets' routes are implied.
	NoDefaultRoute bool                `json:"noDefaultRoute,omitempty"`
	Routes         []*compute.Route    `json:"routes,omitempty"`
	Firewalls      []*compute.Firewall `json:"firewalls,omitempty"`
	// NAT lists the regions that have Cloud NAT.
	NAT []string `json:"nat,omitempty"`
	// Reserved are internal ranges held as global addresses, and Peers the ranges of peered networks, by name.
	Reserved map[string]string   `json:"reserved,omitempty"`
	Peers    map[string][]string `json:"peers,omitempty"`
}

// Subnet is a subnetwork.
type Subnet struct {
	Name   string `json:"name"`
	Region string `json:"region"`
	Range  string `json:"range"`
	// Secondary are its secondary ranges, by name. They are listed as Order says, then by name.
	Secondary           map[string]string `json:"secondary,omitempty"`
	Order               []string          `json:"order,omitempty"`
	PrivateGoogleAccess bool              `json:"privateGoogleAccess,omitempty"`
	Bindings            Bindings          `json:"bindings,omitempty"`
}

// ServiceAgentRole is the role without which GKE can create nothing.
const ServiceAgentRole = "roles/container.serviceAgent"

// GKEAgent returns GKE's service agent, as an IAM member.
func (p *Project) GKEAgent() string {
	return fmt.Sprintf("serviceAccount:service-%d@container-engine-robot.iam.gserviceaccount.com", p.Number)
}

// APIsAgent returns the Google APIs service agent, as an IAM member.
func (p *Project) APIsAgent() string {
	return fmt.Sprintf("serviceAccount:%d@cloudservices.gserviceaccount.com", p.Number)
}

// DefaultAccount returns the email of Compute Engine's default service account.
func (p *Project) DefaultAccount() string {
	return fmt.Sprintf("%d-compute@developer.gserviceaccount.com", p.Number)
}

// caller is who every request is taken to come from.
const caller = "user@example.com"

func newProject(id string) *Project {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		// A project that is named by its id gets a number of twelve digits from that id.
		hash, _ := strconv.ParseInt(digest(12, id), 16, 64)
		number = 1e11 + hash%9e11
	}
	p := &Project{
		ID: id, Number: number, Versions: currentVersions(),
		Networks: map[string]*Network{"default": {Auto: true, Firewalls: []*compute.Firewall{{
			Name: "default-allow-internal", Direction: "INGRESS", Priority: 65534, SourceRanges: []string{"10.128.0.0/9"},
			Allowed: []*compute.FirewallAllowed{{IPProtocol: "all"}},
		}}}},
		PodSpace: []string{"10.0.0.0/9", "100.64.0.0/10", "240.0.0.0/4"},
	}
	p.makeMaps()
	p.Accounts[p.DefaultAccount()] = Account{DisplayName: "Compute Engine default service account"}
	p.Bindings = Bindings{
		"roles/owner":                {"user:" + caller},
		"roles/editor":               {p.APIsAgent(), "serviceAccount:" + p.DefaultAccount()},
		ServiceAgentRole:             {p.GKEAgent()},
		"roles/compute.serviceAgent": {fmt.Sprintf("serviceAccount:service-%d@compute-system.iam.gserviceaccount.com", number)},
	}
	return p
}

// editable returns a copy in which no map is nil.
func (p *Project) editable() *Project {
	p = clone(p)
	p.makeMaps()
	return p
}

func (p *Project) makeMaps() {
	ensureMap(&p.Bindings)
	ensureMap(&p.Inherited)
	ensureMap(&p.Accounts)
	ensureMap(&p.Policies)
	ensureMap(&p.Quotas)
	ensureMap(&p.Networks)
	ensureMap(&p.Reservations)
}

func ensureMap[M ~map[string]V, V any](m *M) M {
	if *m == nil {
		*m = M{}
	}
	return *m
}

// holds reports whether member has one of the roles, here or by inheritance.
func (p *Project) holds(member string, roles ...string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		return slices.Contains(p.Bindings[role], member) || slices.Contains(p.Inherited[role], member)
	})
}

// offers reports whether a zone has a machine or accelerator type. zones are
// the zones and regions that the catalogue limits the type to, or nil.
func (p *Project) offers(zone, name string, zones []string) bool {
	return !slices.Contains(p.Unoffered, zone+"/"+name) &&
		(zones == nil || slices.Contains(zones, zone) || slices.Contains(zones, regionOf(zone)))
}

// allows reports whether a list policy admits something known by any of these values.
func (p Policy) allows(values ...string) bool {
	listed := func(list []string) bool {
		return slices.ContainsFunc(list, func(entry string) bool { return slices.Contains(values, strings.TrimPrefix(entry, "is:")) })
	}
	return !p.DenyAll && !listed(p.Denied) && (len(p.Allowed) == 0 || listed(p.Allowed))
}
