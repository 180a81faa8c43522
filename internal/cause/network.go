package cause

var networkCauses = &group{heading: "Networks and addresses"}

// Causes under the heading "Networks and addresses".
var (
	NetworkMissing = networkCauses.add(Entry{
		ID:    "network-missing",
		Title: "The network or subnetwork is not there",
		Happens: "The network does not exist, or the subnetwork is missing, in another region or in another network. " +
			"With neither set, GKE looks for a network called default.",
		Fix: "Set both network and subnetwork, to a subnetwork in the cluster's region. " +
			"With Shared VPC, use full paths in the host project.",
		Knowable: true,
	})
	SecondaryRangeInvalid = networkCauses.add(Entry{
		ID:       "secondary-range-invalid",
		Title:    "A secondary range cannot be used",
		Happens:  "The pod or service range is not on the subnetwork, is named for both purposes, or belongs to another cluster.",
		Fix:      "Add two different secondary ranges to the subnetwork and name them in ip_allocation_policy.",
		Knowable: true,
	})
	SecondaryRangeLimit = networkCauses.add(Entry{
		ID:       "secondary-range-limit",
		Title:    "The subnetwork has too many secondary ranges",
		Happens:  "GKE would add ranges for pods and services, and the subnetwork is at its limit.",
		Fix:      "Name existing ranges in ip_allocation_policy, or use another subnetwork.",
		Knowable: true,
	})
	PodRangeExhausted = networkCauses.add(Entry{
		ID:    "pod-range-exhausted",
		Title: "The cluster's address ranges are full",
		Happens: "Each node takes an address in the subnetwork and a block of the pod range (a /24 at 110 " +
			"pods a node), and one of the two has no room.",
		Fix:      "Lower max_pods_per_node, give the pool a pod range of its own, or widen the range that is full.",
		Knowable: true,
	})
	NoFreePodBlock = networkCauses.add(Entry{
		ID:       "no-free-pod-block",
		Title:    "No free block for pods",
		Happens:  "No pod range was given, and GKE found no free block of the size it wants in the network's private address space.",
		Fix:      "Give a smaller or explicit range in ip_allocation_policy, such as cluster_ipv4_cidr_block = \"/18\".",
		Knowable: true,
	})
	CIDRConflict = networkCauses.add(Entry{
		ID:       "cidr-conflict",
		Title:    "An address range overlaps another",
		Happens:  "A range of the cluster overlaps a subnetwork, route, reserved range, peered network or other cluster.",
		Fix:      "Choose a range that is free in this network and in every network peered with it.",
		Knowable: true,
	})
	MasterCIDRConflict = networkCauses.add(Entry{
		ID:       "master-cidr-conflict",
		Title:    "The control plane's range cannot be used",
		Happens:  "master_ipv4_cidr_block must be a /28 that overlaps nothing in the network, other clusters' control planes included.",
		Fix:      "Give each cluster a /28 of its own, or leave the argument out on GKE 1.29 and later.",
		Knowable: true,
	})
	PrivateConfigInvalid = networkCauses.add(Entry{
		ID:    "private-config-invalid",
		Title: "The private cluster settings conflict",
		Happens: "Private nodes need a VPC-native cluster. A private endpoint needs authorized networks, with private ranges only. " +
			"A control plane takes a range or a subnetwork, not both.",
		Fix:      "Correct private_cluster_config, ip_allocation_policy or master_authorized_networks_config.",
		Knowable: true,
	})
	NetworkBusy = networkCauses.add(Entry{
		ID:       "network-busy",
		Title:    "The network is being changed",
		Happens:  "Another operation holds the subnetwork or the network's peerings, most often a second cluster being created.",
		Fix:      "Run again. Order the clusters with depends_on if it recurs.",
		Knowable: true,
	})
	NodesNoEgress = networkCauses.add(Entry{
		ID:    "nodes-no-egress",
		Title: "Nodes cannot reach Google or the control plane",
		Happens: "The VMs start but never register, because a route, firewall rule or DNS zone keeps them " +
			"from Google's APIs or the control plane.",
		Fix: "Allow TCP 443 from the nodes to the control plane and to Google's APIs, keep a route to the default internet " +
			"gateway for those APIs, and turn on Private Google Access.",
		Knowable: true,
	})
	LeftoverResources = networkCauses.add(Entry{
		ID:    "leftover-resources",
		Title: "Something still uses the network",
		Happens: "Firewall rules, load balancers or endpoint groups that Kubernetes made have outlived " +
			"the cluster and block the delete.",
		Fix:      "Delete the resource that is named. Next time, delete LoadBalancer Services and Ingresses before the cluster.",
		Knowable: true,
	})
	EndpointUnreachable = networkCauses.add(Entry{
		ID:      "endpoint-unreachable",
		Title:   "The Kubernetes endpoint cannot be reached",
		Happens: "The cluster's API server did not answer from here. The cluster itself may be healthy.",
		Fix:     "Add this machine to the authorized networks, run from inside the VPC, or use the cluster's DNS endpoint.",
	})
)
