package recognize

import (
	"cmp"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/spec"
)

// particulars is what a message adds to the catalogue's entry.
type particulars struct {
	// lead is a sentence that goes before what happens in general.
	lead string
	// happens and fix, if set, replace the catalogue's.
	happens, fix string
	// paste is lines that follow the fix.
	paste string
}

// describe returns the catalogue's words for a cause, made particular.
func (f facts) describe(id cause.ID) Match {
	entry, _ := cause.Lookup(id)
	var p particulars
	for _, topic := range []func(cause.ID) particulars{f.capacity, f.policy, f.access, f.network, f.settings, f.lifecycle} {
		if p = topic(id); p != (particulars{}) {
			break
		}
	}
	return Match{
		Cause:   id,
		Message: when("% ", p.lead) + cmp.Or(p.happens, entry.Happens),
		Fix:     cmp.Or(p.fix, entry.Fix) + p.paste,
	}
}

func (f facts) capacity(id cause.ID) particulars {
	machine := f.get(`\b([a-z]\d[a-z]?-(?:standard|highmem|highcpu|highgpu|megagpu|ultragpu|custom|micro|small|medium)[a-z0-9-]*)`)
	switch id {
	case cause.QuotaCPU, cause.QuotaSSD, cause.QuotaExternalIP, cause.QuotaGPU, cause.QuotaOther:
		return f.quota()
	case cause.Stockout:
		if strings.HasSuffix(strings.TrimRight(f.clause, " ."), "Current errors:") {
			return particulars{lead: "Google gave no reason why the VMs never started, but a shortage is what GKE waits 35 minutes on."}
		}
		return particulars{lead: when("% cannot supply the VMs"+when(" (%)", machine)+".", f.place())}
	case cause.HardwareNotInZone:
		accelerator := f.get(`\b(nvidia-[a-z0-9-]+)`)
		p := particulars{lead: when("% is not offered"+when(" in %", f.place())+".", cmp.Or(accelerator, machine))}
		if accelerator != "" {
			p.paste = gcloud("compute accelerator-types list", "--filter=name="+accelerator)
		} else if machine != "" {
			p.paste = gcloud("compute machine-types list", "--filter=name="+machine)
		}
		return p
	case cause.MachineIncompatible:
		return particulars{lead: when("The machine type is %.", machine)}
	}
	return particulars{}
}

func (f facts) quota() particulars {
	metric := strings.ToUpper(strings.TrimRight(f.get(metricPattern, metricFirstPattern), "\"'`"))
	if metric == "" {
		return particulars{}
	}
	var sums []string
	for _, sum := range []string{
		when("needs %", f.amount("requires")), when("% available", f.amount("with")),
		when("short by %", f.amount("short(?: of| by)?")), when("limit %", f.amount("(?:quota of|quota is|limit)")),
	} {
		if sum != "" {
			sums = append(sums, sum)
		}
	}
	p := particulars{lead: "Quota " + metric + when(" in %", spec.Region(f.place())) + " is too low" + when(": %", strings.Join(sums, ", ")) + "."}
	if strings.Contains(metric, "LOCAL_SSD") {
		p.happens = "Local SSDs have a quota of their own, apart from boot disks."
		p.fix = "Ask for more quota, or use fewer nodes or fewer local SSDs on each."
	}
	if folded := fold(f.clause); strings.Contains(folded, "project quota") || strings.Contains(folded, "globally") || strings.HasSuffix(metric, "ALL_REGIONS") {
		p.paste = gcloud("compute project-info describe", "--project="+f.project(), "--format=yaml(quotas)")
	} else {
		p.paste = gcloud("compute regions describe", f.region(), "--project="+f.project(), "--format=yaml(quotas)")
	}
	p.paste += "\nAsk for more at https://console.cloud.google.com/iam-admin/quotas" + when("?project=%", cmp.Or(f.named(), f.Project))
	return p
}

