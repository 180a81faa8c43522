package scaffold

import "strings"

// This file writes what a cluster needs and the project lacks.

// The ranges of a network that the folder declares. Nothing else is in it, so they are free.
const (
	ownNodeBlock = "10.0.0.0/20"
	ownPodBlock  = "10.4.0.0/14"
	ownPodRange  = "pods"
)

// supportName returns the name of a resource that serves the cluster.
func (w *writer) supportName(suffix string) string {
	// A service account's ID may have 30 characters.
	const mostOfName = 20
	return strings.TrimRight(w.name[:min(len(w.name), mostOfName)], "-") + "-" + suffix
}

func (w *writer) apis() {
	if !w.enableAPIs.isNeeded() {
		return
	}
	w.comment("GKE's API is turned on first.", findingAsReason(string(w.enableAPIs)))
	w.api("container")
	w.prerequisites = append(w.prerequisites, "google_project_service.container")
}

func (w *writer) api(service string) {
	w.resource("google_project_service", service, func() {
		w.text("service", service+".googleapis.com")
		w.flag("disable_on_destroy", false)
	})
}

// afterAPIs makes the resource that is being written wait for Compute Engine's API, which comes with GKE's.
func (w *writer) afterAPIs() {
	if w.enableAPIs.isNeeded() {
		w.gap()
		w.expression("depends_on", "[google_project_service.container]")
	}
}

func (w *writer) serviceAgentGrant() {
	if !w.grantServiceAgent.isNeeded() {
		return
	}
	w.comment("GKE's service agent gets its role back.", findingAsReason(string(w.grantServiceAgent)),
		"Every cluster of the project needs this grant, so take it out of the state before you destroy the rest.")
	w.resource("google_project_iam_member", "gke_agent", func() {
		w.text("project", w.project)
		w.text("role", "roles/container.serviceAgent")
		w.text("member", "serviceAccount:service-"+w.projectNumber+"@container-engine-robot.iam.gserviceaccount.com")
		w.gap()
		w.block("lifecycle", func() { w.flag("prevent_destroy", true) })
	})
	w.prerequisites = append(w.prerequisites, "google_project_iam_member.gke_agent")
}

func (w *writer) nodeServiceAccount() {
	if !w.nodeAccount.isNeeded() {
		return
	}
	w.comment("The nodes run as an account of their own.", findingAsReason(string(w.nodeAccount)))
	w.resource("google_service_account", "nodes", func() { w.text("account_id", w.supportName("nodes")) })
	w.resource("google_project_iam_member", "nodes", func() {
		w.text("project", w.project)
		w.text("role", "roles/container.defaultNodeServiceAccount")
		w.expression("member", "google_service_account.nodes.member")
	})
	w.prerequisites = append(w.prerequisites, "google_project_iam_member.nodes")
}

func (w *writer) ownNetwork() {
	if !w.network.get().declared() {
		return
	}
	w.comment("The cluster gets a network of its own.", w.networkReason())
	w.resource("google_compute_network", "main", func() {
		w.text("name", w.supportName("vpc"))
		w.flag("auto_create_subnetworks", false)
		w.afterAPIs()
	})
	w.resource("google_compute_subnetwork", "nodes", func() {
		w.regional(w.supportName("nodes"))
		w.text("ip_cidr_range", ownNodeBlock)
		w.flag("private_ip_google_access", true)
		w.gap()
		w.block("secondary_ip_range", func() {
			w.text("range_name", ownPodRange)
			w.text("ip_cidr_range", ownPodBlock)
		})
	})
	if w.privateNodes.isNeeded() {
		w.nat()
	}
}

// regional writes the arguments of something in the cluster's region and network.
func (w *writer) regional(name string) {
	w.text("name", name)
	w.text("region", w.place.region())
	w.expression("network", "google_compute_network.main.id")
}

func (w *writer) nat() {
	w.comment("Private nodes reach the internet through Cloud NAT.")
	w.resource("google_compute_router", "main", func() { w.regional(w.supportName("router")) })
	w.resource("google_compute_router_nat", "main", func() {
		w.text("name", w.supportName("nat"))
		w.text("region", w.place.region())
		w.expression("router", "google_compute_router.main.name")
		w.text("nat_ip_allocate_option", "AUTO_ONLY")
		w.text("source_subnetwork_ip_ranges_to_nat", "ALL_SUBNETWORKS_ALL_IP_RANGES")
	})
	w.prerequisites = append(w.prerequisites, "google_compute_router_nat.main")
}

func (w *writer) ownKey() {
	if !w.declaresKey() {
		return
	}
	w.comment("The nodes' disks get a key.", findingAsReason(string(w.bootDiskKey)),
		"Google never deletes a key ring. To use a key that exists, run `slipway new` with --boot-disk-key.")
	w.api("cloudkms")
	w.resource("google_kms_key_ring", "main", func() {
		w.text("name", w.supportName("keys"))
		w.text("location", w.place.region())
		w.gap()
		w.expression("depends_on", "[google_project_service.cloudkms]")
	})
	w.resource("google_kms_crypto_key", "disks", func() {
		w.text("name", "disks")
		w.expression("key_ring", "google_kms_key_ring.main.id")
	})
	w.resource("google_kms_crypto_key_iam_member", "compute_agent", func() {
		w.expression("crypto_key_id", "google_kms_crypto_key.disks.id")
		w.text("role", "roles/cloudkms.cryptoKeyEncrypterDecrypter")
		w.text("member", "serviceAccount:service-"+w.projectNumber+"@compute-system.iam.gserviceaccount.com")
		w.afterAPIs()
	})
	w.prerequisites = append(w.prerequisites, "google_kms_crypto_key_iam_member.compute_agent")
}
