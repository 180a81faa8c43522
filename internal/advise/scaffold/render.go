package scaffold

import (
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/machine"
	"slipway/internal/spec"
)

// writer writes a draft as a Terraform file.
type writer struct {
	*draft
	file
	// prerequisites are the resources that the cluster must wait for and does not refer to.
	prerequisites []string
}

func (d *draft) render() []byte {
	w := &writer{draft: d}
	w.provider()
	w.apis()
	w.serviceAgentGrant()
	w.nodeServiceAccount()
	w.ownNetwork()
	w.ownKey()
	w.cluster()
	if !d.autopilot {
		w.mainPool()
		w.gpuPool()
	}
	return w.formatted()
}

func (w *writer) provider() {
	w.block("terraform", func() {
		w.block("required_providers", func() {
			w.value("google", cty.ObjectVal(map[string]cty.Value{"source": cty.StringVal("hashicorp/google"), "version": cty.StringVal(">= 6.0")}))
		})
	})
	w.gap()
	w.block(`provider "google"`, func() { w.text("project", w.project) })
	w.gap()
}

func (w *writer) cluster() {
	w.resource("google_container_cluster", "main", func() {
		w.text("name", w.name)
		w.location()
		w.mode()
		w.comment("To delete the cluster, set this to false and apply first.")
		w.flag("deletion_protection", true)
		w.addresses()
		w.comment("GKE keeps the cluster on a supported version.")
		w.block("release_channel", func() { w.text("channel", "REGULAR") })
		if w.privateNodes.isNeeded() {
			w.comment("The nodes are private.", findingAsReason(string(w.privateNodes)), w.natAdvice())
			w.block("private_cluster_config", func() { w.flag("enable_private_nodes", true) })
		}
		if w.autopilot {
			w.autopilotNodes()
		} else {
			w.standardNodes()
		}
		if len(w.prerequisites) > 0 {
			w.gap()
			w.expression("depends_on", "["+strings.Join(w.prerequisites, ", ")+"]")
		}
	})
}

// findingAsReason presents a finding as the reason for a choice.
func findingAsReason(finding string) string {
	if finding == "" {
		return ""
	}
	return "Otherwise: " + finding
}

func (w *writer) location() {
	if w.place.because != "" {
		w.comment(w.place.because)
	}
	w.text("location", w.place.location)
	if w.autopilot || spec.IsZone(w.place.location) || len(w.zones()) == 0 {
		return
	}
	w.comment("The control plane is regional. Nodes go in these zones, which are allowed and offer their machine type.")
	w.list("node_locations", w.zones())
}

func (w *writer) mode() {
	if !w.autopilot {
		w.comment("The nodes are in pools of their own, which can be replaced without the cluster.")
		w.flag("remove_default_node_pool", true)
		w.number("initial_node_count", 1)
		return
	}
	gpuAdvice := ""
	if w.gpu != "" {
		gpuAdvice = fmt.Sprintf("For a GPU, give a pod the node selector cloud.google.com/gke-accelerator: %s. It is offered in %s.",
			w.gpu, strings.Join(w.place.gpuZones, ", "))
	}
	w.comment("GKE adds nodes as pods need them, and Workload Identity is always on.", gpuAdvice)
	w.flag("enable_autopilot", true)
}

func (w *writer) addresses() {
	chosen := w.network.get()
	if chosen.declared() {
		w.gap()
		w.expression("network", "google_compute_network.main.id")
		w.expression("subnetwork", "google_compute_subnetwork.nodes.id")
		chosen.podRange = ownPodRange
	} else {
		reason := "This subnet exists in " + w.place.region() + "."
		if chosen.subnet.assumed {
			reason = "The project's subnets could not be listed. Most projects have this one."
		}
		w.comment(reason, findingAsReason(w.network.because))
		w.text("network", chosen.subnet.network)
		w.text("subnetwork", chosen.subnet.name)
	}
	switch {
	case chosen.podRange != "":
		w.gap()
		w.block("ip_allocation_policy", func() { w.text("cluster_secondary_range_name", chosen.podRange) })
	case chosen.podBlock != "":
		w.comment("A range for pods that is free in the network.")
		w.block("ip_allocation_policy", func() { w.text("cluster_ipv4_cidr_block", chosen.podBlock) })
	default:
		w.comment("GKE picks a free range for pods.")
		w.lines = append(w.lines, "ip_allocation_policy {}")
	}
}

func (w *writer) natAdvice() string {
	if w.network.get().declared() {
		return ""
	}
	return "They reach Google's APIs and registries, and the rest of the internet only through Cloud NAT."
}

func (w *writer) autopilotNodes() {
	if !w.nodeAccount.isNeeded() && !w.hasKey() {
		return
	}
	w.gap()
	w.block("cluster_autoscaling", func() {
		w.block("auto_provisioning_defaults", w.nodeIdentity)
	})
}

