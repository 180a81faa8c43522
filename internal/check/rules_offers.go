package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/machine"
	"slipway/internal/spec"
)

// This file holds the rules about the hardware that each zone offers.

// candidateZones returns the zones that the pool may be in. If gkePicks, GKE will choose among them.
func (p *pool) candidateZones() (zones []string, gkePicks bool) {
	c := p.cluster
	if len(p.zones()) == 0 {
		return c.regionZones(), true
	}
	existing := c.regionFact().Value.Zones
	return slices.DeleteFunc(slices.Clone(p.zones()), func(zone string) bool {
		return !spec.IsZone(zone) || spec.Region(zone) != c.region() || lacksZone(existing, zone)
	}), false
}

// regionZones returns the zones of the cluster's region, or the usual ones if Google did not list them.
func (c *cluster) regionZones() []string {
	region := c.regionFact()
	if len(region.Value.Zones) > 0 || region.Pending || c.local.ReadsNothing() {
		return region.Value.Zones
	}
	return facts.UsualZones(c.region())
}

// offers is where a machine type or GPU is to be had.
type offers struct {
	has, lacks []string
	// unread is true if some zone could not be asked.
	unread bool
}

func offersIn[T any](p *pool, zones []string, ask func(zone string) facts.Fact[T]) (o offers) {
	for _, zone := range zones {
		switch fact := ask(zone); {
		case fact.Absent:
			o.lacks = append(o.lacks, zone)
		case p.canCheckFact(fact, cause.HardwareNotInZone):
			o.has = append(o.has, zone)
		default:
			o.unread = true
		}
	}
	return o
}

// gap is the zones of a pool that lack some hardware.
type gap struct {
	// lacks are the pool's zones without it, and elsewhere are the region's zones with it.
	lacks, elsewhere []string
	// avoidable is true if GKE picks the zones, and may pick only ones that have it.
	avoidable bool
}

// findGap returns the pool's zones that lack what ask looks for, if there are any.
func findGap[T any](p *pool, ask func(zone string) facts.Fact[T]) (gap, bool) {
	region := p.cluster.regionFact()
	zones, gkePicks := p.candidateZones()
	if len(zones) == 0 {
		p.notChecked(cmp.Or(region.Why, "the zones of the region are not known"), cause.HardwareNotInZone)
	}
	own := offersIn(p, zones, ask)
	if len(own.lacks) == 0 {
		return gap{}, false
	}
	all := offersIn(p, p.cluster.regionZones(), ask)
	mayBeSomewhere := len(own.has) > 0 || own.unread || len(region.Value.Zones) == 0
	return gap{
		lacks:     own.lacks,
		elsewhere: slices.Compact(slices.Sorted(slices.Values(slices.Concat(own.has, all.has)))),
		avoidable: gkePicks && mayBeSomewhere,
	}, true
}

// reportGap reports hardware that is missing from zones. listing is the command that lists where it is.
func (p *pool) reportGap(g gap, argument, hardware, listing string) {
	fix := "Choose other hardware, or a zone that this lists:" + listing
	if len(g.elsewhere) > 0 {
		fix = "Keep the nodes to zones that have it:" + p.setList("node_locations", g.elsewhere)
	}
	doubt := ""
	if g.avoidable {
		doubt = "No zones are named, so GKE may pick one that lacks it."
	}
	p.failUnless(doubt, cause.HardwareNotInZone, argument, fmt.Sprintf("%s is not offered in %s.", hardware, text.List(g.lacks)), fix)
}

func checkMachineOffered(p *pool) {
	if p.byAutopilot || !p.sends(machineTypeArg, "node_locations") {
		return
	}
	if !p.canCheckArguments(cause.HardwareNotInZone, machineTypeArg) || p.node.Type.Custom() {
		return
	}
	c, name := p.cluster, string(p.node.Type)
	ask := func(zone string) facts.Fact[facts.MachineType] { return c.local.MachineType(c.id.Project, zone, name) }
	if zones, _ := p.candidateZones(); len(zones) == 0 || ask(zones[0]).Failed() {
		p.checkMachineSpelling()
	}
	g, found := findGap(p, ask)
	if !found {
		return
	}
	if len(g.elsewhere) == 0 {
		offered := c.local.MachineTypes(c.id.Project, g.lacks[0]).Value
		if slices.Contains(offered, name) {
			return // The list has the last word.
		}
		if meant := intendedMachine(p.node.Type, offered); meant != "" {
			p.fail(cause.MachineTypeUnknown, machineTypeArg,
				fmt.Sprintf("There is no machine type %q in %s. Did you mean %q?", name, g.lacks[0], meant),
				"Correct it:"+p.setText(machineTypeArg, meant))
			return
		}
	}
	p.reportGap(g, machineTypeArg, "Machine type "+name, gcloud("compute machine-types list", "--filter=name="+name))
}

// checkMachineSpelling goes by the name alone, where Google could not be asked.
func (p *pool) checkMachineSpelling() {
	if corrected, differs := p.node.Type.Corrected(); differs {
		p.warn(cause.MachineTypeUnknown, machineTypeArg,
			fmt.Sprintf("%q does not look like a machine type. Did you mean %q?", p.node.Type, corrected),
			"Correct it:"+p.setText(machineTypeArg, string(corrected)))
	}
}

// intendedMachine returns the type that was meant by one that is misspelt, or of
// a size that its class does not come in. It returns "" for any other.
func intendedMachine(typed machine.Type, offered []string) string {
	if corrected, differs := typed.Corrected(); differs {
		return string(corrected)
	}
	if parts := strings.Split(string(typed), "-"); len(parts) > 2 {
		class := strings.Join(parts[:len(parts)-1], "-") + "-"
		sizes := slices.DeleteFunc(slices.Clone(offered), func(name string) bool { return !strings.HasPrefix(name, class) })
		if len(sizes) > 0 {
			return nearestSize(typed.Size().CPUs, sizes)
		}
	}
	if family := typed.Family(); !family.Known() && !family.IsTPU() {
		return text.Nearest(string(typed), offered)
	}
	return ""
}

// nearestSize returns the machine type whose vCPUs are nearest in number. Too few count double.
func nearestSize(cpus int64, types []string) string {
	distance := func(name string) int64 {
		extra := machine.Type(name).Size().CPUs - cpus
		return max(extra, -2*extra)
	}
	return slices.MinFunc(types, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
}

func checkGPUsOffered(p *pool) {
	if p.byAutopilot || !p.sends(gpuArg, "node_locations") || !p.canCheckArguments(cause.HardwareNotInZone, gpuArg, gpuArg+".type") {
		return
	}
	c := p.cluster
	for _, gpu := range p.node.GPUs {
		if gpu.Type == "" {
			continue
		}
		ask := func(zone string) facts.Fact[facts.Accelerator] {
			return c.local.Accelerator(c.id.Project, zone, gpu.Type)
		}
		if g, found := findGap(p, ask); found {
			p.reportGap(g, gpuArg, "Accelerator "+gpu.Type, gcloud("compute accelerator-types list", "--filter=name="+gpu.Type))
		}
		zones, _ := p.candidateZones()
		if len(zones) == 0 {
			continue
		}
		if most := ask(zones[0]).Value.MaximumCardsPerInstance; most > 0 && gpu.Count > most {
			p.fail(cause.MachineIncompatible, gpuArg+".count",
				fmt.Sprintf("A node takes at most %d of %s, not %d.", most, gpu.Type, gpu.Count),
				"Spread them over more nodes:"+p.setNumber(gpuArg+".count", most))
		}
	}
}
