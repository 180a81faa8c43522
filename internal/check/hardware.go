package check

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/spec"
)

// This file holds the rules about what each zone offers.

// candidates returns the zones that the pool may be in. With picked, GKE will choose among them.
func (p *pool) candidates() (zones []string, picked bool) {
	c := p.cluster
	served := c.local.Region(c.id.Project, c.region()).Value.Zones
	if len(p.zones) == 0 {
		return c.zones(), true
	}
	return slices.DeleteFunc(slices.Clone(p.zones), func(zone string) bool {
		return !spec.IsZone(zone) || spec.Region(zone) != c.region() || lacksZone(served, zone)
	}), false
}

// zones returns those of the cluster's region, or the usual ones if they were not given.
func (c *cluster) zones() []string {
	region := c.local.Region(c.id.Project, c.region())
	if len(region.Value.Zones) > 0 || region.Pending || c.local.Blind() {
		return region.Value.Zones
	}
	return facts.UsualZones(c.region())
}

// offering is where something is to be had.
type offering struct {
	has, lacks []string
	// unread is true if some zone could not be asked.
	unread bool
}

func offeredIn[T any](s *subject, zones []string, ask func(zone string) facts.Fact[T]) (o offering) {
	for _, zone := range zones {
		switch fact := ask(zone); {
		case fact.Absent:
			o.lacks = append(o.lacks, zone)
		case read(s, fact, cause.HardwareNotInZone):
			o.has = append(o.has, zone)
		default:
			o.unread = true
		}
	}
	return o
}

// requireIn reports the pool's zones that lack something. mistyped has the
// first word on what no zone of the region has.
func requireIn[T any](p *pool, argument, what, listing string, ask func(zone string) facts.Fact[T], mistyped func(zone string) bool) {
	c := p.cluster
	zones, picked := p.candidates()
	region := c.local.Region(c.id.Project, c.region())
	if len(zones) == 0 {
		p.skip(cmp.Or(region.Why, "the zones of the region are not known"), cause.HardwareNotInZone)
	}
	here := offeredIn(&p.subject, zones, ask)
	if len(here.lacks) == 0 {
		return
	}
	around := offeredIn(&p.subject, c.zones(), ask)
	has := slices.Compact(slices.Sorted(slices.Values(slices.Concat(here.has, around.has))))
	if len(has) == 0 && mistyped(here.lacks[0]) {
		return
	}
	fix := "Choose other hardware, or a zone that this lists:" + listing
	if len(has) > 0 {
		fix = "Keep the nodes to zones that have it:" + p.setList("node_locations", has)
	}
	message := fmt.Sprintf("%s is not offered in %s.", what, some(here.lacks))
	avoidable := picked && (len(here.has) > 0 || here.unread || len(region.Value.Zones) == 0)
	if avoidable {
		message += " No zones are named, so GKE may pick one that lacks it."
	}
	p.report(errorIf(!avoidable), cause.HardwareNotInZone, argument, message, fix)
}

func checkHardware(p *pool) {
	const machineArg, gpuArg = "node_config.machine_type", "node_config.guest_accelerator"
	if p.managed {
		return
	}
	c, project := p.cluster, p.cluster.id.Project
	moved := p.touches("node_locations")
	if machine := p.machine(); (moved || p.touches(machineArg)) && p.knows(cause.HardwareNotInZone, machineArg) && !strings.Contains(machine, "custom-") {
		ask := func(zone string) facts.Fact[facts.MachineType] { return c.local.MachineType(project, zone, machine) }
		requireIn(p, machineArg, "Machine type "+machine, gcloud("compute", "machine-types", "list", "--filter=name="+machine), ask,
			func(zone string) bool { return checkMachineName(p, zone) })
		if zones, _ := p.candidates(); len(zones) == 0 || ask(zones[0]).Failed() {
			if mended := respelt(machine); mended != "" {
				p.warn(cause.MachineTypeUnknown, machineArg, fmt.Sprintf("%q does not look like a machine type. Did you mean %q?", machine, mended), "Correct it:"+p.setText(machineArg, mended))
			}
		}
	}
	if !moved && !p.touches(gpuArg) || !p.knows(cause.HardwareNotInZone, gpuArg, gpuArg+".type") {
		return
	}
	for _, gpu := range gpusOf(p.config) {
		name := gpu.AcceleratorType
		ask := func(zone string) facts.Fact[facts.Accelerator] { return c.local.Accelerator(project, zone, name) }
		requireIn(p, gpuArg, "Accelerator "+name, gcloud("compute", "accelerator-types", "list", "--filter=name="+name), ask, func(string) bool { return false })
		if zones, _ := p.candidates(); len(zones) > 0 {
			if most := ask(zones[0]).Value.MaximumCardsPerInstance; most > 0 && gpu.AcceleratorCount > most {
				p.fail(cause.MachineIncompatible, gpuArg+".count", fmt.Sprintf("A node takes at most %d of %s, not %d.", most, name, gpu.AcceleratorCount),
					"Spread them over more nodes:"+p.setNumber(gpuArg+".count", most))
			}
		}
	}
}

