package cause

var accessCauses = &group{heading: "Projects and permissions"}

// Causes under the heading "Projects and permissions".
var (
	APIDisabled = accessCauses.add(Entry{
		ID:       "api-disabled",
		Title:    "An API is not enabled",
		Happens:  "The project, or the caller's quota project, has not enabled an API that is needed.",
		Fix:      "Enable it with `gcloud services enable`, and allow a few minutes for that to apply.",
		Knowable: true,
	})
	BillingDisabled = accessCauses.add(Entry{
		ID:       "billing-disabled",
		Title:    "Billing is not enabled",
		Happens:  "The project has no open billing account.",
		Fix:      "Link one with `gcloud billing projects link`.",
		Knowable: true,
	})
	ProjectInvalid = accessCauses.add(Entry{
		ID:       "project-invalid",
		Title:    "The project cannot be used",
		Happens:  "No project is set, or it does not exist, is being deleted or is hidden from the caller.",
		Fix:      "Set project to the project's ID, which may differ from its name.",
		Knowable: true,
	})
	CredentialsMissing = accessCauses.add(Entry{
		ID:       "credentials-missing",
		Title:    "No credentials were found",
		Happens:  "There is no key file, access token or application default credential to call Google with.",
		Fix:      "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS.",
		Knowable: true,
	})
	CredentialsRejected = accessCauses.add(Entry{
		ID:    "credentials-rejected",
		Title: "Google rejected the credentials",
		Happens: "The token or key has expired, was revoked or lacks a scope. " +
			"A fixed access token lasts an hour, which a slow create can outlive.",
		Fix:      "Sign in again, and prefer credentials that refresh themselves to a fixed access token.",
		Knowable: true,
	})
	CallerPermissionMissing = accessCauses.add(Entry{
		ID:       "caller-permission-missing",
		Title:    "The caller lacks a permission",
		Happens:  "The account that runs the command may not do this in the project.",
		Fix:      "Grant it a role with the permission: roles/container.clusterAdmin covers clusters and pools.",
		Knowable: true,
	})
	ActAsMissing = accessCauses.add(Entry{
		ID:       "act-as-missing",
		Title:    "The caller may not use the node service account",
		Happens:  "Creating nodes takes iam.serviceAccounts.actAs on the account that they run as.",
		Fix:      "Grant the caller roles/iam.serviceAccountUser on that account.",
		Knowable: true,
	})
	DefaultSAMissing = accessCauses.add(Entry{
		ID:    "default-sa-missing",
		Title: "The node service account is missing or disabled",
		Happens: "The account that nodes run as, by default Compute Engine's, was deleted, disabled or never made. " +
			"The default pool needs one even with remove_default_node_pool.",
		Fix:      "Set service_account in every node_config, the cluster's own included, or enable or undelete the account.",
		Knowable: true,
	})
	NodeSARoleMissing = accessCauses.add(Entry{
		ID:       "node-sa-role-missing",
		Title:    "The node service account lacks its role",
		Happens:  "Nodes whose account has no roles lose their logs and metrics, and may not pull images.",
		Fix:      "Grant the account roles/container.defaultNodeServiceAccount.",
		Knowable: true,
	})
	ServiceAgentRoleMissing = accessCauses.add(Entry{
		ID:    "service-agent-role-missing",
		Title: "A Google service agent has lost its role",
		Happens: "GKE builds clusters as its service agent and the Google APIs agent. " +
			"Without their roles a create fails, often with no reason given. Editor does not replace the GKE agent's role.",
		Fix: "Grant roles/container.serviceAgent to service-NUMBER@container-engine-robot.iam.gserviceaccount.com, and " +
			"give NUMBER@cloudservices.gserviceaccount.com its role back.",
		Knowable: true,
	})
	SharedVPCPermission = accessCauses.add(Entry{
		ID:      "shared-vpc-permission",
		Title:   "The Shared VPC host has not granted access",
		Happens: "The service project's agents may not use the host project's network.",
		Fix: "In the host project, grant the GKE service agent roles/container.hostServiceAgentUser, and grant it and the " +
			"Google APIs agent roles/compute.networkUser on the subnetwork.",
		Knowable: true,
	})
	KMSPermission = accessCauses.add(Entry{
		ID:      "kms-permission",
		Title:   "A Cloud KMS key cannot be used",
		Happens: "The key is missing, disabled or in another region, or the service agent may not use it.",
		Fix: "Use an enabled key in the cluster's region. " +
			"Grant roles/cloudkms.cryptoKeyEncrypterDecrypter on it to the GKE service agent for secrets, or " +
			"to the Compute Engine service agent for disks.",
		Knowable: true,
	})
	WorkloadPoolMissing = accessCauses.add(Entry{
		ID:    "workload-pool-missing",
		Title: "The Workload Identity pool does not exist",
		Happens: "PROJECT.svc.id.goog comes into being with the project's first Workload Identity cluster, " +
			"so an IAM binding made before then fails.",
		Fix:      "Make the binding depend on the cluster with depends_on, and check the pool's name.",
		Knowable: true,
	})
)
