package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"google.golang.org/api/compute/v1"
)

// Networks and subnets can be created and deleted, so that the usual Terraform
// folder runs. Only what a Network or Subnet holds is kept, and it takes no time.
func networkWriteRoutes() []route {
	const (
		networks = computePath + "/global/networks"
		subnets  = computePath + "/regions/{region}/subnetworks"
	)
	all := []route{
		{pattern: "POST " + networks, name: "networks.insert", permission: "compute.networks.create", handle: (*Cloud).insertNetwork},
		{
			pattern: "DELETE " + networks + "/{name}", name: "networks.delete",
			permission: "compute.networks.delete", handle: (*Cloud).deleteNetwork,
		},
		{pattern: "POST " + subnets, name: "subnetworks.insert", permission: "compute.subnetworks.create", handle: (*Cloud).insertSubnet},
		{
			pattern: "DELETE " + subnets + "/{name}", name: "subnetworks.delete",
			permission: "compute.subnetworks.delete", handle: (*Cloud).deleteSubnet,
		},
	}
	done := func(_ *Cloud, call *call) (any, error) { return call.computeOperation(), nil }
	kinds := map[string]string{"/global": "globalOperations", "/regions/{region}": "regionOperations", "/zones/{zone}": "zoneOperations"}
	for scope, kind := range kinds {
		all = append(all,
			route{pattern: "GET " + computePath + scope + "/operations/{operation}", name: kind + ".get", handle: done},
			route{pattern: "POST " + computePath + scope + "/operations/{operation}/wait", name: kind + ".wait", reads: true, handle: done})
	}
	return all
}

// computeOperation is a finished operation in the call's scope.
func (c *call) computeOperation() *compute.Operation {
	op := &compute.Operation{
		Kind: "compute#operation", Name: cmp.Or(c.vars["operation"], fmt.Sprint("operation-", c.now.UnixMicro())),
		Status: "DONE", Progress: 100,
	}
	scope := c.project.link("/global")
	if region, ok := c.vars["region"]; ok {
		scope = c.project.link("/regions/" + region)
		op.Region = scope
	}
	if zone, ok := c.vars["zone"]; ok {
		scope = c.project.link("/zones/" + zone)
		op.Zone = scope
	}
	op.SelfLink = scope + "/operations/" + op.Name
	return op
}

var resourceNamePattern = lazyPattern(`[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?`)

func checkResourceName(name string) error {
	if !resourceNamePattern().MatchString(name) {
		return invalid("Invalid value for field 'resource.name': '%s'. Must be a match of regex '%s'.", name, resourceNamePattern())
	}
	return nil
}

func (c *Cloud) insertNetwork(call *call) (any, error) {
	request, err := bodyOf[compute.Network](call)
	if err := cmp.Or(err, checkResourceName(request.Name)); err != nil {
		return nil, err
	}
	if call.project.Networks[request.Name] != nil {
		return nil, alreadyExists("The resource 'projects/%s/global/networks/%s' already exists", call.project.ID, request.Name)
	}
	c.world.editProject(call.project, func(p *Project) { p.Networks[request.Name] = &Network{Auto: request.AutoCreateSubnetworks} })
	return call.computeOperation(), nil
}

func (c *Cloud) deleteNetwork(call *call) (any, error) {
	p, name := call.project, call.vars["name"]
	network := p.Networks[name]
	if network == nil {
		return nil, call.resourceNotFound()
	}
	if err := p.checkUnused("global/networks/" + name); err != nil {
		return nil, err
	}
	if len(network.Subnets) > 0 {
		return nil, inUse(site{host: p, name: name}.networkPath(), subnetPath(p.ID, network.Subnets[0]))
	}
	if err := p.checkVacant(network.subnets(name)...); err != nil {
		return nil, err
	}
	c.world.editProject(p, func(p *Project) { delete(p.Networks, name) })
	return call.computeOperation(), nil
}

func inUse(resource, user string) error {
	return invalid("The resource '%s' is already being used by '%s'", resource, user)
}

// checkVacant refuses subnets in which there is a cluster.
func (p *project) checkVacant(subnets ...*Subnet) error {
	clusters := p.clustersBySubnet()
	for _, s := range subnets {
		if path := subnetPath(p.ID, s); len(clusters[path]) > 0 {
			return inUse(path, clusters[path][0].path())
		}
	}
	return nil
}

func (c *Cloud) insertSubnet(call *call) (any, error) {
	request, err := bodyOf[compute.Subnetwork](call)
	if err := cmp.Or(err, checkResourceName(request.Name)); err != nil {
		return nil, err
	}
	p := call.project
	s := site{host: p, name: lastSegment(request.Network), subnet: &Subnet{
		Name: request.Name, Region: call.vars["region"], Range: request.IpCidrRange, PrivateGoogleAccess: request.PrivateIpGoogleAccess,
	}}
	s.network = p.Networks[s.name]
	if s.network == nil {
		return nil, notFound("The resource '%s' was not found", s.networkPath())
	}
	if existing, _ := p.findSubnet(s.subnet.Region, s.subnet.Name); existing != nil {
		return nil, alreadyExists("The resource '%s' already exists", s.subnetPath())
	}
	for _, r := range request.SecondaryIpRanges {
		ensureMap(&s.subnet.Secondary)[orZero(r).RangeName] = orZero(r).IpCidrRange
		s.subnet.Order = append(s.subnet.Order, orZero(r).RangeName)
	}
	taken := p.rangesIn(s)
	for _, cidr := range slices.AppendSeq([]string{s.subnet.Range}, maps.Values(s.subnet.Secondary)) {
		prefix := parseRange(cidr)
		if !prefix.IsValid() || prefix != prefix.Masked() {
			return nil, invalid("Invalid value for field 'resource.ipCidrRange': '%s'. Must be a CIDR address range.", cidr)
		}
		if i := slices.IndexFunc(taken, func(t takenRange) bool { return t.prefix.Overlaps(prefix) }); i >= 0 {
			return nil, invalid("Invalid IPCidrRange: %s conflicts with existing range '%s'.", cidr, taken[i].prefix)
		}
		taken = append(taken, takenRange{prefix: prefix})
	}
	c.world.editProject(p, func(p *Project) {
		if network := p.Networks[s.name]; network != nil {
			network.Subnets = append(network.Subnets, s.subnet)
		}
	})
	return call.computeOperation(), nil
}

func (c *Cloud) deleteSubnet(call *call) (any, error) {
	s, name := call.project.findSubnet(call.vars["region"], call.vars["name"])
	if s == nil {
		return nil, call.resourceNotFound()
	}
	if !slices.Contains(call.project.Networks[name].Subnets, s) {
		return nil, invalid("Cannot delete auto subnetwork from an auto subnet mode network.")
	}
	if err := call.project.checkVacant(s); err != nil {
		return nil, err
	}
	c.world.editProject(call.project, func(p *Project) {
		network := orZero(p.Networks[name])
		network.Subnets = slices.DeleteFunc(network.Subnets, func(other *Subnet) bool {
			return other.Name == s.Name && other.Region == s.Region
		})
	})
	return call.computeOperation(), nil
}
