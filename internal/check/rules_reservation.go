package check

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
)

// This file holds the rule about a reservation that a pool names.

const (
	reservationArg      = "node_config.reservation_affinity.values"
	reservationType     = "google_compute_reservation"
	anyReservation      = "ANY_RESERVATION"
	specificReservation = "SPECIFIC_RESERVATION"
)

// reservationAffinity returns which reservations VMs may come out of. By default that is any.
func reservationAffinity(config *container.NodeConfig) string {
	affinity := cmp.Or(config.ReservationAffinity, &container.ReservationAffinity{}).ConsumeReservationType
	if affinity == "" || affinity == "UNSPECIFIED" {
		return anyReservation
	}
	return affinity
}

// mayUseAnyReservation reports whether the pool's VMs come out of whatever reservation matches. Spot VMs never do.
func (p *pool) mayUseAnyReservation() bool {
	return strings.HasPrefix(reservationAffinity(p.config), "ANY_") && !p.config.Spot && !p.config.Preemptible
}

func checkReservation(p *pool) {
	d := p.pass.declared
	if !p.makesVMs() || reservationAffinity(p.config) != specificReservation {
		return
	}
	if d.referred(p.arg(reservationArg), reservationType) != nil || !p.canCheckArguments(cause.ReferenceMissing, reservationArg) {
		return
	}
	names := p.config.ReservationAffinity.Values
	zones, gkePicks := p.candidateZones()
	switch {
	case len(names) == 0:
		p.fail(cause.FieldInvalid, "node_config.reservation_affinity",
			"SPECIFIC_RESERVATION needs the name of a reservation, and the pool gives none.",
			`Set key = "compute.googleapis.com/reservation-name", and name it:`+p.setList(reservationArg, []string{"RESERVATION"}))
	case len(names) > 1 || gkePicks || strings.Contains(names[0], "/reservationBlocks/"):
		p.notChecked("a reservation is checked only if it is one whole reservation, in named zones", cause.ReferenceMissing)
	case !d.has(reservationType, "name", path.Base(names[0])):
		project := cmp.Or(stepAfter(names[0], "projects"), p.cluster.id.Project)
		for _, zone := range zones {
			p.checkReservationIn(project, zone, path.Base(names[0]))
		}
	}
}

func (p *pool) checkReservationIn(project, zone, name string) {
	id := cause.ReferenceMissing
	fix := "Match the pool to a reservation that this lists:" + gcloud("compute reservations list", "--project="+project)
	fact := p.cluster.local.Reservation(project, zone, name)
	needed := p.added / p.zoneCount()
	if fact.Absent && p.canCheck(p.pass.declared.mayCreate(reservationType, "name"), id) {
		p.report(errorIf(needed > 0), id, reservationArg, fmt.Sprintf("Project %s has no reservation %q in %s.", project, name, zone), fix)
	}
	reservation := fact.Value
	if !p.canCheckFact(fact, id) || reservation.MachineType() == "" {
		return
	}
	held := reservation.SpecificReservation
	switch ssds := len(held.InstanceProperties.LocalSsds); {
	case reservation.MachineType() != string(p.node.Type) && p.whyUnknown(machineTypeArg) == "":
		p.fail(id, reservationArg,
			fmt.Sprintf("Reservation %s in %s is for %s, and the pool is of %s.", name, zone, reservation.MachineType(), p.node.Type), fix)
	case p.node.LocalSSDs > 0 && int64(ssds) != p.node.LocalSSDs:
		p.warn(id, reservationArg,
			fmt.Sprintf("Reservation %s in %s has %s a VM, and the pool %d. They must match.",
				name, zone, text.Count(ssds, "local SSD"), p.node.LocalSSDs), fix)
	case held.Count > 0 && needed > reservation.Unused():
		p.report(errorIf(!p.pass.removesNodes()), id, reservationArg,
			fmt.Sprintf("The pool needs %s in %s, and reservation %s has %d of %d free.",
				text.Count(int(needed), "VM"), zone, name, reservation.Unused(), held.Count),
			"Start with fewer nodes, or enlarge it:"+gcloud("compute reservations update", name,
				"--project="+project, "--zone="+zone, fmt.Sprintf("--vm-count=%d", int64(held.InUseCount)+needed)))
	}
}
