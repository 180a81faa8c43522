package cause

var lifecycleCauses = &group{heading: "Operations and state"}

// Causes under the heading "Operations and state".
var (
	AlreadyExists = lifecycleCauses.add(Entry{
		ID:       "already-exists",
		Title:    "It already exists",
		Happens:  "A cluster or pool of this name is there, often from a run that was interrupted before recording it.",
		Fix:      "Take it over with `slipway adopt` or `slipway terraform --adopt apply`, or choose another name.",
		Knowable: true,
	})
	ClusterNotFound = lifecycleCauses.add(Entry{
		ID:       "cluster-not-found",
		Title:    "The cluster was not found",
		Happens:  "No cluster has this project, location and name. A zone and its region are different locations.",
		Fix:      "Give the pool the cluster's own location and name.",
		Knowable: true,
	})
	DeletionProtection = lifecycleCauses.add(Entry{
		ID:    "deletion-protection",
		Title: "The cluster is protected from deletion",
		Happens: "The run would delete or replace a cluster whose deletion_protection is true, which is the default. " +
			"Terraform reads the value from its state.",
		Fix: "If the cluster should go, apply deletion_protection = false on its own first. " +
			"If not, undo the change that replaces it.",
		Knowable: true,
	})
	OperationInProgress = lifecycleCauses.add(Entry{
		ID:       "operation-in-progress",
		Title:    "Another operation is running",
		Happens:  "GKE runs few operations on a cluster at once, and starts upgrades and repairs of its own.",
		Fix:      "Wait for the operation to end, then run again.",
		Knowable: true,
	})
	ClientTimeout = lifecycleCauses.add(Entry{
		ID:      "client-timeout",
		Title:   "The client stopped waiting",
		Happens: "The time limit passed while Google was still working. The work goes on and may succeed.",
		Fix:     "Look at the operation before changing anything, then run again with a longer time limit.",
	})
	StoredOperationStuck = lifecycleCauses.add(Entry{
		ID:    "stored-operation-stuck",
		Title: "Terraform is stuck on a stored operation",
		Happens: "An interrupted create left its operation in the state. " +
			"The operation failed or expired, and every later run fails on it.",
		Fix:      "Run `slipway terraform repair`, then apply again.",
		Knowable: true,
	})
	StateLocked = lifecycleCauses.add(Entry{
		ID:      "state-locked",
		Title:   "The Terraform state is locked",
		Happens: "Another run holds the lock, or was killed while holding it.",
		Fix:     "Wait for that run. If it is dead, release the lock with `terraform force-unlock`.",
	})
	ProviderCrash = lifecycleCauses.add(Entry{
		ID:      "provider-crash",
		Title:   "The Terraform provider crashed",
		Happens: "The provider stopped in mid-call or lost track of what it made. The cluster may exist without being in the state.",
		Fix: "Upgrade the provider and remove empty blocks. " +
			"If the cluster exists, take it over with `slipway terraform --adopt apply`.",
		Knowable: true,
	})
	NodesUnregisteredOther = lifecycleCauses.add(Entry{
		ID:      "nodes-unregistered-other",
		Title:   "Nodes did not register",
		Happens: "The VMs were created, but some did not join the cluster in time.",
		Fix: "Read the registration checker's summary on a node's serial port; `slipway explain --cluster` does so. " +
			"If some nodes did join, a retry often works.",
	})
	DrainBlocked = lifecycleCauses.add(Entry{
		ID:      "drain-blocked",
		Title:   "Pods keep a node from draining",
		Happens: "A PodDisruptionBudget or a long grace period holds up an upgrade or delete, for up to an hour a node.",
		Fix:     "Loosen the budget or add replicas; `kubectl get pdb --all-namespaces` shows those that allow no disruption.",
	})
	ControllerStandardTimeout = lifecycleCauses.add(Entry{
		ID:       "controller-standard-timeout",
		Title:    "A standard Config Controller may time out",
		Happens:  "Instances without --full-management have been seen to pass Google's own time limit and be removed.",
		Fix:      "Create the instance with --full-management.",
		Knowable: true,
	})
	GoogleUnreachable = lifecycleCauses.add(Entry{
		ID:      "google-unreachable",
		Title:   "Google's API cannot be reached",
		Happens: "The request failed on the way, in DNS, a proxy or the network.",
		Fix:     "Check the connection and HTTPS_PROXY, then run again.",
	})
	GoogleInternal = lifecycleCauses.add(Entry{
		ID:    "google-internal",
		Title: "Google failed and gave no reason",
		Happens: "The operation ended with an internal error or an unhealthy control plane. The resource often works all the same. " +
			"A service agent without its role gives the same words.",
		Fix: "Look at the resource with `slipway explain --cluster`, then run again. " +
			"If it recurs, give Google's support the operation's name.",
	})
)
