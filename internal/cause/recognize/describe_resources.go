package recognize

import (
	"cmp"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/spec"
)

// describeCapacity returns the particulars of a cause about quota or hardware, and nothing for any other.
func (f fault) describeCapacity(id cause.ID) particulars {
	switch id {
	case cause.QuotaCPU, cause.QuotaSSD, cause.QuotaExternalIP, cause.QuotaGPU, cause.QuotaOther:
		return f.quota()
	case cause.Stockout:
		if strings.HasSuffix(strings.TrimRight(f.clause, " ."), "Current errors:") {
			return particulars{lead: "Google gave no reason why the VMs never started, but a shortage is what GKE waits 35 minutes on."}
		}
		return particulars{lead: ifKnown("%s cannot supply the VMs"+ifKnown(" (%s)", f.machineType())+".", f.place())}
	case cause.HardwareNotInZone:
		return f.hardwareNotInZone()
	case cause.MachineIncompatible:
		return particulars{lead: ifKnown("The machine type is %s.", f.machineType())}
	}
	return particulars{}
}

func (f fault) machineType() string {
	return f.capture(`\b([a-z]\d[a-z]?-(?:standard|highmem|highcpu|highgpu|megagpu|ultragpu|custom|micro|small|medium)[a-z0-9-]*)`)
}

func (f fault) hardwareNotInZone() particulars {
	hardware, listing := f.capture(`\b(nvidia-[a-z0-9-]+)`), "compute accelerator-types list"
	if hardware == "" {
		hardware, listing = f.machineType(), "compute machine-types list"
	}
	if hardware == "" {
		return particulars{}
	}
	return particulars{
		lead:     hardware + " is not offered" + ifKnown(" in %s", f.place()) + ".",
		commands: gcloud(listing, "--filter=name="+hardware),
	}
}

func (f fault) quota() particulars {
	metric := strings.ToUpper(strings.TrimRight(f.capture(metricPattern, metricFirstPattern), "\"'`"))
	if metric == "" {
		return particulars{}
	}
	amounts := text.Join(", ",
		ifKnown("needs %s", f.amount("requires")),
		ifKnown("%s available", f.amount("with")),
		ifKnown("short by %s", f.amount("short(?: of| by)?")),
		ifKnown("limit %s", f.amount("(?:quota of|quota is|limit)")),
	)
	p := particulars{lead: "Quota " + metric + ifKnown(" in %s", spec.Region(f.place())) + " is too low" + ifKnown(": %s", amounts) + "."}
	if strings.Contains(metric, "LOCAL_SSD") {
		p.happens = "Local SSDs have a quota of their own, apart from boot disks."
		p.fix = "Ask for more quota, or use fewer nodes or fewer local SSDs on each."
	}
	isGlobal := containsAny(fold(f.clause), "project quota", "globally") || strings.HasSuffix(metric, "ALL_REGIONS")
	if isGlobal {
		p.commands = gcloud("compute project-info describe", "--project="+f.project(), "--format=yaml(quotas)")
	} else {
		p.commands = gcloud("compute regions describe", f.region(), "--project="+f.project(), "--format=yaml(quotas)")
	}
	p.commands += "\nAsk for more at https://console.cloud.google.com/iam-admin/quotas" +
		ifKnown("?project=%s", cmp.Or(f.namedProject(), f.Project))
	return p
}

// describeNetwork returns the particulars of a cause about networks and addresses, and nothing for any other.
func (f fault) describeNetwork(id cause.ID) particulars {
	const cidr = `(\d{1,3}(?:\.\d{1,3}){3}/\d{1,2})`
	switch id {
	case cause.NetworkMissing:
		name := f.capture(`/((?:sub)?networks/[a-z][a-z0-9-]*)`, `(?i)((?:sub)?network (?:named )?"[a-z][a-z0-9-]*")`)
		asWords := strings.NewReplacer("named ", "", "s/", " ", "Net", "net", "Sub", "sub")
		return particulars{
			lead:     ifKnown("GKE cannot use %s.", asWords.Replace(name)),
			commands: gcloud("compute networks subnets list", "--project="+f.project()),
		}
	case cause.SecondaryRangeInvalid:
		subnet := cmp.Or(f.capture(`/subnetworks/([a-z0-9-]+)`, `(?i)subnetwork "([a-z0-9-]+)"`), "SUBNETWORK")
		return particulars{
			lead: ifKnown("The range is %s.", f.capture(`(?i)range (?:name )?["'(]([a-z][a-z0-9-]*)`)),
			commands: gcloud("compute networks subnets describe", subnet,
				"--project="+f.project(), "--region="+f.region(), "--format=yaml(secondaryIpRanges)"),
		}
	case cause.PodRangeExhausted:
		return particulars{lead: ifKnown("There is no room in %s.", f.capture(`(?i)IP space of ['"][\w/-]*/([a-z0-9-]+)['"]`))}
	case cause.NoFreePodBlock:
		return particulars{lead: ifKnown("GKE wanted a %s block"+ifKnown(" in %s", f.capture(cidr))+".", f.capture(`reserve a (/\d+)`))}
	case cause.CIDRConflict, cause.MasterCIDRConflict:
		other := f.capture(`(?:conflicts|overlaps) with (?:an? )?([\w ]+ '[\w./-]+')`)
		return particulars{lead: ifKnown("%s cannot be used"+ifKnown(": it overlaps %s", other)+".", f.capture(cidr))}
	case cause.LeftoverResources:
		return f.leftover()
	case cause.NodesNoEgress, cause.NodesUnregisteredOther:
		registered := f.capture(`(\d+ nodes? out of \d+) ha\w+ registered`)
		return particulars{lead: ifKnown("Only %s registered.", registered), commands: f.lookCloser()}
	}
	return particulars{}
}

func (f fault) leftover() particulars {
	user := f.capture(`used by ['"]([\w/.:-]+)`)
	p := particulars{lead: ifKnown("It is in use by %s.", user)}
	const resource = `projects/([a-z0-9][a-z0-9.:-]*)/(?:global/networks|regions/([a-z0-9-]+)/subnetworks)/([a-z][a-z0-9-]*)`
	if match := pattern(resource).FindStringSubmatch(f.clause); match != nil {
		p.inUse = Network{Project: match[1], Region: match[2], Name: match[3]}
	}
	if rule := capture(user, `/firewalls/([a-z0-9-]+)$`); rule != "" {
		p.commands = gcloud("compute firewall-rules delete", rule, "--project="+f.project())
	}
	return p
}
