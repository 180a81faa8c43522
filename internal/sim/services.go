package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	crm "google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/serviceusage/v1"
)

// projectRoutes are the methods of Resource Manager, Service Usage, Billing and Organization Policy.
func projectRoutes() []route {
	const (
		project  = "cloudresourcemanager/{version}/projects/{project}"
		services = "serviceusage/{version}/projects/{project}/services"
		get      = "resourcemanager.projects.get"
	)
	return []route{
		{pattern: "GET " + project, name: "projects.get", permission: get, handle: (*Cloud).getProject},
		{
			pattern: "POST " + project + ":getAncestry", name: "projects.getAncestry",
			permission: get, reads: true, handle: (*Cloud).getAncestry,
		},
		{
			pattern: "POST " + project + ":getEffectiveOrgPolicy", name: "projects.getEffectiveOrgPolicy",
			permission: "orgpolicy.policy.get", reads: true, handle: (*Cloud).getPolicyV1,
		},
		{
			pattern:    "GET orgpolicy/v2/projects/{project}/policies/{constraint}:getEffectivePolicy",
			name:       "policies.getEffectivePolicy",
			permission: "orgpolicy.policy.get", handle: (*Cloud).getPolicyV2,
		},
		{
			pattern: "GET cloudbilling/v1/projects/{project}/billingInfo", name: "projects.getBillingInfo",
			permission: get, handle: (*Cloud).getBilling,
		},
		{pattern: "GET " + services, name: "services.list", permission: "serviceusage.services.list", handle: (*Cloud).listServices},
		{
			pattern: "GET " + services + ":batchGet", name: "services.batchGet",
			permission: "serviceusage.services.get", handle: (*Cloud).batchGetServices,
		},
		{
			pattern: "GET " + services + "/{service}", name: "services.get",
			permission: "serviceusage.services.get", handle: (*Cloud).getService,
		},
		{
			pattern: "POST " + services + "/{service}:enable", name: "services.enable",
			permission: "serviceusage.services.enable", handle: (*Cloud).switchServices,
		},
		{
			pattern: "POST " + services + ":batchEnable", name: "services.batchEnable",
			permission: "serviceusage.services.enable", handle: (*Cloud).switchServices,
		},
		{
			pattern: "POST " + services + "/{service}:disable", name: "services.disable",
			permission: "serviceusage.services.disable", handle: (*Cloud).switchServices,
		},
	}
}

// ancestry returns the project, then its ancestors, nearest first.
func (p *Project) ancestry() []*crm.ResourceId {
	levels := []*crm.ResourceId{{Type: "project", Id: p.ID}, {Type: "folder", Id: p.Folder}, {Type: "organization", Id: p.Organization}}
	return slices.DeleteFunc(levels, func(id *crm.ResourceId) bool { return id.Id == "" })
}

func (c *Cloud) getProject(call *call) (any, error) {
	p := call.project
	var parent *crm.ResourceId
	if ancestry := p.ancestry(); len(ancestry) > 1 {
		parent = ancestry[1]
	}
	if call.vars["version"] != "v3" {
		return &crm.Project{ProjectId: p.ID, ProjectNumber: p.Number, Name: p.ID, LifecycleState: "ACTIVE", Parent: parent}, nil
	}
	reply := map[string]string{"name": fmt.Sprint("projects/", p.Number), "projectId": p.ID, "displayName": p.ID, "state": "ACTIVE"}
	if parent != nil {
		reply["parent"] = parent.Type + "s/" + parent.Id
	}
	return reply, nil
}

func (c *Cloud) getAncestry(call *call) (any, error) {
	reply := &crm.GetAncestryResponse{}
	for _, id := range call.project.ancestry() {
		reply.Ancestor = append(reply.Ancestor, &crm.Ancestor{ResourceId: id})
	}
	return reply, nil
}

// isList reports whether a constraint takes values, rather than being on or off.
func (p Policy) isList(constraint string) bool {
	return p.DenyAll || len(p.Allowed)+len(p.Denied) > 0 || slices.Contains([]string{
		"compute.restrictVpcPeering", "compute.trustedImageProjects", "compute.vmCanIpForward", "compute.vmExternalIpAccess",
		"compute.restrictSharedVpcSubnetworks", "gcp.resourceLocations", "gcp.restrictNonCmekServices", "gcp.restrictCmekCryptoKeyProjects",
	}, constraint)
}

func (c *Cloud) getPolicyV1(call *call) (any, error) {
	request, err := bodyOf[crm.GetEffectiveOrgPolicyRequest](call)
	if err != nil {
		return nil, err
	}
	name, ok := strings.CutPrefix(request.Constraint, "constraints/")
	if !ok {
		return nil, invalid("The constraint %q must start with \"constraints/\".", request.Constraint)
	}
	policy, reply := call.project.Policies[name], &crm.OrgPolicy{Constraint: request.Constraint}
	switch {
	case !policy.isList(name):
		reply.BooleanPolicy = &crm.BooleanPolicy{Enforced: policy.Enforced}
	case policy.DenyAll:
		reply.ListPolicy = &crm.ListPolicy{AllValues: "DENY"}
	case len(policy.Allowed)+len(policy.Denied) == 0:
		reply.ListPolicy = &crm.ListPolicy{AllValues: "ALLOW"}
	default:
		reply.ListPolicy = &crm.ListPolicy{AllowedValues: policy.Allowed, DeniedValues: policy.Denied}
	}
	return reply, nil
}

