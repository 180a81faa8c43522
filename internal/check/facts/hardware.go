package facts

import "slipway/internal/spec"

// MachineType is a shape of VM.
type MachineType struct {
	GuestCpus int64
	// Accelerators are those that are part of the machine.
	Accelerators []struct {
		GuestAcceleratorType  string
		GuestAcceleratorCount int64
	}
}

// MachineType reads a machine type in a zone. A 404 is believed only if the zone's
// list lacks the type too, or if a common type can be read there.
func (c Cloud) MachineType(project, zone, name string) Fact[MachineType] {
	read := func(name string) Fact[MachineType] {
		r := resourceRequest("compute.machineTypes.get", project, "zones", zone, "machineTypes", name)
		return get(c, r, wholeReply[MachineType])
	}
	fact := read(name)
	if fact.Known || fact.Pending {
		return fact
	}
	confirmations := []confirmation{notListed(name, func() Fact[[]string] { return c.MachineTypes(project, zone) })}
	for _, common := range []string{"e2-medium", "e2-standard-4", "n1-standard-1", "n2-standard-4"} {
		confirmations = append(confirmations, siblingFound(func() Fact[MachineType] { return read(common) }))
	}
	return confirmAbsence(fact.Doubted(), confirmations...)
}

// MachineTypes lists the names of a zone's machine types.
func (c Cloud) MachineTypes(project, zone string) Fact[[]string] {
	return listNames(c, computeRequest("compute.machineTypes.list", project, "zones", zone, "machineTypes"))
}

// Accelerator is a kind of GPU.
type Accelerator struct{ MaximumCardsPerInstance int64 }

// Accelerator reads an accelerator type in a zone. Finding a common type in us-central1-a,
// or this type in a neighbouring zone, shows that a 404 means that the zone lacks it.
func (c Cloud) Accelerator(project, zone, name string) Fact[Accelerator] {
	requestFor := func(zone, name string) request {
		return resourceRequest("compute.acceleratorTypes.get", project, "zones", zone, "acceleratorTypes", name)
	}
	foundIn := func(zone, name string) confirmation {
		return siblingFound(func() Fact[Accelerator] { return get(c, requestFor(zone, name), wholeReply[Accelerator]) })
	}
	confirmations := []confirmation{foundIn("us-central1-a", "nvidia-tesla-t4"), foundIn("us-central1-a", "nvidia-l4")}
	for _, neighbour := range UsualZones(spec.Region(zone)) {
		confirmations = append(confirmations, foundIn(neighbour, name))
	}
	return getResource[Accelerator](c, project, requestFor(zone, name), confirmations...)
}

// Reservation is capacity set aside in a zone. It holds its quota whether or not VMs use it.
type Reservation struct {
	Name string
	// SpecificReservationRequired is true if only VMs that name it can use it.
	SpecificReservationRequired bool
	SpecificReservation         struct {
		Count, InUseCount  Integer
		InstanceProperties struct {
			MachineType string
			LocalSsds   []struct{ Interface string }
		}
	}
}

// MachineType returns the type of the reserved VMs, or "" if the reply left it out.
func (r Reservation) MachineType() string {
	return r.SpecificReservation.InstanceProperties.MachineType
}

// Unused returns how many of the reserved VMs are not running.
func (r Reservation) Unused() int64 {
	return int64(r.SpecificReservation.Count - r.SpecificReservation.InUseCount)
}

// Reservation reads a reservation.
func (c Cloud) Reservation(project, zone, name string) Fact[Reservation] {
	r := resourceRequest("compute.reservations.get", project, "zones", zone, "reservations", name)
	return getResource[Reservation](c, project, r)
}

// Reservations lists a project's reservations in a zone.
func (c Cloud) Reservations(project, zone string) Fact[[]Reservation] {
	return list[Reservation](c, computeRequest("compute.reservations.list", project, "zones", zone, "reservations"))
}
