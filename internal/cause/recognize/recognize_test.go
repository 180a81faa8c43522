package recognize

import (
	"slices"
	"strings"
	"testing"

	"slipway/internal/cause"
)

const (
	bad = "googleapi: Error 400: "
	igm = "Error waiting for creating GKE cluster: Not all instances running in IGM after 41.2s. Expected 2, running 0. Current errors: "
)

// wordings are written for this test, in the forms that Google's messages take.
var wordings = map[cause.ID][]string{
	cause.QuotaCPU: {
		`Insufficient project quota to satisfy request: resource "CPUS_ALL_REGIONS": request requires '64.0' and is short '32.0'.`,
		igm + `[GCE_QUOTA_EXCEEDED]: Instance 'gke-a-b-1' creation failed: Quota 'C3_CPUS' exceeded. Limit: 24.0 in region us-east1.`,
		`Quota exceeded. metric name = compute.googleapis.com/n2_cpus`,
	},
	cause.QuotaSSD:        {`Quota \"SSD_TOTAL_GB\" exceeded`, `Quota SSD_TOTAL_GB exceeded in us-west1`},
	cause.QuotaExternalIP: {`insufficient regional quota for resource: "IN_USE_ADDRESSES"`},
	cause.QuotaGPU:        {`Quota 'GPUS_ALL_REGIONS' exceeded. Limit: 0.0 globally.`, `Quota “NVIDIA_L4_GPUS” exceeded`},
	cause.QuotaOther:      {`Quota 'ROUTES' exceeded. Limit: 250.0 globally.`, `[GCE_QUOTA_EXCEEDED]`, `Insufficient quota to satisfy the request`},
	cause.RateLimited:     {`Error 429: Quota exceeded for quota metric 'Requests' and limit 'Requests per minute' of service 'container.googleapis.com'`},
	cause.Stockout: {
		igm + `[ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS]: Instance 'gke-quota-test-1' creation failed`,
		`A g2-standard-4 VM instance is currently unavailable in the us-east4-c zone.`,
	},
	cause.HardwareNotInZone: {
		bad + `Machine type "c4-standard-8" is not available in zone me-west1-a.`,
		`The resource 'projects/p1/zones/us-west3-a/acceleratorTypes/nvidia-l4' was not found`,
	},
	cause.MachineTypeUnknown: {bad + `machine type "e2-standrd-4" does not exist.`},
	cause.MachineIncompatible: {
		igm + `[pd-standard, n4-standard-4] features are not compatible for creating instance.`,
		bad + `pd-ssd disk type cannot be used by c4-standard-2 machine type.`,
		bad + `Confidential nodes feature is only supported on N2D.`,
		bad + `Pick another machine family for this pool.`,
	},
	cause.NetworkMissing: {
		bad + `Network "shared" does not exist.`,
		bad + `Subnetwork "a" is not valid for Network "b".`,
		`The resource 'projects/p1/regions/us-east1/subnetworks/nodes' was not found`,
	},
	cause.SecondaryRangeInvalid: {
		`Secondary range "pods-b" does not exist in network "main", subnetwork "nodes".`,
		`Pods range [a] in network [b], subnetwork [c] is already used by another cluster.`,
	},
	cause.SecondaryRangeLimit: {bad + `This would exceed max secondary ranges per subnetwork (170) for subnet "nodes".`},
	cause.PodRangeExhausted:   {igm + `[IP_SPACE_EXHAUSTED_WITH_DETAILS]: Instance 'gke-a' creation failed`, bad + `The pod CIDR is too small for 40 nodes`},
	cause.NoFreePodBlock:      {`The network "main" does not have available private IP space in 10.0.0.0/9 to reserve a /17 block for pods`},
	cause.CIDRConflict: {
		`Invalid value for field 'resource.secondaryIpRanges[0].ipCidrRange': '10.8.0.0/14'. Invalid IPCidrRange: 10.8.0.0/14 conflicts with existing subnetwork 'db' in region 'us-east1'.`,
		`An IP range in the local network (10.4.0.0/16) overlaps with an IP range in an active peer.`,
	},
	cause.MasterCIDRConflict:   {`The given master_ipv4_cidr 172.16.9.0/28 overlaps with an existing network 172.16.0.0/16.`},
	cause.PrivateConfigInvalid: {bad + `Master authorized networks must be enabled if the private endpoint is.`, bad + `Changing this on a private cluster is refused.`},
	cause.NetworkBusy:          {`There is a peering operation in progress on the local or peer network. Try again later.`},
	cause.NodesNoEgress: {
		bad + `Network "main" has no route to the default internet gateway.`,
	},
	cause.LeftoverResources:   {`The subnetwork resource 'projects/p1/regions/r/subnetworks/s' is already being used by 'projects/p1/regions/r/forwardingRules/a1b2'`},
	cause.EndpointUnreachable: {`Get "https://192.0.2.9/api/v1/namespaces/x": dial tcp 192.0.2.9:443: i/o timeout`},
	cause.APIDisabled:         {`Error 403: Compute Engine API has not been used in project 1234567 before or it is disabled.`, `"reason": "SERVICE_DISABLED"`},
	cause.BillingDisabled:     {`Error 403: This API method requires billing to be enabled. accessNotConfigured`},
	cause.ProjectInvalid:      {`Error 403: Permission denied on resource project typo-123.`},
	cause.CredentialsMissing:  {`google: could not find default credentials.`},
	cause.CredentialsRejected: {`oauth2: "invalid_grant" "reauth related error (invalid_rapt)"`, `googleapi: Error 401: Request had invalid authentication credentials.`},
	cause.CallerPermissionMissing: {
		`Error 403: Required "container.operations.get" permission(s) for "projects/p1".`,
		`Error reading node pool: Error 403: Required 'compute.instanceGroupManagers.list' permission for 'projects/p1'`,
		`Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).`,
	},
	cause.ActAsMissing:      {bad + `The user does not have access to service account "n@p1.iam.gserviceaccount.com". Ask a project owner to grant you the iam.serviceAccountUser role`},
	cause.DefaultSAMissing:  {bad + `Service account "nodes@p1.iam.gserviceaccount.com" is disabled.`},
	cause.NodeSARoleMissing: {`Grant roles/container.defaultNodeServiceAccount to the node account for non-degraded operations`},
	cause.ServiceAgentRoleMissing: {
		`Google Compute Engine: Required 'compute.zones.get' permission for 'projects/p1/zones/us-east1-b'.`,
		`Retry budget exhausted: Google Compute Engine: Required permission 'compute.disks.list' for 'projects/p1'.`,
		igm + `[PERMISSIONS_ERROR]: Instance 'gke-a' creation failed: Required 'compute.instances.create' permission`,
	},
	cause.SharedVPCPermission: {
		`Kubernetes Engine Service Agent is missing required permissions on this project: required "container.hostServiceAgent.use" permission(s) for "projects/host-1".`,
		igm + `[PERMISSIONS_ERROR]: Instance 'gke-a' creation failed: Required 'compute.subnetworks.use' permission for 'projects/host-1/regions/us-east1/subnetworks/s'`,
	},
	cause.KMSPermission:       {`Cloud KMS error when using key projects/k/locations/us/keyRings/r/cryptoKeys/d: Permission 'cloudkms.cryptoKeyVersions.useToEncrypt' denied`},
	cause.WorkloadPoolMissing: {bad + `Identity namespace does not exist (shop-1.svc.id.goog).`},
	cause.PolicyVPCPeering:    {`Constraint constraints/compute.restrictVpcPeering violated for project 42424242.`},
	cause.PolicyExternalIP:    {`Operation denied by org policy: ["constraints/compute.managed.vmExternalIpAccess"]`},
	cause.PolicyCMEK:          {"Constraint `constraints/gcp.restrictCmekCryptoKeyProjects` violated for `projects/shop-1`"},
	cause.PolicyShieldedVM:    {`Secure Boot is not enabled in the 'shielded_instance_config' field.`},
	cause.PolicyLocations:     {`"asia-east1" violates constraint "constraints/gcp.resourceLocations" on the resource "projects/shop-1"`},
	cause.PolicyIPForward:     {`Enabling IP forwarding is not allowed for projects/p1/zones/z/instances/i.`},
	cause.PolicySerialLogging: {`Constraint constraints/compute.disableSerialPortLogging violated for project shop-1.`},
	cause.PolicyOSLogin:       {`Constraint constraints/compute.requireOsLogin violated for project shop-1.`},
	cause.PolicyTrustedImages: {`Use of images from project gke-node-images is prohibited.`},
	cause.PolicyCustom:        {`Operation denied by custom org policies: ["customConstraints/custom.noGpu": "Machine type must not have GPUs."]`},
	cause.PolicyOther:         {`Constraint constraints/compute.restrictSharedVpcSubnetworks violated for project shop-1.`},
	cause.VPCServiceControls:  {`Error 403: Request is prohibited by organization's policy. vpcServiceControlsUniqueIdentifier: abc123`},
	cause.VersionUnsupported:  {bad + `No valid versions with the prefix "1.21" found.`, bad + `Node version "1.22.1-gke.1" is unsupported.`},
	cause.VersionSkew: {
		bad + `Node version "1.32.9-gke.1" must not have a greater version than master version "1.32.4-gke.2".`,
		bad + `Node version "1.33.1-gke.1" must not have a greater minor version than master version "1.32.4-gke.2".`,
		bad + `Master cannot be upgraded to "1.35.0": cannot upgrade the master more than a minor version at a time.`,
	},
	cause.ChannelNeedsAutoUpgrade: {bad + `Auto_repair cannot be false when release_channel STABLE is set.`},
	cause.RemovedFeature:          {bad + `Basic authentication was removed for GKE cluster versions >= 1.19.`, bad + `PodSecurityPolicy is not supported from 1.25.`},
	cause.AutopilotIncompatible:   {bad + `Autopilot clusters must be regional clusters.`, `"network_policy": conflicts with enable_autopilot`},
	cause.FieldInvalid: {
		bad + `Node_pool_autoscaling.min_node_count must be no greater than max_node_count.`,
		bad + `Cannot specify logging_config together with logging_service.`,
		`expected release_channel.0.channel to be one of ["RAPID" "REGULAR"], got FAST`,
	},
	cause.NameInvalid:          {bad + `Node_pool.name must be less than 40 characters.`},
	cause.LocationUnknown:      {bad + `Location "us-central-1" does not exist.`, `Error 403: Permission denied on 'locations/moon' (or it may not exist).`},
	cause.ReservedLabelOrTaint: {bad + `Node labels with key "cloud.google.com/gke-spot" are managed by GKE and must not be manually specified.`},
	cause.MaintenanceInvalid:   {bad + `Error validating maintenance policy: it would go longer than 32d without 48h maintenance availability`},
	cause.ReferenceMissing:     {bad + `Specified reservation "big" does not exist.`, bad + `Pub/Sub topic projects/p1/topics/t not found.`},
	cause.NodesMissingScope:    {bad + `The scope https://www.googleapis.com/auth/monitoring is required.`},
	cause.BadUpdateRequest:     {bad + `Must specify a field to update.`},
	cause.AlreadyExists:        {`Error: resource - projects/p1/locations/us-east1/clusters/a/nodePools/b - already exists`, `Error: already exists`},
	cause.ClusterNotFound:      {`code=404, message=Not found: projects/p1/zones/us-east1-b/clusters/a. No cluster named 'a' in p1.`},
	cause.DeletionProtection:   {`Cannot destroy cluster because deletion_protection is set to true.`},
	cause.OperationInProgress:  {bad + `Cluster is running incompatible operation operation-17-ab.`, `Error 429: Too many operations: cluster "a" hits the concurrent operations quota 5`},
	cause.ClientTimeout:        {`Error waiting for creating GKE cluster: timeout while waiting for state to become 'DONE' (last state: 'RUNNING', timeout: 40m0s)`},
	cause.StoredOperationStuck: {`Error waiting for resuming GKE cluster: error while retrieving operation: googleapi: Error 404`},
	cause.StateLocked:          {`Error: Error acquiring the state lock`},
	cause.ProviderCrash:        {`Error: The terraform-provider-google_v7 plugin crashed!`, `Provider produced inconsistent result after apply`},
	cause.KubeProviderUnconfigured: {
		`Get "http://localhost/apis/apps/v1/namespaces/shop/deployments/web": dial tcp 127.0.0.1:80: connect: connection refused`,
		`Kubernetes cluster unreachable: invalid configuration: no configuration has been provided`,
		`Failed to construct REST client cannot create REST client: no client config`,
	},
	cause.ProviderInconsistent: {
		`Provider produced inconsistent final plan When expanding the plan for google_container_node_pool.a to include new values`,
		`When applying changes to google_container_cluster.a, provider produced an unexpected new value: .description: was cty.StringVal("a")`,
	},
	cause.DependencyCycle: {`Error: Cycle: module.quota.google_container_cluster.a (destroy), provider["kubernetes"]`},
	cause.UpdateOutOfOrder: {
		bad + `The network policy addon must be enabled before updating the nodes.`,
		bad + `Cluster update is blocked: 2 node pools require recreation.`,
		bad + `Managed collection must be disabled first.`,
	},
	cause.ImmutableField: {
		`Update call failed: cannot make changes to immutable field(s): [nodeConfig.machineType]`,
		bad + `Updates for 'labels' are not supported in this node pool.`,
		bad + `The datapath provider cannot be changed on a running cluster.`,
	},
	cause.LabelFingerprintStale: {bad + `Labels could not be set due to fingerprint mismatch`},
	cause.PoolNotFound: {
		`code=404, message=Not found: projects/p1/zones/us-east1-b/clusters/a/nodePools/b.`,
		`Error deleting NodePool: googleapi: Error 404: Not found: node pool "default-pool" not found`,
	},
	cause.NodesUnregisteredOther: {
		`All cluster resources were brought up, but only 0 of 6 have registered.`,
		`All cluster resources were brought up, but: only 10 nodes out of 12 have registered; cluster may be unhealthy.`,
		`All cluster resources were brought up, but: 2 nodes out of 3 are unhealthy.`,
	},
	cause.DrainBlocked:      {`Cannot evict pod as it would violate the pod's disruption budget.`},
	cause.GoogleUnreachable: {`Post "https://container.googleapis.com/v1/projects/p1": dial tcp: lookup container.googleapis.com: no such host`},
	cause.GoogleInternal:    {`Error waiting for creating GKE NodePool: Internal error.`, `googleapi: Error 503: The service is currently unavailable.`},
}