func (c *Cloud) getPolicyV2(call *call) (any, error) {
	name := call.vars["constraint"]
	policy, rule := call.project.Policies[name], document{}
	switch {
	case !policy.isList(name):
		rule["enforce"] = policy.Enforced
	case policy.DenyAll:
		rule["denyAll"] = true
	case len(policy.Allowed)+len(policy.Denied) == 0:
		rule["allowAll"] = true
	default:
		rule["values"] = &crm.ListPolicy{AllowedValues: policy.Allowed, DeniedValues: policy.Denied}
	}
	return document{"name": fmt.Sprintf("projects/%d/policies/%s", call.project.Number, name),
		"spec": document{"rules": []document{rule}}}, nil
}

func (c *Cloud) getBilling(call *call) (any, error) {
	p := call.project
	reply := document{
		"name": "projects/" + p.ID + "/billingInfo", "projectId": p.ID, "billingAccountName": "",
		"billingEnabled": !p.BillingDisabled,
	}
	if !p.BillingDisabled {
		reply["billingAccountName"] = "billingAccounts/000000-000000-000000"
	}
	return reply, nil
}

// serviceTitles are the services that a list shows. Any other is enabled too when asked for by name.
var serviceTitles = map[string]string{
	"anthos": "Anthos API", "artifactregistry": "Artifact Registry API", "cloudbilling": "Cloud Billing API", "cloudkms": "Cloud KMS API",
	"cloudresourcemanager": "Cloud Resource Manager API", "compute": "Compute Engine API", "container": "Kubernetes Engine API",
	"dns": "Cloud DNS API", "gkehub": "GKE Hub API", "iam": "Identity and Access Management (IAM) API",
	"iamcredentials": "IAM Service Account Credentials API", "krmapihosting": "KRM API Hosting API", "logging": "Cloud Logging API",
	"monitoring": "Cloud Monitoring API", "orgpolicy": "Organization Policy API", "pubsub": "Cloud Pub/Sub API",
	"secretmanager": "Secret Manager API", "serviceusage": "Service Usage API", "storage": "Cloud Storage API",
}

func serviceTitle(service string) string {
	return cmp.Or(serviceTitles[strings.TrimSuffix(service, ".googleapis.com")], service)
}

func (p *Project) service(name string) *serviceusage.GoogleApiServiceusageV1Service {
	parent, state := "projects/"+strconv.FormatInt(p.Number, 10), "ENABLED"
	if slices.Contains(p.DisabledServices, name) {
		state = "DISABLED"
	}
	return &serviceusage.GoogleApiServiceusageV1Service{
		Name: parent + "/services/" + name, Parent: parent, State: state,
		Config: &serviceusage.GoogleApiServiceusageV1ServiceConfig{Name: name, Title: serviceTitle(name)},
	}
}

func (c *Cloud) getService(call *call) (any, error) {
	return call.project.service(call.vars["service"]), nil
}

func (c *Cloud) listServices(call *call) (any, error) {
	reply := &serviceusage.ListServicesResponse{}
	for _, name := range slices.Sorted(maps.Keys(serviceTitles)) {
		s := call.project.service(name + ".googleapis.com")
		if filter := call.Query.Get("filter"); filter == "" || filter == "state:"+s.State {
			reply.Services = append(reply.Services, s)
		}
	}
	return reply, nil
}

func (c *Cloud) batchGetServices(call *call) (any, error) {
	names, reply := call.Query["names"], &serviceusage.BatchGetServicesResponse{}
	if len(names) > 30 {
		return nil, invalid("A single request can get a maximum of 30 services at a time.")
	}
	for _, name := range names {
		reply.Services = append(reply.Services, call.project.service(lastSegment(name)))
	}
	return reply, nil
}

func (c *Cloud) switchServices(call *call) (any, error) {
	request, err := bodyOf[serviceusage.BatchEnableServicesRequest](call)
	if err != nil {
		return nil, err
	}
	names := request.ServiceIds
	if name, ok := call.vars["service"]; ok {
		names = []string{name}
	}
	c.world.editProject(call.project, func(p *Project) {
		p.DisabledServices = slices.DeleteFunc(p.DisabledServices, func(name string) bool { return slices.Contains(names, name) })
		if call.Call == "services.disable" {
			p.DisabledServices = append(p.DisabledServices, names...)
		}
	})
	return &serviceusage.Operation{Name: "operations/noop.DONE_OPERATION", Done: true, Response: []byte("{}")}, nil
}