func (f facts) policy(id cause.ID) particulars {
	if id == cause.VPCServiceControls {
		return particulars{lead: when("The violation's identifier is %.", f.get(`(?i)UniqueIdentifier"?: ?"?([\w-]+)`))}
	}
	constraint := f.get(constraintPattern)
	if !strings.HasPrefix(string(id), "policy-") || constraint == "" {
		return particulars{}
	}
	return particulars{
		lead: "Constraint " + constraint + " refused the request" + when(" in project %", f.named()) + when(" for %", f.get(`(?i)location (?:ZONE:|REGION:)?["']?([a-z]+-[a-z0-9-]+)`)) + ".",
		paste: " A change to a policy takes about five minutes to apply." +
			gcloud("org-policies describe", constraint, "--effective", "--project="+f.project()),
	}
}

func grant(project, member, role string) string {
	return gcloud("projects add-iam-policy-binding", project, "--member="+member, "--role="+role)
}

func (f facts) access(id cause.ID) particulars {
	gkeAgent := func() string {
		return "serviceAccount:service-" + f.number() + "@container-engine-robot.iam.gserviceaccount.com"
	}
	lacks := func() string { return when("The missing permission is %.", f.permission()) }
	switch id {
	case cause.APIDisabled:
		service := f.service()
		return particulars{
			lead:  when("% is not enabled"+when(" in project %", f.named())+".", service),
			fix:   "Enable it, allow a few minutes for that to apply, and run again.",
			paste: gcloud("services enable", cmp.Or(service, "SERVICE"), "--project="+f.project()),
		}
	case cause.BillingDisabled:
		return particulars{fix: "Link a billing account.", paste: gcloud("billing projects link", f.project(), "--billing-account=ACCOUNT_ID")}
	case cause.CredentialsMissing, cause.CredentialsRejected:
		return particulars{paste: gcloud("auth application-default login")}
	case cause.CallerPermissionMissing:
		if permission := f.permission(); permission != "" && !strings.HasPrefix(permission, "container.clusters.") && !strings.HasPrefix(permission, "container.operations.") {
			return particulars{lead: lacks(), fix: "Grant the caller a role that includes " + permission + "."}
		}
		return particulars{lead: lacks(), paste: grant(f.project(), "CALLER", "roles/container.clusterAdmin")}
	case cause.ActAsMissing:
		return particulars{
			lead:  when("The account is %.", f.account()),
			paste: gcloud("iam service-accounts add-iam-policy-binding", cmp.Or(f.account(), "NODE_ACCOUNT"), "--member=CALLER", "--role=roles/iam.serviceAccountUser"),
		}
	case cause.DefaultSAMissing:
		p := particulars{lead: when("The account is %.", f.account())}
		if strings.Contains(f.clause, "disabled") {
			p.paste = gcloud("iam service-accounts enable", cmp.Or(f.account(), "NODE_ACCOUNT"))
		}
		return p
	case cause.ServiceAgentRoleMissing:
		p := particulars{lead: lacks(), paste: grant(f.project(), gkeAgent(), "roles/container.serviceAgent")}
		if strings.Contains(f.clause, "PERMISSIONS_ERROR") || strings.Contains(f.clause, "@cloudservices") {
			// Instance groups make their VMs as the Google APIs agent.
			p.paste = grant(f.project(), "serviceAccount:"+f.number()+"@cloudservices.gserviceaccount.com", "roles/editor")
		}
		return p
	case cause.SharedVPCPermission:
		host := "HOST_PROJECT"
		if f.permission() != "" {
			host = cmp.Or(f.get(`projects/([a-z0-9][a-z0-9-]+)`), host)
		}
		// A number in this message is the host's, and the agent is the service project's.
		agent := cmp.Or(when("serviceAccount:%", f.account()), "serviceAccount:service-PROJECT_NUMBER@container-engine-robot.iam.gserviceaccount.com")
		p := particulars{lead: lacks(), paste: grant(host, agent, "roles/container.hostServiceAgentUser")}
		if subnet := f.get(`/subnetworks/([a-z0-9-]+)`); subnet != "" {
			p.paste += gcloud("compute networks subnets add-iam-policy-binding", subnet, "--project="+host, "--region="+f.region(), "--member="+agent, "--role=roles/compute.networkUser")
		}
		return p
	case cause.KMSPermission:
		if key := f.get(`(projects/[\w-]+/locations/[\w-]+/keyRings/[\w-]+/cryptoKeys/[\w-]+)`); key != "" {
			return particulars{lead: "The key is " + key + ".", paste: gcloud("kms keys add-iam-policy-binding", key,
				"--member="+cmp.Or(when("serviceAccount:%", f.account()), "SERVICE_AGENT"), "--role=roles/cloudkms.cryptoKeyEncrypterDecrypter")}
		}
	case cause.WorkloadPoolMissing:
		return particulars{lead: when("% does not exist yet.", f.get(`([a-z0-9-]+\.svc\.id\.goog)`))}
	}
	return particulars{}
}

