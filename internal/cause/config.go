package cause

var configCauses = &group{heading: "Configuration"}

// Causes under the heading "Configuration".
var (
	VersionUnsupported = configCauses.add(Entry{
		ID:       "version-unsupported",
		Title:    "The version is not offered",
		Happens:  "GKE does not serve this version in this location and release channel.",
		Fix:      "Use one that `gcloud container get-server-config` lists, or leave the version to the channel.",
		Knowable: true,
	})
	VersionSkew = configCauses.add(Entry{
		ID:    "version-skew",
		Title: "Node and control plane versions are too far apart",
		Happens: "Nodes may not be newer than the control plane nor too many minor versions behind it, and the " +
			"control plane moves one minor version at a time.",
		Fix:      "Upgrade the control plane first, a minor version at a time, and the pools after it.",
		Knowable: true,
	})
	ChannelNeedsAutoUpgrade = configCauses.add(Entry{
		ID:       "channel-needs-auto-upgrade",
		Title:    "A release channel needs auto-upgrade and auto-repair",
		Happens:  "Pools of a cluster on a release channel cannot turn either off, and a cluster with no channel set is put on REGULAR.",
		Fix:      "Set auto_upgrade and auto_repair to true, and hold upgrades back with a maintenance exclusion.",
		Knowable: true,
	})
	RemovedFeature = configCauses.add(Entry{
		ID:       "removed-feature",
		Title:    "GKE has removed the feature",
		Happens:  "Docker node images, basic authentication, PodSecurityPolicy and legacy logging are gone from current versions.",
		Fix:      "Remove the setting. For images, use COS_CONTAINERD or UBUNTU_CONTAINERD.",
		Knowable: true,
	})
	AutopilotIncompatible = configCauses.add(Entry{
		ID:       "autopilot-incompatible",
		Title:    "Autopilot does not allow the setting",
		Happens:  "Autopilot clusters are regional, and Google manages their nodes, network policy and much else.",
		Fix:      "Remove the setting, or use a Standard cluster.",
		Knowable: true,
	})
	FieldInvalid = configCauses.add(Entry{
		ID:       "field-invalid",
		Title:    "GKE refuses a value",
		Happens:  "An argument is out of range or conflicts with another.",
		Fix:      "Correct the argument that the message names.",
		Knowable: true,
	})
	NameInvalid = configCauses.add(Entry{
		ID:    "name-invalid",
		Title: "The name is not valid",
		Happens: "Cluster and pool names take up to 40 lower-case letters, digits and hyphens, start with " +
			"a letter and do not end with a hyphen.",
		Fix:      "Rename it, allowing for any prefix or suffix that is added.",
		Knowable: true,
	})
	LocationUnknown = configCauses.add(Entry{
		ID:       "location-unknown",
		Title:    "Unknown region or zone",
		Happens:  "Google has no location of this name, or does not offer the service there.",
		Fix:      "Correct it: a region looks like us-central1 and a zone like us-central1-a.",
		Knowable: true,
	})
	ReservedLabelOrTaint = configCauses.add(Entry{
		ID:       "reserved-label-or-taint",
		Title:    "A label or taint is reserved",
		Happens:  "Kubernetes and GKE keep some node label keys for themselves, and GKE adds the GPU taint on its own.",
		Fix:      "Remove it, or use a key under a domain of your own.",
		Knowable: true,
	})
	MaintenanceInvalid = configCauses.add(Entry{
		ID:    "maintenance-invalid",
		Title: "The maintenance policy is not valid",
		Happens: "A time is malformed, or the windows and exclusions leave less than 48 hours in some 92 " +
			"days, in blocks of at least 4 hours.",
		Fix:      "Correct the times, widen the window or shorten the exclusion.",
		Knowable: true,
	})
	ReferenceMissing = configCauses.add(Entry{
		ID:       "reference-missing",
		Title:    "Something that the cluster names does not exist",
		Happens:  "A reservation, group, topic, dataset or similar resource is missing or does not match.",
		Fix:      "Create it first, or correct its name.",
		Knowable: true,
	})
	NodesMissingScope = configCauses.add(Entry{
		ID:       "nodes-missing-scope",
		Title:    "The nodes lack an OAuth scope",
		Happens:  "oauth_scopes leaves out logging or monitoring, so nodes cannot report, and on old versions cannot register.",
		Fix:      "Use the scope https://www.googleapis.com/auth/cloud-platform, and limit access through the node account's roles.",
		Knowable: true,
	})
	NoNodePool = configCauses.add(Entry{
		ID:       "no-node-pool",
		Title:    "The cluster would have no node pool",
		Happens:  "With the default pool removed and no other declared, nothing can run, GKE's own system workloads included.",
		Fix:      "Declare a google_container_node_pool.",
		Knowable: true,
	})
	ConfigInvalid = configCauses.add(Entry{
		ID:       "config-invalid",
		Title:    "The configuration cannot be read",
		Happens:  "A file has a syntax error, an unknown argument, a missing value or a broken reference.",
		Fix:      "Correct the file at the line that the message gives.",
		Knowable: true,
	})
	BadUpdateRequest = configCauses.add(Entry{
		ID:    "bad-update-request",
		Title: "GKE cannot make the update as it was sent",
		Happens: "The request was empty or did not say which pool to change. " +
			"This happens when the cluster's own node settings change while its pools are separate resources.",
		Fix: "Make the change on the google_container_node_pool, add the cluster's node_config to " +
			"ignore_changes, and upgrade the provider.",
		Knowable: true,
	})
)
