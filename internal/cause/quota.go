package cause

var quotaCauses = &group{heading: "Quota and capacity"}

// Causes under the heading "Quota and capacity".
var (
	QuotaCPU = quotaCauses.add(Entry{
		ID:    "quota-cpu",
		Title: "Not enough CPU quota",
		Happens: "The nodes need more vCPUs than are left in the region's quota for their machine " +
			"family, or in the project's global one.",
		Fix: "Ask for more quota, or use fewer or smaller nodes. " +
			"Node counts are per zone, and a regional cluster has three zones by default.",
		Knowable: true,
	})
	QuotaSSD = quotaCauses.add(Entry{
		ID:       "quota-ssd",
		Title:    "Not enough SSD quota",
		Happens:  "Boot disks of type pd-balanced and pd-ssd count against SSD_TOTAL_GB, at 100 GB a node by default.",
		Fix:      "Lower disk_size_gb or use pd-standard, in the cluster's own node_config too, or ask for more quota.",
		Knowable: true,
	})
	QuotaExternalIP = quotaCauses.add(Entry{
		ID:       "quota-external-ip",
		Title:    "Not enough external IP quota",
		Happens:  "Each public node takes one of the region's IN_USE_ADDRESSES.",
		Fix:      "Set enable_private_nodes = true and add Cloud NAT, use fewer nodes, or ask for more quota.",
		Knowable: true,
	})
	QuotaGPU = quotaCauses.add(Entry{
		ID:       "quota-gpu",
		Title:    "Not enough GPU quota",
		Happens:  "GPUs count against a regional quota for their model and against GPUS_ALL_REGIONS, which is 0 in a new project.",
		Fix:      "Ask for both quotas, or use fewer GPUs.",
		Knowable: true,
	})
	QuotaOther = quotaCauses.add(Entry{
		ID:       "quota-other",
		Title:    "Another quota is used up",
		Happens:  "A cluster also takes firewall rules, routes, instance groups and disks, and one of those quotas has no room.",
		Fix:      "Delete what is no longer used, or ask for more quota. With Shared VPC, network quotas belong to the host project.",
		Knowable: true,
	})
	RateLimited = quotaCauses.add(Entry{
		ID:      "rate-limited",
		Title:   "Too many API requests",
		Happens: "Google refused a request because a per-minute limit was reached.",
		Fix:     "Run again in a minute. If it recurs, lower Terraform's -parallelism or ask for a higher limit.",
	})
	Stockout = quotaCauses.add(Entry{
		ID:    "stockout",
		Title: "The zone has run out of machines",
		Happens: "Google has no machines of this kind left in the zone. " +
			"GKE keeps trying for about 35 minutes, and more quota does not help.",
		Fix: "Choose other zones in node_locations or another machine family, or try again later.",
	})
	HardwareNotInZone = quotaCauses.add(Entry{
		ID:       "hardware-not-in-zone",
		Title:    "The hardware is not offered in the zone",
		Happens:  "A machine type, accelerator or disk type is missing from at least one of the pool's zones.",
		Fix:      "Set node_locations to zones that offer it.",
		Knowable: true,
	})
	MachineTypeUnknown = quotaCauses.add(Entry{
		ID:       "machine-type-unknown",
		Title:    "Unknown machine type",
		Happens:  "Compute Engine has no machine type of this name.",
		Fix:      "Correct machine_type; `gcloud compute machine-types list` names the valid ones.",
		Knowable: true,
	})
	MachineIncompatible = quotaCauses.add(Entry{
		ID:    "machine-incompatible",
		Title: "The machine type does not suit the other settings",
		Happens: "The machine family does not support the pool's GPU, disk type, CPU platform or " +
			"another feature, or is too small for GKE.",
		Fix: "Change machine_type or the setting that conflicts with it. " +
			"The default pool takes its type from the cluster's own node_config.",
		Knowable: true,
	})
)