// service returns the API that a message says is disabled.
func (f facts) service() string {
	if host := f.get(`/apis/api/([a-z0-9]+\.googleapis\.com)`, `(?i)(?:service"?: ?"?|API \[|service |enable )([a-z0-9]+\.googleapis\.com)`); host != "" {
		return host
	}
	folded := fold(f.clause)
	for _, api := range [][2]string{
		{"kubernetes engine api", "container"}, {"container engine api", "container"}, {"compute engine api", "compute"},
		{"krm api hosting", "krmapihosting"}, {"resource manager api", "cloudresourcemanager"}, {"service usage api", "serviceusage"},
		{"(iam) api", "iam"}, {"(kms) api", "cloudkms"}, {"billing api", "cloudbilling"}, {"gke hub api", "gkehub"},
	} {
		if strings.Contains(folded, api[0]) {
			return api[1] + ".googleapis.com"
		}
	}
	return f.get(`[ '"]([a-z0-9]+\.googleapis\.com)['"]? `)
}

func (f facts) network(id cause.ID) particulars {
	const cidr = `(\d{1,3}(?:\.\d{1,3}){3}/\d{1,2})`
	switch id {
	case cause.NetworkMissing:
		name := f.get(`/((?:sub)?networks/[a-z][a-z0-9-]*)`, `(?i)((?:sub)?network (?:named )?"[a-z][a-z0-9-]*")`)
		return particulars{
			lead:  when("GKE cannot use %.", strings.NewReplacer("named ", "", "s/", " ", "Net", "net", "Sub", "sub").Replace(name)),
			paste: gcloud("compute networks subnets list", "--project="+f.project()),
		}
	case cause.SecondaryRangeInvalid:
		return particulars{
			lead: when("The range is %.", f.get(`(?i)range (?:name )?["'(]([a-z][a-z0-9-]*)`)),
			paste: gcloud("compute networks subnets describe", cmp.Or(f.get(`/subnetworks/([a-z0-9-]+)`, `(?i)subnetwork "([a-z0-9-]+)"`), "SUBNETWORK"),
				"--project="+f.project(), "--region="+f.region(), "--format=yaml(secondaryIpRanges)"),
		}
	case cause.PodRangeExhausted:
		return particulars{lead: when("There is no room in %.", f.get(`(?i)IP space of ['"][\w/-]*/([a-z0-9-]+)['"]`))}
	case cause.NoFreePodBlock:
		return particulars{lead: when("GKE wanted a % block"+when(" in %", f.get(cidr))+".", f.get(`reserve a (/\d+)`))}
	case cause.CIDRConflict, cause.MasterCIDRConflict:
		other := f.get(`(?:conflicts|overlaps) with (?:an? )?([\w ]+ '[\w./-]+')`)
		return particulars{lead: when("% cannot be used"+when(": it overlaps %", other)+".", f.get(cidr))}
	case cause.LeftoverResources:
		user := f.get(`used by ['"]([\w/.:-]+)`)
		p := particulars{lead: when("It is in use by %.", user)}
		if rule := capture(user, `/firewalls/([a-z0-9-]+)$`); rule != "" {
			p.paste = gcloud("compute firewall-rules delete", rule, "--project="+f.project())
		}
		return p
	case cause.NodesNoEgress, cause.NodesUnregisteredOther:
		lead := when("Only % registered.", f.get(`(\d+ nodes? out of \d+) ha\w+ registered`))
		return particulars{lead: lead, paste: f.lookCloser()}
	}
	return particulars{}
}

