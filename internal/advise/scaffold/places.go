package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"slipway/internal/check"
	"slipway/internal/check/facts"
	"slipway/internal/machine"
	"slipway/internal/spec"
)

// usualRegions are tried before the others. They have the widest choice of hardware in their parts of the world.
var usualRegions = []string{"us-central1", "europe-west1", "europe-west4", "us-east1", "asia-southeast1"}

const locationsConstraint = "gcp.resourceLocations"

// project is the request, with what has been read for it so far.
type project struct {
	Request
	memory facts.Memory
}

// ask calls question until the facts that it asks for have been read.
func (p *project) ask(ctx context.Context, question func(facts.Cloud)) {
	p.memory.Settle(ctx, p.Connector.Client, func(set *facts.Set) { question(set.As(p.Access)) })
}

// place is where a cluster could go.
type place struct {
	// location is a region or a zone.
	location string
	// zones are those of its region that the cluster may use, and gpuZones those of them that offer the GPU.
	zones, gpuZones []string
	// because says why this is not the preferred location, or is "".
	because string
}

func (p place) region() string { return spec.Region(p.location) }

// places returns the places to try, the likeliest first.
func (p *project) places(ctx context.Context) (iter.Seq[place], error) {
	if _, known := machine.HostFor(p.GPU); p.GPU != "" && !known {
		return nil, fmt.Errorf("it is not known which machines take the GPU %q; name a type such as nvidia-l4 or nvidia-tesla-t4", p.GPU)
	}
	if p.Location != "" {
		// Whatever is wrong with it, check says so best.
		named, _ := p.survey(ctx, p.Location)
		return slices.Values([]place{named}), nil
	}
	return func(yield func(place) bool) {
		locations, because := p.candidateLocations(ctx)
		for _, location := range locations {
			found, unfit := p.survey(ctx, location)
			if unfit == "" {
				found.because = because
				if !yield(found) {
					return
				}
				unfit = "The cluster did not fit in " + location + "."
			}
			because = cmp.Or(because, unfit)
		}
	}, nil
}

// The ranks of regions, the best first.
const (
	usable = iota
	withoutSubnet
	maybeForbidden
)

// candidateLocations returns the preferred location, and then every region. Those in which
// the project has a subnet come first, and those that policy is sure to allow before all.
// because says why the first is not the usual one, or is "".
func (p *project) candidateLocations(ctx context.Context) (locations []string, because string) {
	var regions []string
	var policy facts.Policy
	var subnets []subnet
	p.ask(ctx, func(cloud facts.Cloud) {
		regions, policy, subnets = cloud.Regions(p.Project).Value, cloud.Policy(p.Project, locationsConstraint).Value, p.subnets(cloud)
	})
	if len(regions) == 0 {
		regions = facts.KnownRegions()
	}
	usual := slices.DeleteFunc(slices.Clone(usualRegions), func(region string) bool { return !slices.Contains(regions, region) })
	others := slices.DeleteFunc(slices.Clone(regions), func(region string) bool { return slices.Contains(usual, region) })
	ordered := slices.Concat(usual, others)

	rank := func(region string) int {
		_, certain := check.LocationAllowed(policy, region)
		hasSubnet := slices.ContainsFunc(subnets, func(s subnet) bool { return s.region == region })
		switch {
		case !certain:
			return maybeForbidden
		case !hasSubnet:
			return withoutSubnet
		}
		return usable
	}
	slices.SortStableFunc(ordered, func(a, b string) int { return rank(a) - rank(b) })
	switch usual := usualRegions[0]; {
	case p.PreferredLocation != "":
		others = slices.DeleteFunc(ordered, func(region string) bool { return region == p.PreferredLocation })
		return append([]string{p.PreferredLocation}, others...), ""
	case ordered[0] == usual:
		return ordered, ""
	case rank(usual) == maybeForbidden:
		return ordered, "The organisation policy " + locationsConstraint + " allows only some locations."
	default:
		return ordered, "The project has no subnet in " + usual + "."
	}
}

// survey reads which zones of a location can be used. unfit says why none can, or is "".
func (p *project) survey(ctx context.Context, location string) (found place, unfit string) {
	var policy facts.Policy
	p.ask(ctx, func(cloud facts.Cloud) { policy = cloud.Policy(p.Project, locationsConstraint).Value })
	forbidden := func(place string) bool {
		allowed, _ := check.LocationAllowed(policy, place)
		return !allowed
	}
	found = place{location: location}
	if forbidden(location) {
		return found, fmt.Sprintf("The organisation policy %s does not allow %s.", locationsConstraint, location)
	}

	p.ask(ctx, func(cloud facts.Cloud) {
		found.zones = []string{location}
		if !spec.IsZone(location) {
			found.zones = slices.Sorted(slices.Values(cloud.Region(p.Project, location).Value.Zones))
		}
		found.zones = slices.DeleteFunc(found.zones, forbidden)
		found.gpuZones = p.zonesWithGPU(cloud, found)
	})
	if p.GPU != "" && len(found.gpuZones) == 0 {
		return found, fmt.Sprintf("%s does not offer %s.", location, p.GPU)
	}
	return found, ""
}

// zonesWithGPU returns the zones of a place that are not known to lack the GPU or its machine type.
func (p *project) zonesWithGPU(cloud facts.Cloud, in place) []string {
	if p.GPU == "" {
		return nil
	}
	host, _ := machine.HostFor(p.GPU)
	zones := slices.Clone(in.zones)
	if len(zones) == 0 {
		zones = facts.UsualZones(in.region())
	}
	return slices.DeleteFunc(zones, func(zone string) bool {
		gpu, hostType := cloud.Accelerator(p.Project, zone, p.GPU), cloud.MachineType(p.Project, zone, string(host))
		return gpu.Absent || hostType.Absent
	})
}