// moreWordings are further members of the families, and pieces of them.
var moreWordings = map[cause.ID][]string{
	cause.QuotaCPU:        {`Insufficient 'N2D_CPUS' quota.`, `'T2A_CPUS' exceeded`},
	cause.QuotaSSD:        {`"SSD_TOTAL_GB"`, igm + `[GCE_QUOTA_EXCEEDED]: Quota 'SSD_TO`},
	cause.QuotaExternalIP: {`Quota 'IN-USE-ADDRESSES-per-project-region' exceeded`},
	cause.Stockout: {
		`Instance 'gke-helm-azure.x' creation failed: GCE_STOCKOUT`,
		`The region does not have sufficient capacity for now.`,
		`Not all instances running in IGM after 35m2s. Expected 4, running 0, transitioning 4. Current errors: .`,
	},
	cause.HardwareNotInZone:   {bad + `Machine type "c4-standard-2" is not supported in europe-west9-b`},
	cause.MachineIncompatible: {bad + `Local SSDs are not supported for e2-standard-8`},
	cause.NetworkMissing: {
		bad + `Network edge does not exist.`,
		bad + `(1) Network "edge" has no route to the default internet gateway (2) network "edge" does not exist.`,
	},
	cause.PodRangeExhausted:       {bad + `40 nodes exceed what the pod range can hold`},
	cause.CIDRConflict:            {`Requested CIDR 10.8.0.0/14 is taken. detail: Retry budget exhausted`},
	cause.PrivateConfigInvalid:    {bad + `Unable to parse cluster.master_ipv4_cidr "none".`},
	cause.APIDisabled:             {`PERMISSION_DENIED: please enable krmapihosting.googleapis.com first`},
	cause.CredentialsRejected:     {`oauth2/google: invalid token JSON from metadata`},
	cause.DefaultSAMissing:        {bad + `Account disabled: 1234567`, igm + `[SERVICE_ACCOUNT_ACCESS_DENIED]: account 'n@p1.iam.gserviceaccount.com' was not found`},
	cause.VersionUnsupported:      {bad + `Version is invalid.`, bad + `Version 1.26 has reached end of support.`},
	cause.VersionSkew:             {bad + `The pool cannot be updated: the version is older than the current version`},
	cause.ChannelNeedsAutoUpgrade: {bad + `Cannot disable auto-repair while on a release channel`},
	cause.ProviderInconsistent:    {`node_pool_defaults: block count changed from 0 to 1 during apply`},
	cause.ClusterNotFound:         {`Error deleting Cluster: googleapi: Error 404: Not found`},
	cause.BadUpdateRequest:        {bad + `Must provide an update.`},
	cause.FieldInvalid:            {`"ip_allocation_policy":conflicts with cluster_ipv4_cidr: error 400: cannot have both`},
	cause.ClientTimeout:           {`NodePool "batch" has state "RECONCILING" with message ""`},
	cause.GoogleInternal:          {`finished with error: Timed out waiting for cluster initialization.`, `<title>Error 503 (Server Error)!!1</title>`},
}

