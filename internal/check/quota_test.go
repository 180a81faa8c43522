package check_test

import (
	"slipway/internal/cause"
	"slipway/internal/sim"
)

func quotaSituations() []situation {
	const ssd, addresses = "SSD_TOTAL_GB", "IN_USE_ADDRESSES"
	v100 := pooled(`node_locations = ["us-central1-a", "us-central1-b"]; node_config { machine_type = "n1-standard-4"; preemptible = true; guest_accelerator { type = "nvidia-tesla-v100"; count = 1 } }`)
	bigDefault := cluster(`remove_default_node_pool = true`) + pool(`node_config { disk_size_gb = 30 }`)
	return []situation{
		{name: "three nodes in each of three zones", cause: cause.QuotaSSD, says: "3 nodes x 3 zones x 100 GB of pd-balanced = 900",
			files: regional("initial_node_count = 3"), cloud: with(quota(ssd, 500, 0)), near: with(quota(ssd, 900, 0)), reports: "kubernetes-hy.github.io/issues/166"},
		{name: "standard disks count elsewhere", cause: cause.QuotaSSD, files: regional("remove_default_node_pool = true") + pool(`node_count = 2; node_config { disk_type = "pd-ssd" }`),
			cloud: with(quota(ssd, 500, 0)), swap: []string{"pd-ssd", "pd-standard"}, reports: "learn-terraform-provision-gke-cluster/issues/22"},
		{name: "the throwaway pool under Terraform", cause: cause.QuotaSSD, says: "default pool", files: bigDefault + foreign, cloud: with(quota(ssd, 99, 0)), near: with(quota(ssd, 100, 0))},
		{name: "the throwaway pool under slipway", cause: cause.QuotaSSD, warns: true, says: "leaves that pool out", files: bigDefault, cloud: with(quota(ssd, 99, 0))},
		{name: "summed over clusters", cause: cause.QuotaSSD, says: "needs 300", files: cluster(`count = 3; name = "c${count.index}"`), cloud: with(quota(ssd, 250, 0)), swap: []string{"count = 3", "count = 2"}},
		{name: "a pool added to a full project", cause: cause.QuotaExternalIP, says: "the limit is 32 and 1 is free", files: cluster("") + pool("node_count = 2"),
			cloud: with(running("default-pool"), quota(addresses, 32, 30)), swap: []string{"node_count = 2", "node_count = 1"}, reports: "kubeflow/issues/842"},
		{name: "nine public nodes", cause: cause.QuotaExternalIP, files: regional(`initial_node_count = 3; private_cluster_config { enable_private_nodes = false }`),
			cloud: with(quota(addresses, 8, 0)), swap: []string{"false", "true"}, reports: "sig-storage-local-static-provisioner/pull/526"},
		{name: "twelve public nodes", cause: cause.QuotaExternalIP, says: "needs 12", files: regional("initial_node_count = 4"), cloud: with(quota(addresses, 8, 0)), reports: "caliban/issues/66"},
		{name: "a trial project", cause: cause.QuotaCPU, files: regional(`initial_node_count = 4; node_config { machine_type = "n1-standard-2" }`), cloud: with(quota("CPUS", 8, 0)), reports: "feedback/issues/950"},
		{name: "usage counts", cause: cause.QuotaCPU, says: "3 nodes x 3 zones x 16 vCPUs (n1-standard-16) = 144", files: regional(`initial_node_count = 3; node_config { machine_type = "n1-standard-16" }`),
			cloud: with(quota("CPUS", 128, 93)), near: with(quota("CPUS", 237, 93)), reports: "etl/issues/798"},
		{name: "N2 has its own quota", cause: cause.QuotaCPU, says: "needs 24", files: cluster(`initial_node_count = 3; node_config { machine_type = "n1-highmem-8" }`),
			cloud: with(quota("CPUS", 8, 0)), swap: []string{"n1-", "n2-"}, reports: "tensorflow-workshop/issues/13"},
		{name: "a family's quota", cause: cause.QuotaCPU, says: "N2_CPUS", files: pooled(`node_config { machine_type = "n2-standard-8" }`), cloud: with(quota("N2_CPUS", 4, 0))},
		{name: "across regions", cause: cause.QuotaCPU, says: "CPUS_ALL_REGIONS", files: cluster("initial_node_count = 7"), cloud: with(quota("CPUS_ALL_REGIONS", 12, 0)), swap: []string{"= 7", "= 6"}},
		{name: "Spot without a quota of its own", cause: cause.QuotaCPU, files: cluster(`initial_node_count = 5; node_config { spot = true }`),
			cloud: with(quota("CPUS", 8, 0), quota("PREEMPTIBLE_CPUS", 0, 0)), near: with(quota("CPUS", 8, 0), quota("PREEMPTIBLE_CPUS", 10, 0))},
		{name: "the autoscaler's maximum", cause: cause.QuotaCPU, warns: true, says: "At full size", files: pooled(`autoscaling { min_node_count = 1; max_node_count = 5 }`),
			cloud: with(quota("CPUS", 8, 0)), swap: []string{"= 5", "= 4"}},
		{name: "surge", cause: cause.QuotaCPU, warns: true, says: "2 surge", files: pooled(`node_count = 3; upgrade_settings { max_surge = 2; max_unavailable = 0 }`),
			cloud: with(quota("CPUS", 8, 0)), swap: []string{"max_surge = 2", "max_surge = 1"}},
		{name: "only growth counts", cause: cause.QuotaCPU, says: "(5 nodes - 1 running)", files: pooled("node_count = 5"), cloud: with(running("p"), quota("CPUS", 8, 0)), swap: []string{"= 5", "= 4"}},
		{name: "growth in a plan", cause: cause.QuotaCPU, files: plan(change(poolAddress, "update", oldPool+`,"node_count":1`, oldPool+`,"node_count":5`)),
			cloud: with(running("p"), quota("CPUS", 8, 0)), swap: []string{`"node_count":5`, `"node_count":4`}},
		{name: "a replacement gives its quota back", cause: cause.QuotaCPU, says: "give back 2", files: plan(change(poolAddress, "delete,create", oldPool+`,"node_count":1`, newPool+`,"node_count":2`)),
			cloud: with(running("p"), quota("CPUS", 2, 0)), swap: []string{`"node_count":2`, `"node_count":1`}},
		{name: "preemptible GPUs in two zones", cause: cause.QuotaGPU, says: "PREEMPTIBLE_NVIDIA_V100_GPUS", files: v100,
			cloud: with(quota("PREEMPTIBLE_NVIDIA_V100_GPUS", 1, 0)), swap: []string{"; node_count = 1", "; node_count = 0", "{ node_count = 1", "{ node_count = 0"}, reports: "kiosk-console/issues/367"},
		{name: "GPUs that come with the machine", cause: cause.QuotaGPU, says: "NVIDIA_L4_GPUS", files: pooled(`node_config { machine_type = "g2-standard-4" }`),
			cloud: with(quota("NVIDIA_L4_GPUS", 0, 0)), near: with(quota("NVIDIA_L4_GPUS", 1, 0))},
		{name: "firewall rules", cause: cause.QuotaOther, says: "FIREWALLS", cloud: with(quota("FIREWALLS", 500, 500)), near: with(quota("FIREWALLS", 500, 490)), reports: "cilium/issues/30269"},
		{name: "standard disks", cause: cause.QuotaOther, says: "DISKS_TOTAL_GB", files: cluster(`node_config { disk_type = "pd-standard" }`), cloud: with(quota("DISKS_TOTAL_GB", 50, 0))},

		{name: "a machine type", cause: cause.HardwareNotInZone, says: `"us-central1-b"`, files: cluster(`node_config { machine_type = "e2-standard-4" }`),
			cloud: with(unoffered(zone + "/e2-standard-4")), near: with(unoffered("us-central1-b/e2-standard-4")), reports: "kinetic/issues/305"},
		{name: "a GPU", cause: cause.HardwareNotInZone, says: "us-west4-c", swap: []string{"west4-c", "west4-a"}, reports: "kubernetes-engine-samples/issues/1738",
			files: cluster(`location = "us-west4-c"; node_config { machine_type = "n1-standard-4"; guest_accelerator { type = "nvidia-tesla-t4"; count = 1 } }`)},
		{name: "in a zone that GKE may pick", cause: cause.HardwareNotInZone, warns: true, swap: []string{"null", `["us-central1-c"]`}, reports: "kubernetes-engine/issues/263",
			cloud: with(unoffered(zone + "/nvidia-tesla-p100")),
			files: regional("") + pool(`node_locations = null; node_config { machine_type = "n1-standard-4"; guest_accelerator { type = "nvidia-tesla-p100"; count = 1 } }`)},
		{name: "misspelt", cause: cause.MachineTypeUnknown, says: `Did you mean "e2-standard-4"?`, files: pooled(`node_config { machine_type = "e2-standrd-4" }`), swap: []string{"standrd", "custom-2", "-4\"", "-4096\""}},
		{name: "no such size", cause: cause.MachineTypeUnknown, says: `"e2-standard-4"`, files: pooled(`node_config { machine_type = "e2-standard-3" }`), swap: []string{"-3", "-2"}},
		{name: "a GPU on the default type", cause: cause.MachineIncompatible, says: "the default machine type", reports: "terraform-provider-google/issues/8387",
			files: pooled(`node_config { machine_type = null; guest_accelerator { type = "nvidia-tesla-t4"; count = 1 } }`), swap: []string{"null", `"n1-standard-2"`}},
		{name: "too many GPUs", cause: cause.MachineIncompatible, files: pooled(`node_config { machine_type = "n1-standard-8"; guest_accelerator { type = "nvidia-tesla-t4"; count = 8 } }`), swap: []string{"= 8", "= 4"}},
		{name: "too small", cause: cause.MachineIncompatible, files: pooled(`node_config { machine_type = "f1-micro" }`), swap: []string{"f1-micro", "g1-small"}, reports: "gke-tutorial/issues/7"},
		{name: "huge pages", cause: cause.MachineIncompatible, files: pooled(`node_config { linux_node_config { hugepages_config { hugepage_size_1g = 1 } } }`), swap: []string{"_1g", "_2m"}, reports: "kubernetes-engine/pull/2223"},
		{name: "a confidential throwaway pool", cause: cause.MachineIncompatible, warns: true, says: "default pool", reports: "terraform-provider-google/issues/8885",
			files: cluster(`remove_default_node_pool = true; confidential_nodes { enabled = true }; node_config { machine_type = null }`) + pool(`node_config { machine_type = "n2d-standard-2" }`) + foreign,
			swap:  []string{"null", `"n2d-standard-2"`}},
		{name: "a CPU platform", cause: cause.MachineIncompatible, files: pooled(`node_config { machine_type = "n2d-standard-2"; min_cpu_platform = "Intel Ice Lake" }`), swap: []string{"n2d-", "n2-"}},
		{name: "a disk type", cause: cause.MachineIncompatible, says: "hyperdisk-balanced", files: pooled(`node_config { machine_type = "n4-standard-2"; disk_type = "pd-balanced" }`), swap: []string{`"pd-balanced"`, "null"}},
		{name: "a disk type with no refusal on record", cause: cause.MachineIncompatible, warns: true, files: pooled(`node_config { machine_type = "c4d-standard-2"; disk_type = "pd-balanced" }`), swap: []string{`"pd-balanced"`, "null"}},
		{name: "local SSDs with no refusal on record", cause: cause.MachineIncompatible, warns: true, files: pooled(`node_config { machine_type = "t2d-standard-2"; local_ssd_count = 1 }`), swap: []string{"t2d-", "n2-"}},
		{name: "local SSDs", cause: cause.MachineIncompatible, files: pooled(`node_config { machine_type = "e2-standard-2"; local_ssd_count = 1 }`), swap: []string{"e2-", "n2-"}},
		{name: "no such reservation", cause: cause.ReferenceMissing, files: reserving(""), near: with(reservation("n2-standard-2", 0))},
		{name: "a reservation of another type", cause: cause.ReferenceMissing, says: "is for n2-standard-4", files: reserving(""), cloud: with(reservation("n2-standard-4", 0)), near: with(reservation("n2-standard-2", 0))},
		{name: "a reservation in use", cause: cause.ReferenceMissing, says: "0 of 1 free", files: reserving(""), cloud: with(reservation("n2-standard-2", 1)), near: with(reservation("n2-standard-2", 0))},
		{name: "a reservation without local SSDs", cause: cause.ReferenceMissing, warns: true, files: reserving("local_ssd_count = 2; "), cloud: with(reservation("n2-standard-2", 0)), swap: []string{"= 2", "= 0"}},
	}
}

func unoffered(types ...string) setup { return edit(func(p *sim.Project) { p.Unoffered = types }) }

func reservation(machine string, inUse int64) setup {
	return edit(func(p *sim.Project) {
		p.Reservations = map[string]sim.Reservation{zone + "/held": {MachineType: machine, Count: 1, InUse: inUse}}
	})
}

func reserving(more string) string {
	return pooled(`node_config { machine_type = "n2-standard-2"; ` + more +
		`reservation_affinity { consume_reservation_type = "SPECIFIC_RESERVATION"; key = "compute.googleapis.com/reservation-name"; values = ["held"] } }`)
}