// lookCloser suggests the live project to someone who has shown only a message.
func (f facts) lookCloser() string {
	if f.Cluster != "" {
		return ""
	}
	return paste("slipway", "explain", "--cluster", f.cluster(), "--project", f.project())
}

func (f facts) settings(id cause.ID) particulars {
	switch id {
	case cause.VersionUnsupported:
		return particulars{
			lead:  when("Version % was refused.", f.get(`(?i)(?:version|prefix) ["']?(v?\d+\.\d+(?:\.\d+)?(?:-gke\.\d+)?)\.?(?:["',)\s]|$)`)),
			paste: gcloud("container get-server-config", "--location="+f.location()),
		}
	case cause.LocationUnknown:
		return particulars{
			lead:  when("% was refused.", f.get(`locations/([a-z0-9-]+)`, `(?i)(?:location|zone|region):? ["']([a-z0-9-]+)`)),
			paste: gcloud("compute zones list"),
		}
	case cause.FieldInvalid:
		return particulars{lead: when("The message is about %.", f.get(`(?i)(?:field|value for|value at) ["']([\w.\[\]]+)["']`, `\b([A-Za-z]+(?:_[a-z0-9]+)+(?:\.[a-z0-9_]+)*)\b`))}
	case cause.ReservedLabelOrTaint:
		return particulars{lead: when("The key is %.", f.get(`\b([a-z0-9.-]+\.(?:io|com)/[\w.-]*\w)`))}
	}
	return particulars{}
}

func (f facts) lifecycle(id cause.ID) particulars {
	operation := capture(f.whole, `\b(operation-[0-9a-f][0-9a-z-]*)`)
	wait := func() string {
		if operation == "" {
			return gcloud("container operations list", "--project="+f.project(), "--filter=status!=DONE")
		}
		return gcloud("container operations wait", operation, "--project="+f.project(), "--location="+f.location())
	}
	switch id {
	case cause.OperationInProgress:
		return particulars{lead: when("% holds the cluster.", operation), paste: wait()}
	case cause.ClientTimeout:
		p := particulars{lead: when("The limit was %.", f.get(`timeout: (\d[\dhms.]*)`, `finished in (\d+ seconds)`)), paste: wait()}
		if strings.Contains(f.whole, "krmapihosting") {
			p.paste = paste("slipway", "controller", "list", "--project", f.project())
		}
		return p
	case cause.AlreadyExists:
		return particulars{lead: when("% is already there.", f.get(`(projects/[\w/-]+/clusters/[\w/-]+)`))}
	case cause.ClusterNotFound:
		return particulars{paste: gcloud("container clusters list", "--project="+f.project())}
	case cause.StateLocked:
		if lock := capture(f.whole, `\bID: ([\w-]+)`); lock != "" {
			return particulars{lead: when("The lock is held by %.", capture(f.whole, `\bWho: ([\w@.-]+)`)), paste: paste("terraform", "force-unlock", lock)}
		}
	case cause.GoogleInternal:
		if f.Cluster != "" {
			return particulars{fix: "Run again. If it recurs, give Google's support the operation's name."}
		}
		return particulars{paste: f.lookCloser()}
	}
	return particulars{}
}