func causesOf(matches []Match) []cause.ID {
	var ids []cause.ID
	for _, m := range matches {
		ids = append(ids, m.Cause)
	}
	return ids
}

func TestEveryCauseIsRecognised(t *testing.T) {
	for _, r := range rules() {
		if r.cause != "" && len(wordings[r.cause]) == 0 {
			t.Errorf("no wording of %s is tested", r.cause)
		}
	}
	for _, entry := range cause.All() {
		for _, message := range slices.Concat(wordings[entry.ID], moreWordings[entry.ID]) {
			got := Find(message, Context{})
			if len(got) == 0 || got[0].Cause != entry.ID {
				t.Errorf("%s\n got %v, want %s first", message, causesOf(got), entry.ID)
			} else if got[0].Message == "" || got[0].Fix == "" || got[0].Excerpt == "" {
				t.Errorf("incomplete: %+v", got[0])
			}
		}
	}
}

func TestOtherErrorsAreNotGuessedAt(t *testing.T) {
	for _, c := range []struct{ address, message string }{
		{"", bad + "Request contains an invalid argument., badRequest"},
		{"", `NodePool a was created in the error state "ERROR"`},
		{"", "Error: Failed to query available provider packages"},
		{"", "fatal: destination path 'infra' already exists and is not an empty directory."},
		{"", "open /etc/app.conf: permission denied"},
		{"", "write /tmp/x: disk quota exceeded"},
		{"", "failed to create cluster: node(s) already exist for a cluster with the name \"kind\""},
		{"", `pods "web" is forbidden: exceeded quota: team, requested: cpu=2`},
		{"", "0/3 nodes are available: 3 node(s) had untolerated taint {cloud.google.com/gke-quick-remove: true}"},
		{"", "cc1plus: internal error: Segmentation fault"},
		{"google_storage_bucket.cluster_logs", "Error 409: The bucket cluster-logs already exists"},
		{"google_sql_database_instance.db", bad + "Invalid value for field 'tier'"},
		{"aws_eks_cluster.main", "LimitExceeded: quota exceeded for clusters"},
		{"", "creating EKS Cluster (main): Cluster already exists with name: main"},
		{"", `Code="QuotaExceeded" Message="the family's cores quota is used up"`},
		{"", "Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress"},
		{"", "error: timed out waiting for the condition on deployments/shop"},
		{"", `Error from server (NotFound): serviceaccounts "shop" not found`},
		{"", "0/5 nodes are available: 5 Insufficient memory."},
		{"", `ERROR: row violates foreign key constraint "fk_shop"`},
		{"", "IndexError: list index out of range"},
		{"", `Error: Unsupported argument An argument named "zone" is not expected here.`},
		{"", "Error: Failed to install provider: net/http: TLS handshake timeout"},
		{"", "Error creating Subscription: googleapi: Error 409: Resource already exists in the project"},
		{"", "Error: Cycle: aws_security_group.a, aws_security_group.b"},
		{"", "Provider produced inconsistent final plan When expanding the plan for helm_release.a to include new values. This is a bug in the provider"},
		{"", `Get "http://localhost/healthz": dial tcp 127.0.0.1:80: connect: connection refused`},
		{"", `The Deployment "web" is invalid: spec.selector: field is immutable`},
		{"gcloud.dataproc.clusters.create", "Quota 'CPUS' exceeded"},
		{`module.google_gke["a.b"].kubernetes_deployment.web`, `serviceaccount "web" not found`},
	} {
		if got := Find(c.message, Context{Address: c.address}); len(got) > 0 {
			t.Errorf("%s\n got %v, want nothing", c.message, causesOf(got))
		}
	}
}

