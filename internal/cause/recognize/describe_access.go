package recognize

import (
	"cmp"
	"strings"

	"slipway/internal/cause"
)

// describePolicy returns the particulars of a cause about organisation policy or VPC Service Controls, and nothing for any other.
func (f fault) describePolicy(id cause.ID) particulars {
	if id == cause.VPCServiceControls {
		return particulars{lead: ifKnown("The violation's identifier is %s.", f.capture(`(?i)UniqueIdentifier"?: ?"?([\w-]+)`))}
	}
	if !strings.HasPrefix(string(id), "policy-") {
		return particulars{}
	}
	constraint := f.capture(constraintPattern)
	if constraint == "" {
		return particulars{}
	}
	location := f.capture(`(?i)location (?:ZONE:|REGION:)?["']?([a-z]+-[a-z0-9-]+)`)
	where := ifKnown(" in project %s", f.namedProject()) + ifKnown(" for %s", location)
	return particulars{
		lead: "Constraint " + constraint + " refused the request" + where + ".",
		commands: " A change to a policy takes about five minutes to apply." +
			gcloud("org-policies describe", constraint, "--effective", "--project="+f.project()),
	}
}

// describeAccess returns the particulars of a cause about credentials, APIs or permissions, and nothing for any other.
func (f fault) describeAccess(id cause.ID) particulars {
	switch id {
	case cause.APIDisabled:
		return particulars{
			lead:     ifKnown("%s is not enabled"+ifKnown(" in project %s", f.namedProject())+".", f.service()),
			fix:      "Enable it, allow a few minutes for that to apply, and run again.",
			commands: gcloud("services enable", cmp.Or(f.service(), "SERVICE"), "--project="+f.project()),
		}
	case cause.BillingDisabled:
		return particulars{fix: "Link a billing account.", commands: gcloud("billing projects link", f.project(), "--billing-account=ACCOUNT_ID")}
	case cause.CredentialsMissing, cause.CredentialsRejected:
		return particulars{commands: gcloud("auth application-default login")}
	case cause.CallerPermissionMissing:
		return f.callerPermission()
	case cause.ActAsMissing:
		return particulars{
			lead: ifKnown("The account is %s.", f.account()),
			commands: gcloud("iam service-accounts add-iam-policy-binding", cmp.Or(f.account(), "NODE_ACCOUNT"),
				"--member=CALLER", "--role=roles/iam.serviceAccountUser"),
		}
	case cause.DefaultSAMissing:
		return f.nodeAccount()
	case cause.ServiceAgentRoleMissing:
		return f.serviceAgentRole()
	case cause.SharedVPCPermission:
		return f.sharedVPCPermission()
	case cause.KMSPermission:
		return f.kmsPermission()
	case cause.WorkloadPoolMissing:
		return particulars{lead: ifKnown("%s does not exist yet.", f.capture(`([a-z0-9-]+\.svc\.id\.goog)`))}
	}
	return particulars{}
}

func grant(project, member, role string) string {
	return gcloud("projects add-iam-policy-binding", project, "--member="+member, "--role="+role)
}

func gkeAgent(projectNumber string) string {
	return "serviceAccount:service-" + projectNumber + "@container-engine-robot.iam.gserviceaccount.com"
}

func (f fault) missingPermission() string {
	return ifKnown("The missing permission is %s.", f.permission())
}

func (f fault) callerPermission() particulars {
	permission := f.permission()
	if permission == "" || containsAny(permission, "container.clusters.", "container.operations.") {
		return particulars{lead: f.missingPermission(), commands: grant(f.project(), "CALLER", "roles/container.clusterAdmin")}
	}
	return particulars{lead: f.missingPermission(), fix: "Grant the caller a role that includes " + permission + "."}
}

func (f fault) nodeAccount() particulars {
	p := particulars{lead: ifKnown("The account is %s.", f.account())}
	if strings.Contains(f.clause, "disabled") {
		p.commands = gcloud("iam service-accounts enable", cmp.Or(f.account(), "NODE_ACCOUNT"))
	}
	return p
}

func (f fault) serviceAgentRole() particulars {
	member, role := gkeAgent(f.projectNumber()), "roles/container.serviceAgent"
	if containsAny(f.clause, "PERMISSIONS_ERROR", "@cloudservices") {
		// Instance groups make their VMs as the Google APIs agent.
		member, role = "serviceAccount:"+f.projectNumber()+"@cloudservices.gserviceaccount.com", "roles/editor"
	}
	return particulars{lead: f.missingPermission(), commands: grant(f.project(), member, role)}
}

func (f fault) sharedVPCPermission() particulars {
	host := "HOST_PROJECT"
	if f.permission() != "" { // A message that names a permission also names the project where it is missing.
		host = cmp.Or(f.capture(`projects/([a-z0-9][a-z0-9-]+)`), host)
	}
	// A number in this message is the host's, and the agent is the service project's.
	agent := cmp.Or(ifKnown("serviceAccount:%s", f.account()), gkeAgent("PROJECT_NUMBER"))
	p := particulars{lead: f.missingPermission(), commands: grant(host, agent, "roles/container.hostServiceAgentUser")}
	if subnet := f.capture(`/subnetworks/([a-z0-9-]+)`); subnet != "" {
		p.commands += gcloud("compute networks subnets add-iam-policy-binding", subnet,
			"--project="+host, "--region="+f.region(), "--member="+agent, "--role=roles/compute.networkUser")
	}
	return p
}

func (f fault) kmsPermission() particulars {
	key := f.capture(`(projects/[\w-]+/locations/[\w-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+)`)
	if key == "" {
		return particulars{}
	}
	agent := cmp.Or(ifKnown("serviceAccount:%s", f.account()), "SERVICE_AGENT")
	return particulars{
		lead:     "The key is " + key + ".",
		commands: gcloud("kms keys add-iam-policy-binding", key, "--member="+agent, "--role=roles/cloudkms.cryptoKeyEncrypterDecrypter"),
	}
}

// apiTitles are the folded titles by which messages name a service.
var apiTitles = []struct{ title, service string }{
	{"kubernetes engine api", "container"}, {"container engine api", "container"}, {"compute engine api", "compute"},
	{"krm api hosting", "krmapihosting"}, {"resource manager api", "cloudresourcemanager"}, {"service usage api", "serviceusage"},
	{"(iam) api", "iam"}, {"(kms) api", "cloudkms"}, {"billing api", "cloudbilling"}, {"gke hub api", "gkehub"},
}

// service returns the API that a message says is disabled.
func (f fault) service() string {
	const host = `([a-z0-9]+\.googleapis\.com)`
	if named := f.capture(`/apis/api/`+host, `(?i)(?:service"?: ?"?|API \[|service |enable )`+host); named != "" {
		return named
	}
	folded := fold(f.clause)
	for _, api := range apiTitles {
		if strings.Contains(folded, api.title) {
			return api.service + ".googleapis.com"
		}
	}
	return f.capture(`[ '"]` + host + `['"]? `)
}
