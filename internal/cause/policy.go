package cause

var policyCauses = &group{heading: "Organisation policy"}

// Causes under the heading "Organisation policy".
var (
	PolicyVPCPeering = policyCauses.add(Entry{
		ID:    "policy-vpc-peering",
		Title: "Policy forbids VPC peering",
		Happens: "compute.restrictVpcPeering blocks the peering that Config Controller and private clusters " +
			"before 1.29 make with Google's network.",
		Fix:      "Use GKE 1.29 or later, which needs no peering, or have the project exempted.",
		Knowable: true,
	})
	PolicyExternalIP = policyCauses.add(Entry{
		ID:       "policy-external-ip",
		Title:    "Policy forbids external IP addresses",
		Happens:  "compute.vmExternalIpAccess refuses public nodes, those of the default pool included.",
		Fix:      "Set enable_private_nodes = true and add Cloud NAT, or have the project exempted.",
		Knowable: true,
	})
	PolicyCMEK = policyCauses.add(Entry{
		ID:       "policy-cmek",
		Title:    "Policy requires customer-managed keys",
		Happens:  "gcp.restrictNonCmekServices or gcp.restrictCmekCryptoKeyProjects refuses disks without an approved key.",
		Fix:      "Set boot_disk_kms_key in every node_config, the cluster's own included.",
		Knowable: true,
	})
	PolicyShieldedVM = policyCauses.add(Entry{
		ID:       "policy-shielded-vm",
		Title:    "Policy requires Secure Boot",
		Happens:  "compute.requireShieldedVm refuses nodes without Secure Boot. enable_shielded_nodes does not turn that on.",
		Fix:      "Set shielded_instance_config { enable_secure_boot = true } in every node_config, the cluster's own included.",
		Knowable: true,
	})
	PolicyLocations = policyCauses.add(Entry{
		ID:       "policy-locations",
		Title:    "Policy forbids the location",
		Happens:  "gcp.resourceLocations does not allow the region or one of the zones.",
		Fix:      "Choose an allowed location, or have this one added to the policy.",
		Knowable: true,
	})
	PolicyIPForward = policyCauses.add(Entry{
		ID:       "policy-ip-forward",
		Title:    "Policy forbids IP forwarding",
		Happens:  "compute.vmCanIpForward refuses nodes that forward packets, as those of routes-based clusters do.",
		Fix:      "Use a VPC-native cluster, or have the project exempted.",
		Knowable: true,
	})
	PolicySerialLogging = policyCauses.add(Entry{
		ID:       "policy-serial-logging",
		Title:    "Policy forbids serial port logging",
		Happens:  "compute.disableSerialPortLogging refuses VMs that send their serial port to Cloud Logging, as GKE's do by default.",
		Fix:      "Set the node metadata serial-port-logging-enable = \"false\". For Autopilot, have the project exempted.",
		Knowable: true,
	})
	PolicyOSLogin = policyCauses.add(Entry{
		ID:       "policy-os-login",
		Title:    "Policy requires OS Login",
		Happens:  "compute.requireOsLogin refuses VMs whose metadata turns OS Login off.",
		Fix:      "Take enable-oslogin out of the node metadata, use private nodes, or have the project exempted.",
		Knowable: true,
	})
	PolicyTrustedImages = policyCauses.add(Entry{
		ID:       "policy-trusted-images",
		Title:    "Policy forbids GKE's node images",
		Happens:  "compute.trustedImageProjects does not list the project that the node image comes from.",
		Fix:      "Have the image's project, such as projects/gke-node-images, added to the policy.",
		Knowable: true,
	})
	PolicyCustom = policyCauses.add(Entry{
		ID:      "policy-custom",
		Title:   "A custom constraint refuses the configuration",
		Happens: "The organisation has a rule of its own for clusters, pools or VMs, and this one breaks it.",
		Fix:     "Read the rule with `gcloud org-policies describe-custom-constraint`, then meet it or have the project exempted.",
	})
	PolicyOther = policyCauses.add(Entry{
		ID:      "policy-other",
		Title:   "An organisation policy refuses the request",
		Happens: "A constraint on the project, its folder or its organisation forbids something that the cluster needs.",
		Fix:     "Read it with `gcloud org-policies describe CONSTRAINT --effective`, then meet it or have the project exempted.",
	})
	VPCServiceControls = policyCauses.add(Entry{
		ID:      "vpc-service-controls",
		Title:   "A service perimeter refuses the request",
		Happens: "VPC Service Controls blocked a call across the perimeter around the project.",
		Fix: "Run from inside the perimeter, or give its administrator the violation's identifier " +
			"and ask for an ingress or egress rule.",
	})
)
