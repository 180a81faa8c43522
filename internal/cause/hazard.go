package cause

var hazardCauses = &group{heading: "Hazards to running workloads"}

// Causes under the heading "Hazards to running workloads".
var (
	PDBBlocksDrain = hazardCauses.add(Entry{
		ID:    "pdb-blocks-drain",
		Title: "A disruption budget allows no eviction",
		Happens: "A node cannot be drained while a PodDisruptionBudget of one of its pods allows no disruption. " +
			"GKE waits up to an hour, then stops the pod anyway.",
		Fix:      "Add replicas, make the unready pods ready, or loosen the budget.",
		Knowable: true,
	})
	NoRoomForPods = hazardCauses.add(Entry{
		ID:       "no-room-for-pods",
		Title:    "The pods that must move do not fit",
		Happens:  "The nodes that remain have too little CPU, memory or GPU for what the pods request.",
		Fix:      "Add nodes first, raise the autoscaler's maximum, or lower the pods' requests.",
		Knowable: true,
	})
	NodeSelectorLost = hazardCauses.add(Entry{
		ID:       "node-selector-lost",
		Title:    "No node would suit a pod",
		Happens:  "After the change, no node meets the pod's selector, affinity and tolerations.",
		Fix:      "Keep the label or leave out the taint, or change the workload first.",
		Knowable: true,
	})
	ZonalVolumeStranded = hazardCauses.add(Entry{
		ID:       "zonal-volume-stranded",
		Title:    "No node would be left in a disk's zone",
		Happens:  "A zonal disk attaches only to a node in its own zone, so its pod could not start again.",
		Fix:      "Keep a node in that zone, or move the data to a regional disk first.",
		Knowable: true,
	})
	ReplicasGoTogether = hazardCauses.add(Entry{
		ID:       "replicas-go-together",
		Title:    "Every replica of a workload would stop at once",
		Happens:  "All its replicas are on nodes that go together, and no PodDisruptionBudget holds any back.",
		Fix:      "Run at least two replicas on different nodes, with a PodDisruptionBudget.",
		Knowable: true,
	})
	NodeLocalData = hazardCauses.add(Entry{
		ID:       "node-local-data",
		Title:    "Data kept on a node would be lost",
		Happens:  "emptyDir, hostPath and local SSD data go with the node, and this workload seems to rely on them.",
		Fix:      "Back the data up, or move it to a persistent volume first.",
		Knowable: true,
	})
	BarePod = hazardCauses.add(Entry{
		ID:       "bare-pod",
		Title:    "A pod would not be started again",
		Happens:  "No controller owns the pod, so it ends with its node.",
		Fix:      "Run it from a Deployment, StatefulSet or Job, or delete it if it is not needed.",
		Knowable: true,
	})
	WebhookFailsClosed = hazardCauses.add(Entry{
		ID:    "webhook-fails-closed",
		Title: "A webhook would refuse new pods",
		Happens: "The change stops the only backend of an admission webhook whose failurePolicy is Fail. " +
			"New pods are refused until it is back, perhaps the backend's own.",
		Fix:      "Run two replicas of the backend with a PodDisruptionBudget, and exempt its own namespace from the webhook.",
		Knowable: true,
	})
	RemovedAPIInUse = hazardCauses.add(Entry{
		ID:       "removed-api-in-use",
		Title:    "Clients still call an API that the upgrade removes",
		Happens:  "The new Kubernetes version no longer serves an API version that is in use.",
		Fix:      "Move those clients and manifests to the newer API version before the upgrade.",
		Knowable: true,
	})
	RemovedVolumeType = hazardCauses.add(Entry{
		ID:       "removed-volume-type",
		Title:    "A pod uses a volume type that the upgrade removes",
		Happens:  "Nodes of the new version cannot mount it. gitRepo volumes, for example, stop working in 1.33.",
		Fix:      "Change the workload to a supported volume type before the upgrade.",
		Knowable: true,
	})
	RetiredRegistry = hazardCauses.add(Entry{
		ID:       "retired-registry",
		Title:    "A new node would pull from a retired registry",
		Happens:  "The image is cached on the old nodes, but its registry, such as k8s.gcr.io, is frozen or gone.",
		Fix:      "Point the workload at the image's current registry first.",
		Knowable: true,
	})
	DiskDriverOff = hazardCauses.add(Entry{
		ID:       "disk-driver-off",
		Title:    "A new node could not attach a pod's disk",
		Happens:  "Kubernetes hands gcePersistentDisk volumes to the CSI driver. While that add-on is off, a pod that moves stays Pending.",
		Fix:      "Turn on the persistent disk CSI driver before the nodes change.",
		Knowable: true,
	})
	NetworkPolicyEnforced = hazardCauses.add(Entry{
		ID:       "network-policy-enforced",
		Title:    "Network policies would start to block traffic",
		Happens:  "Policies that were never enforced take effect on each node as GKE recreates it.",
		Fix:      "Check that the policies allow all the traffic that is needed, DNS included.",
		Knowable: true,
	})
	NodeSoftwareChanges = hazardCauses.add(Entry{
		ID:       "node-software-changes",
		Title:    "New nodes bring software that a workload may not expect",
		Happens:  "A node upgrade can bring containerd 2, cgroup v2 or a newer GPU driver, and old images fail on them.",
		Fix:      "Try the workload on one node of the new kind first.",
		Knowable: true,
	})
	ZonalControlPlane = hazardCauses.add(Entry{
		ID:    "zonal-control-plane",
		Title: "A zonal cluster's API would be down for minutes",
		Happens: "A zonal cluster has one control plane replica. " +
			"While it is changed, pods keep running, but nothing can be deployed, scaled or rescheduled.",
		Fix:      "Make the change at a quiet time, or use a regional cluster.",
		Knowable: true,
	})
	EndOfSupport = hazardCauses.add(Entry{
		ID:       "end-of-support",
		Title:    "The version is at the end of its support",
		Happens:  "GKE upgrades a cluster by force when support for its minor version ends, whatever its maintenance exclusions say.",
		Fix:      "Upgrade before that date, or move to the EXTENDED release channel.",
		Knowable: true,
	})
)