func TestTheProjectsFaultsAreKnownFromAnyProduct(t *testing.T) {
	got := Find("Error 403: Cloud SQL Admin API has not been used in project 1234567 before", Context{Address: "google_sql_database_instance.db"})
	if !slices.Equal(causesOf(got), []cause.ID{cause.APIDisabled}) {
		t.Errorf("got %v", causesOf(got))
	}
	got = Find(bad+`Network "azure-link" does not exist.`, Context{Address: "module.eks_twin.google_container_cluster.main"})
	if !slices.Equal(causesOf(got), []cause.ID{cause.NetworkMissing}) {
		t.Errorf("got %v", causesOf(got))
	}
}

func TestSeveralFaultsAndWrappers(t *testing.T) {
	for message, want := range map[string][]cause.ID{
		`Error 403: (1) insufficient regional quota to satisfy request: resource "CPUS": short '4.0' (2) insufficient regional quota to satisfy request: resource "SSD_TOTAL_GB": short '9.0'.`: {cause.QuotaCPU, cause.QuotaSSD},
		`Insufficient quota to satisfy the request: Not all instances running. Current errors: [GCE_QUOTA_EXCEEDED]: Quota 'CPUS' exceeded; [GCE_STOCKOUT]: no room`:                            {cause.QuotaCPU, cause.Stockout},
		`Failed to create cluster. Internal error: ` + igm + `[GCE_STOCKOUT]`:                                                                                                                   {cause.Stockout},
		`Error waiting for resuming GKE cluster: ` + igm + `[IP_SPACE_EXHAUSTED]`:                                                                                                               {cause.PodRangeExhausted, cause.StoredOperationStuck},
		`Failed to create cluster`: {cause.GoogleInternal, cause.ServiceAgentRoleMissing},
		`(1) Quota 'CPUS' exceeded. Limit: 8.0. (2) Quota 'CPUS' exceeded. Limit: 8.0.`: {cause.QuotaCPU},
	} {
		if got := causesOf(Find(message, Context{})); !slices.Equal(got, want) {
			t.Errorf("%s\n got %v, want %v", message, got, want)
		}
	}
}

