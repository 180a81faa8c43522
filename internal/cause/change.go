package cause

var changeCauses = &group{heading: "Updates, replacements and deletes"}

// Causes under the heading "Updates, replacements and deletes".
var (
	ImmutableField = changeCauses.add(Entry{
		ID:      "immutable-field",
		Title:   "The setting cannot be changed",
		Happens: "GKE, or the tool in use, cannot change this setting on a cluster or pool that exists.",
		Fix: "Put the old value back, or make a new pool or cluster with the new value and move the workloads. " +
			"If gcloud can change it in place, do that and bring the files into line.",
		Knowable: true,
	})
	UpdateOutOfOrder = changeCauses.add(Entry{
		ID:    "update-out-of-order",
		Title: "Another step has to come first",
		Happens: "The change is valid, but not yet. " +
			"The network policy add-on goes on before enforcement and off after it, and pools that " +
			"await recreation hold up the next step.",
		Fix: "Make the earlier step alone, then this one. " +
			"To have a pool recreated now, upgrade it to the version that it already runs.",
		Knowable: true,
	})
	LabelFingerprintStale = changeCauses.add(Entry{
		ID:      "label-fingerprint-stale",
		Title:   "The labels changed since they were read",
		Happens: "A change of a cluster's labels carried no fingerprint, or one from before the last change.",
		Fix:     "Run again, so that the cluster is read afresh. If the fingerprint sent is empty, upgrade the tool.",
	})
	PoolNotFound = changeCauses.add(Entry{
		ID:       "pool-not-found",
		Title:    "The node pool was not found",
		Happens:  "The cluster is there but the pool is not. It was deleted by hand, or never had that name.",
		Fix:      "Compare with `gcloud container node-pools list`, then refresh the state or take the pool out of it.",
		Knowable: true,
	})
	KubeProviderUnconfigured = changeCauses.add(Entry{
		ID:    "kube-provider-unconfigured",
		Title: "A Kubernetes provider has no cluster to talk to",
		Happens: "The kubernetes, helm or kubectl provider takes its host from a cluster that this " +
			"run replaces, removes or reads late. With no host it dials localhost, or says that it has no configuration. " +
			"The network is not at fault.",
		Fix: "Plan the cluster alone with -target to see whether it would be replaced. " +
			"If that is what you want, apply it alone, then the rest. " +
			"To remove the cluster, first destroy what is in it, or take that out of the state. " +
			"To prevent this, keep the workloads in a root module of their own.",
		Knowable: true,
	})
	ProviderInconsistent = changeCauses.add(Entry{
		ID:    "provider-inconsistent",
		Title: "A value changed between plan and apply",
		Happens: "A cluster's or pool's values changed after the plan was made, often because they came " +
			"from a data source that was read late. Nothing crashed.",
		Fix: "Plan and apply again. If it recurs, give the named argument a fixed value, or upgrade the provider.",
	})
	DependencyCycle = changeCauses.add(Entry{
		ID:    "dependency-cycle",
		Title: "Terraform finds no order for the change",
		Happens: "The steps that destroy or replace a cluster or pool depend on each other. " +
			"create_before_destroy, or a provider configured from the cluster, closes the loop.",
		Fix:      "Make the change in two applies, the first with -target, or remove the dependency that closes the loop.",
		Knowable: true,
	})
)