// checkMachineName reports a machine type that no zone of the region has, if it
// is a slip of the pen: misspelt, or a size that its class does not come in.
func checkMachineName(p *pool, zone string) bool {
	const argument = "node_config.machine_type"
	machine := p.machine()
	listed := p.cluster.local.MachineTypes(p.cluster.id.Project, zone).Value
	class := machine[:strings.LastIndex(machine, "-")+1]
	sizes := slices.DeleteFunc(slices.Clone(listed), func(name string) bool { return class == "" || !strings.HasPrefix(name, class) })
	nearest := respelt(machine)
	switch {
	case slices.Contains(listed, machine):
		return true // The list has the last word.
	case nearest != "":
	case len(sizes) > 0 && class != family(machine)+"-":
		distance := func(name string) int64 { return max(cpusIn(name)-cpusIn(machine), 2*(cpusIn(machine)-cpusIn(name))) }
		nearest = slices.MinFunc(sizes, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	case !oneOf(family(machine), plainFamilies+" "+intelFamilies+" "+hyperdiskFamilies):
		nearest = text.Nearest(machine, listed)
	}
	if nearest != "" {
		p.fail(cause.MachineTypeUnknown, argument, fmt.Sprintf("There is no machine type %q in %s. Did you mean %q?", machine, zone, nearest), "Correct it:"+p.setText(argument, nearest))
	}
	return nearest != ""
}

// reserved reports whether the pool's VMs come out of a named reservation.
func reserved(config *container.NodeConfig) bool {
	return config.ReservationAffinity != nil && config.ReservationAffinity.ConsumeReservationType == "SPECIFIC_RESERVATION"
}

func checkReservation(p *pool) {
	const argument = "node_config.reservation_affinity.values"
	c, d := p.cluster, p.pass.declared
	if !p.builds() || !reserved(p.config) || d.referred(p.arg(argument), "google_compute_reservation") != nil || !p.knows(cause.ReferenceMissing, argument) {
		return
	}
	names := p.config.ReservationAffinity.Values
	zones, picked := p.candidates()
	if len(names) != 1 || picked || strings.Contains(names[0], "/reservationBlocks/") {
		p.skip("a reservation is checked only if it is one whole reservation, in named zones", cause.ReferenceMissing)
		return
	}
	project, name := c.id.Project, path.Base(names[0])
	if parts := strings.Split(names[0], "/"); len(parts) >= 4 && parts[0] == "projects" {
		project = parts[1]
	}
	if d.named("google_compute_reservation", "name", name) != nil {
		return
	}
	fix := "Match the pool to a reservation that this lists:" + gcloud("compute", "reservations", "list", "--project="+project)
	for _, zone := range zones {
		reservation := c.local.Reservation(project, zone, name)
		held := reservation.Value.SpecificReservation
		shape, free, needed := held.InstanceProperties, held.Count-held.InUseCount, p.adds.count/int64(len(p.zones))
		ssds, _ := localSSDs(p.config)
		switch {
		case reservation.Absent:
			if p.unless(d.mayCreate("google_compute_reservation", "name"), cause.ReferenceMissing) {
				p.report(errorIf(needed > 0), cause.ReferenceMissing, argument, fmt.Sprintf("Project %s has no reservation %q in %s.", project, name, zone), fix)
			}
		case !read(&p.subject, reservation, cause.ReferenceMissing) || shape.MachineType == "":
		case shape.MachineType != p.machine() && p.whyUnknown("node_config.machine_type") == "":
			p.fail(cause.ReferenceMissing, argument, fmt.Sprintf("Reservation %s in %s is for %s, and the pool is of %s.", name, zone, shape.MachineType, p.machine()), fix)
		case ssds > 0 && int64(len(shape.LocalSsds)) != ssds:
			p.warn(cause.ReferenceMissing, argument, fmt.Sprintf("Reservation %s in %s has %s a VM, and the pool %d. They must match.", name, zone, text.Count(len(shape.LocalSsds), "local SSD"), ssds), fix)
		case held.Count > 0 && needed > free:
			p.report(errorIf(len(p.pass.released) == 0), cause.ReferenceMissing, argument,
				fmt.Sprintf("The pool needs %s in %s, and reservation %s has %d of %d free.", text.Count(int(needed), "VM"), zone, name, free, held.Count),
				"Start with fewer nodes, or enlarge it:"+gcloud("compute", "reservations", "update", name, "--project="+project, "--zone="+zone, fmt.Sprintf("--vm-count=%d", held.InUseCount+needed)))
		}
	}
}
