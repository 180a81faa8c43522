package sim

import (
	"maps"
	"slices"

	"google.golang.org/api/compute/v1"
)

const (
	computeBase = "https://www.googleapis.com/compute/v1/"
	computePath = "compute/compute/{version}/projects/{project}"
)

func catalogRoutes() []route {
	return slices.Concat(
		[]route{
			{pattern: "GET " + computePath, name: "projects.get", permission: "compute.projects.get", handle: (*Cloud).getComputeProject},
			{
				pattern: "GET " + computePath + "/getXpnHost", name: "projects.getXpnHost",
				permission: "compute.projects.get", handle: (*Cloud).getHostProject,
			},
		},
		collection("/regions", "regions", (*Cloud).regions, func(r *compute.Region) string { return r.Name }),
		collection("/zones", "zones", (*Cloud).zones, func(z *compute.Zone) string { return z.Name }),
		collection("/zones/{zone}/machineTypes", "machineTypes", (*Cloud).machineTypes,
			func(m *compute.MachineType) string { return m.Name }),
		collection("/zones/{zone}/acceleratorTypes", "acceleratorTypes", (*Cloud).acceleratorTypes,
			func(a *compute.AcceleratorType) string { return a.Name }),
		collection("/zones/{zone}/reservations", "reservations", (*Cloud).reservations,
			func(r *compute.Reservation) string { return r.Name }),
	)
}

// link returns the URL of one of the project's Compute Engine resources.
func (p *Project) link(path string) string { return computeBase + "projects/" + p.ID + path }

// checkZoneAndRegion refuses a Compute Engine path that names an unknown zone or region.
func (c *call) checkZoneAndRegion() error {
	if zone, ok := c.vars["zone"]; ok && !isZone(zone) {
		return invalid("Invalid value for field 'zone': '%s'. Unknown zone.", zone)
	}
	if region, ok := c.vars["region"]; ok && !isRegion(region) {
		return invalid("Invalid value for field 'region': '%s'. Unknown region.", region)
	}
	return nil
}

func (p *project) computeProject() *compute.Project {
	return &compute.Project{
		Kind: "compute#project", Name: p.ID, Id: uint64(p.Number), SelfLink: p.link(""), Quotas: p.quotas(global),
		DefaultServiceAccount: p.DefaultAccount(), DefaultNetworkTier: "PREMIUM", XpnProjectStatus: "UNSPECIFIED_XPN_PROJECT_STATUS",
	}
}

func (c *Cloud) getComputeProject(call *call) (any, error) {
	view := call.project.computeProject()
	if len(c.world.serviceProjectsOf(call.project.ID)) > 0 {
		view.XpnProjectStatus = "HOST"
	}
	return view, nil
}

func (c *Cloud) getHostProject(call *call) (any, error) {
	if call.project.Host == "" {
		return &compute.Project{}, nil
	}
	host := c.world.project(call.project.Host).computeProject()
	host.XpnProjectStatus = "HOST"
	return host, nil
}

func (c *Cloud) regions(call *call) (all []*compute.Region) {
	p := call.project
	for _, name := range slices.Sorted(maps.Keys(zonesByRegion())) {
		if !call.wanted(name) {
			continue
		}
		region := &compute.Region{
			Kind: "compute#region", Name: name,
			Description: name, Status: "UP", SelfLink: p.link("/regions/" + name), Quotas: p.quotas(name),
		}
		for _, zone := range zonesIn(name) {
			region.Zones = append(region.Zones, p.link("/zones/"+zone))
		}
		all = append(all, region)
	}
	return all
}

func (c *Cloud) zones(call *call) (all []*compute.Zone) {
	p := call.project
	for _, name := range zonesIn("-") {
		all = append(all, &compute.Zone{
			Kind: "compute#zone", Name: name, Description: name, Status: "UP",
			Region: p.link("/regions/" + regionOf(name)), SelfLink: p.link("/zones/" + name),
		})
	}
	return all
}

func (c *Cloud) machineTypes(call *call) (all []*compute.MachineType) {
	p, zone := call.project, call.vars["zone"]
	names := []string{call.vars["name"]}
	if names[0] == "" {
		names = slices.Sorted(maps.Keys(machines()))
	}
	for _, name := range names {
		m, ok := findMachine(name)
		if !ok || !p.offers(zone, name, m.zones) {
			continue
		}
		t := &compute.MachineType{
			Kind: "compute#machineType", Name: name, Zone: zone, GuestCpus: m.cpus, MemoryMb: m.memoryMB, IsSharedCpu: m.sharedCore,
			SelfLink: p.link("/zones/" + zone + "/machineTypes/" + name),
		}
		if m.gpus > 0 {
			t.Accelerators = []*compute.MachineTypeAccelerators{{GuestAcceleratorType: m.gpu, GuestAcceleratorCount: m.gpus}}
		}
		all = append(all, t)
	}
	return all
}

func (c *Cloud) acceleratorTypes(call *call) (all []*compute.AcceleratorType) {
	p, zone := call.project, call.vars["zone"]
	for _, a := range accelerators {
		if p.offers(zone, a.name, a.zones) {
			all = append(all, &compute.AcceleratorType{
				Kind: "compute#acceleratorType", Name: a.name, MaximumCardsPerInstance: a.maxEach,
				Zone: p.link("/zones/" + zone), SelfLink: p.link("/zones/" + zone + "/acceleratorTypes/" + a.name),
			})
		}
	}
	return all
}

func (c *Cloud) reservations(call *call) (all []*compute.Reservation) {
	p, zone := call.project, call.vars["zone"]
	for _, key := range slices.Sorted(maps.Keys(p.Reservations)) {
		if r, name := p.Reservations[key], lastSegment(key); key == zone+"/"+name {
			all = append(all, &compute.Reservation{
				Kind: "compute#reservation", Name: name, Status: "READY", SpecificReservationRequired: !r.Open,
				Zone: p.link("/zones/" + zone), SelfLink: p.link("/zones/" + zone + "/reservations/" + name),
				SpecificReservation: &compute.AllocationSpecificSKUReservation{
					Count: r.Count, InUseCount: r.InUse,
					InstanceProperties: &compute.AllocationSpecificSKUAllocationReservedInstanceProperties{MachineType: r.MachineType},
				},
			})
		}
	}
	return all
}