func (w *writer) standardNodes() {
	w.comment("Pods get their own identities, and not the nodes'.")
	w.block("workload_identity_config", func() { w.text("workload_pool", w.project+".svc.id.goog") })
	if !w.nodesDifferFromDefault() {
		return
	}
	w.comment("Terraform builds a default pool before it removes it. The project's limits hold for that pool too.")
	w.block("node_config", func() { w.nodeConfig(w.machine.get(), false) })
	w.gap()
	w.block("lifecycle", func() { w.expression("ignore_changes", "[node_config]") })
}

// nodesDifferFromDefault reports whether a pool with GKE's defaults might not be allowed, or might not fit.
func (w *writer) nodesDifferFromDefault() bool {
	demanded := w.nodeAccount.isNeeded() || w.secureBoot.isNeeded() || w.noSerialLogging.isNeeded() || w.hasKey()
	return demanded || w.machine.taken > 0 || w.bootDisk.taken > 0
}

func (w *writer) mainPool() {
	w.pool("main", func() {
		w.autoscaling(w.size, 1)
		w.gap()
		w.block("node_config", func() { w.nodeConfig(w.machine.get(), true) })
	})
}

func (w *writer) gpuPool() {
	if w.gpu == "" {
		return
	}
	host, _ := machine.HostFor(w.gpu)
	w.pool("gpu", func() {
		if zones := w.place.gpuZones; len(zones) > 0 {
			w.comment(fmt.Sprintf("%s is offered in %s. Each zone listed here starts with a node.", w.gpu, strings.Join(zones, ", ")))
			w.list("node_locations", zones[:1])
		}
		w.autoscaling(w.gpuSize, 0)
		w.gap()
		w.block("node_config", func() {
			w.nodeConfig(host, false)
			w.gap()
			w.block("guest_accelerator", func() {
				w.text("type", w.gpu)
				w.number("count", int(max(1, host.Size().GPU.Count)))
				w.gap()
				w.block("gpu_driver_installation_config", func() { w.text("gpu_driver_version", "DEFAULT") })
			})
		})
	})
}

func (w *writer) pool(name string, body func()) {
	w.resource("google_container_node_pool", name, func() {
		w.text("name", name)
		w.expression("cluster", "google_container_cluster.main.id")
		body()
		w.comment("Resizing the pool by hand changes this count, and must not replace the pool.")
		w.block("lifecycle", func() { w.expression("ignore_changes", "[initial_node_count]") })
	})
}

func (w *writer) autoscaling(chosen choice[size], least int) {
	larger := ""
	if chosen.because != "" {
		larger = "This is as large as the quota allows. One size up: " + chosen.because
	}
	w.comment("Counts are for each zone.", larger)
	w.number("initial_node_count", 1)
	w.gap()
	w.block("autoscaling", func() {
		w.number("min_node_count", least)
		w.number("max_node_count", chosen.get().maxPerZone)
	})
	if chosen.get().surge {
		return
	}
	w.comment("The quota has no room for an extra node during upgrades.")
	w.block("upgrade_settings", func() {
		w.number("max_surge", 0)
		w.number("max_unavailable", 1)
	})
}

// nodeConfig writes the settings of a pool's nodes. With explain, each that the project forced gets its reason.
func (w *writer) nodeConfig(machineType machine.Type, explain bool) {
	reason := func(choice, finding string) {
		if explain && finding != "" {
			w.comment(choice, findingAsReason(finding))
		}
	}
	reason("This machine type is offered here and fits the quota.", w.machine.because)
	w.text("machine_type", string(machineType))
	if disk := w.bootDisk.get(); w.bootDisk.taken > 0 {
		reason("The disks fit the quota.", w.bootDisk.because)
		if !machineType.Family().RefusesBootDisk(disk.Type) {
			w.text("disk_type", disk.Type)
		}
		w.number("disk_size_gb", int(disk.SizeGB))
	}
	w.nodeIdentity()
	if w.noSerialLogging.isNeeded() {
		reason("The serial port logs nothing.", string(w.noSerialLogging))
		w.value("metadata", cty.ObjectVal(map[string]cty.Value{
			"disable-legacy-endpoints": cty.StringVal("true"), "serial-port-logging-enable": cty.StringVal("false"),
		}))
	}
	if w.secureBoot.isNeeded() {
		w.gap()
		reason("Secure Boot is on.", string(w.secureBoot))
		w.block("shielded_instance_config", func() { w.flag("enable_secure_boot", true) })
	}
}

func (w *writer) hasKey() bool { return w.givenKey != "" || w.declaresKey() }

// nodeIdentity writes the account that nodes run as, and the key of their disks.
func (w *writer) nodeIdentity() {
	if w.nodeAccount.isNeeded() {
		w.expression("service_account", "google_service_account.nodes.email")
		w.list("oauth_scopes", []string{"https://www.googleapis.com/auth/cloud-platform"})
	}
	switch {
	case w.declaresKey():
		w.expression("boot_disk_kms_key", "google_kms_crypto_key.disks.id")
	case w.givenKey != "":
		w.text("boot_disk_kms_key", w.givenKey)
	}
}