func TestParticulars(t *testing.T) {
	known := Context{Project: "shop-1", Location: "europe-west4-a", Cluster: "prod"}
	for _, c := range []struct{ message, says, fix string }{
		{
			`Insufficient regional quota to satisfy request: resource "N2_CPUS": request requires '48.0' and is short '20.0'. project has a quota of '32.0' with '28.0' available.`,
			"Quota N2_CPUS is too low: needs 48, 28 available, short by 20, limit 32.", "\n  gcloud compute regions describe europe-west4 --project=shop-1 ",
		},
		{`Quota 'SSD_TOTAL_GB' exceeded. Limit: 500.0 in region us-east5.`, "Quota SSD_TOTAL_GB in us-east5 is too low: limit 500.", "regions describe us-east5"},
		{`Constraint constraints/compute.requireShieldedVm violated for project projects/other-2.`, "compute.requireShieldedVm refused the request in project other-2.", "five minutes"},
		{`KRM API Hosting API has not been used in project 7654321 before`, "krmapihosting.googleapis.com is not enabled in project 7654321.", "\n  gcloud services enable krmapihosting.googleapis.com --project=7654321"},
		{`Google Compute Engine: Required 'compute.regions.get' permission for 'projects/7654321/regions/us-east1'`, "compute.regions.get", "--member=serviceAccount:service-7654321@container-engine-robot"},
		{`The zone 'projects/shop-1/zones/us-west1-c' does not have enough resources`, "us-west1-c cannot supply", "node_locations"},
		{`Master version "1.19.3-gke.7" is unsupported.`, "1.19.3-gke.7", "get-server-config --location=europe-west4-a"},
		{`Operation operation-17-ab is currently upgrading cluster prod.`, "operation-17-ab", "operations wait operation-17-ab --project=shop-1 --location=europe-west4-a"},
		{`The network resource 'projects/shop-1/global/networks/n' is already being used by 'projects/shop-1/global/firewalls/k8s-fw-a1'`, "k8s-fw-a1", "firewall-rules delete k8s-fw-a1"},
		{`Quota 'LOCAL_SSD_TOTAL_GB' exceeded.`, "apart from boot disks", "fewer local SSDs"},
		{`waiting for SLM operation [projects/krmapihosting-slm/locations/us-east1/operations/o]: Quota 'CPUS' exceeded.`, "CPUS", "--project=shop-1 "},
		{`Network "mains/x" does not exist; rm -rf $HOME`, "The network does not exist", "subnets list --project=shop-1"},
	} {
		got := Find(c.message, known)
		if len(got) == 0 || !strings.Contains(got[0].Message, c.says) || !strings.Contains(got[0].Fix, c.fix) {
			t.Errorf("%s\n got %+v\n want %q and %q", c.message, got, c.says, c.fix)
		}
	}
}

