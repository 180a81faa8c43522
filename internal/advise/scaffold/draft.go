package scaffold

import (
	"cmp"
	"context"
	"slices"

	"slipway/internal/check/facts"
	"slipway/internal/machine"
)

// choice is a list of options, the best first, of which one is taken.
type choice[T any] struct {
	options []T
	taken   int
	// because is the finding that ruled out the option before, or "".
	because string
}

func choose[T any](options ...T) choice[T] { return choice[T]{options: options} }

func (c *choice[T]) get() T { return c.options[c.taken] }

// next takes the next option, and reports whether there was one.
func (c *choice[T]) next(because string) bool {
	if c.taken == len(c.options)-1 {
		return false
	}
	c.taken, c.because = c.taken+1, because
	return true
}

// restart takes the best option again, after another choice has changed.
func (c *choice[T]) restart() { c.taken, c.because = 0, "" }

// demand is something that the folder has only if the project demands it. It holds
// the finding that did, or "".
type demand string

// raise records the demand, and reports whether it is new.
func (d *demand) raise(because string) bool {
	if d.isNeeded() {
		return false
	}
	*d = demand(because)
	return true
}

func (d *demand) isNeeded() bool { return *d != "" }

// size is how large a pool is, and may become.
type size struct {
	// zones is the most zones that it spans, and maxPerZone its autoscaler's limit.
	zones, maxPerZone int
	// surge is true if an upgrade may add a node before it takes one away.
	surge bool
}

var (
	poolSizes = []size{{3, 3, true}, {3, 2, true}, {2, 2, true}, {1, 3, true}, {1, 2, true}, {1, 1, true}, {1, 1, false}}
	gpuSizes  = []size{{1, 2, true}, {1, 1, true}, {1, 1, false}}
	// Families after the first draw on quotas of their own. The last has a single vCPU.
	machineTypes = []machine.Type{"e2-standard-2", "n2-standard-2", "n2d-standard-2", "t2d-standard-2", "n1-standard-1"}
	// pd-standard takes no SSD quota. GKE's node images need about 20 GB to work well.
	bootDisks = []machine.Disk{
		{Type: "pd-balanced", SizeGB: machine.DefaultDiskGB}, {Type: "pd-balanced", SizeGB: 50}, {Type: "pd-balanced", SizeGB: 30},
		{Type: "pd-standard", SizeGB: 50}, {Type: "pd-standard", SizeGB: 30},
	}
)

// draft is every choice that a folder is written from.
type draft struct {
	project string
	// projectNumber names the project's service agents. It is "" if it could not be read.
	projectNumber string
	place         place
	name          string
	autopilot     bool
	gpu           string
	// givenKey is the user's own key for boot disks, or "".
	givenKey string

	network  choice[network]
	machine  choice[machine.Type]
	size     choice[size]
	gpuSize  choice[size]
	bootDisk choice[machine.Disk]
	// zonesOf gives the place's zones that are not known to lack a machine type.
	zonesOf map[machine.Type][]string

	enableAPIs, grantServiceAgent, nodeAccount demand
	privateNodes, secureBoot, bootDiskKey      demand
	noSerialLogging                            demand
}

// firstDraft returns the draft for a project that has everything and forbids nothing.
func (p *project) firstDraft(ctx context.Context, at place) *draft {
	d := &draft{
		project: p.Project, place: at, autopilot: p.Autopilot, gpu: p.GPU, givenKey: p.BootDiskKey,
		machine: choose(machineTypes...), bootDisk: choose(bootDisks...),
		size: choose(poolSizes...), gpuSize: choose(gpuSizes...), zonesOf: map[machine.Type][]string{},
	}
	p.ask(ctx, func(cloud facts.Cloud) {
		d.projectNumber = cloud.Number(p.Project).Value
		d.network = choose(p.networks(cloud, at.region())...)
		for _, machineType := range machineTypes {
			d.zonesOf[machineType] = slices.DeleteFunc(slices.Clone(at.zones), func(zone string) bool {
				return cloud.MachineType(p.Project, zone, string(machineType)).Absent
			})
		}
		d.name = cmp.Or(p.Name, p.freeName(cloud))
	})
	return d
}

// zones returns the zones of the main pool. If none is known, GKE picks them.
func (d *draft) zones() []string {
	zones := d.zonesOf[d.machine.get()]
	return zones[:min(len(zones), d.size.get().zones)]
}

func (d *draft) declaresKey() bool { return d.bootDiskKey.isNeeded() && d.givenKey == "" }

// needsTerraform reports whether the folder declares anything but a cluster and pools.
func (d *draft) needsTerraform() bool {
	declaresAccess := d.enableAPIs.isNeeded() || d.grantServiceAgent.isNeeded() || d.nodeAccount.isNeeded()
	return declaresAccess || d.network.get().declared() || d.declaresKey()
}

// reasons returns why the draft differs from the usual one.
func (d *draft) reasons() []string {
	all := []string{
		d.place.because, string(d.enableAPIs), string(d.grantServiceAgent), string(d.nodeAccount), d.networkReason(),
		string(d.privateNodes), string(d.secureBoot), string(d.bootDiskKey), string(d.noSerialLogging),
		d.machine.because, d.size.because, d.gpuSize.because, d.bootDisk.because,
	}
	return slices.DeleteFunc(all, func(reason string) bool { return reason == "" })
}

func (d *draft) networkReason() string {
	if d.network.get().declared() {
		return cmp.Or(d.network.because, "The project has no subnet in "+d.place.region()+".")
	}
	return d.network.because
}