func TestTypedParticulars(t *testing.T) {
	got := Find(wordings[cause.LeftoverResources][0], Context{})
	if want := (Network{Project: "p1", Region: "r", Name: "s"}); got[0].InUse != want {
		t.Errorf("got %+v, want %+v", got[0].InUse, want)
	}
	if zone, none := Zone("The zone 'projects/p/zones/us-west1-c' is full"), Zone("in region us-west1"); zone != "us-west1-c" || none != "" {
		t.Errorf("got zones %q and %q", zone, none)
	}
}

func TestBrief(t *testing.T) {
	const complaint = `component "kube-apiserver" from endpoint "gke-1" is unhealthy`
	for message, want := range map[string]string{
		complaint + "\ngoroutine 7 [running]:\nmain.work(0xc0)\n\t/src/work.go:12 +0x1f": complaint,
		complaint + "\n\tat example/cluster.check (check.go:88)":                         complaint,
		complaint + "\nmain.work(0xc0)\n\t/src/work.go:12":                               complaint,
		"refused.\nDetails:\n[\n{}\n]":                                                   "refused.",
		"\x1b[31mred\x1b[0m\r\n  words\x07":                                              "red words",
		"sent Authorization: Bearer abcdefgh12345":                                       "sent Authorization: Bearer [redacted]",
		strings.Repeat("é", 300):                                                         strings.Repeat("é", 200) + "…",
	} {
		if got := Brief(message); got != want {
			t.Errorf("Brief(%q) = %q, want %q", message, got, want)
		}
	}
}
