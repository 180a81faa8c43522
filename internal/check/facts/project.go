package facts

import (
	"net/url"
	"path"
	"strconv"
	"strings"
)

const resourceManager = "cloudresourcemanager"

// Project is a project's own record.
type Project struct {
	ProjectNumber  Integer
	LifecycleState string
}

// Project reads a project.
func (c Cloud) Project(id string) Fact[Project] {
	r := request{service: resourceManager, permission: "resourcemanager.projects.get", path: pathOf("v1/projects", id)}
	return get(c, r, wholeReply[Project])
}

// Number returns a project's number.
func (c Cloud) Number(project string) Fact[string] {
	switch record := c.Project(project); {
	case !record.Known:
		return withoutValue[string](record)
	case record.Value.ProjectNumber == 0:
		return incomplete[string](request{service: resourceManager})
	default:
		return known(strconv.FormatInt(int64(record.Value.ProjectNumber), 10))
	}
}

// Ancestors lists the folders and the organisation above a project, as
// "folders/N" and "organizations/N".
func (c Cloud) Ancestors(project string) Fact[[]string] {
	type reply struct {
		Ancestor []struct{ ResourceID struct{ Type, ID string } }
	}
	r := request{
		service: resourceManager, permission: "resourcemanager.projects.get",
		path: pathOf("v1/projects", project) + ":getAncestry", body: "{}",
	}
	return get(c, r, func(ancestry reply) (above []string, ok bool) {
		for _, ancestor := range ancestry.Ancestor {
			if id := ancestor.ResourceID; id.Type == "folder" || id.Type == "organization" {
				above = append(above, id.Type+"s/"+id.ID)
			}
		}
		return above, len(ancestry.Ancestor) > 0
	})
}

// Services says whether each of some APIs is enabled. One that the reply does
// not speak of is not in the map.
func (c Cloud) Services(project string, services []string) Fact[map[string]bool] {
	number := c.Number(project)
	switch {
	case number.Pending:
		return withoutValue[map[string]bool](number)
	case number.Known:
		project = number.Value
	}
	query := url.Values{}
	for _, service := range services {
		query.Add("names", "projects/"+project+"/services/"+service)
	}
	type reply struct {
		Services []struct{ Name, State string }
	}
	r := request{service: "serviceusage", permission: "serviceusage.services.get", path: pathOf("v1/projects", project, "services:batchGet")}
	return get(c, r.withQuery(query), func(batch reply) (map[string]bool, bool) {
		enabled := map[string]bool{}
		for _, service := range batch.Services {
			if service.State == "ENABLED" || service.State == "DISABLED" {
				enabled[path.Base(service.Name)] = service.State == "ENABLED"
			}
		}
		return enabled, len(enabled) > 0
	})
}

// Billing is a project's link to a billing account.
type Billing struct {
	Name, ProjectID, BillingAccountName string
	BillingEnabled                      *bool
}

// Billing reads a project's billing.
func (c Cloud) Billing(project string) Fact[Billing] {
	r := request{service: "cloudbilling", permission: "resourcemanager.projects.get", path: pathOf("v1/projects", project, "billingInfo")}
	return get(c, r, func(b Billing) (Billing, bool) {
		// Google may leave out a false billingEnabled, from a reply that is otherwise whole.
		unlinked := b.BillingAccountName == "" && b.Name != "" && b.ProjectID != ""
		return b, b.BillingEnabled != nil || unlinked
	})
}

// Key is a Cloud KMS key.
type Key struct{ Primary struct{ State string } }

// Key reads a key by its full name.
func (c Cloud) Key(name string) Fact[Key] {
	r := request{service: "cloudkms", permission: "cloudkms.cryptoKeys.get", path: kmsPath(name)}
	r.meansAbsent = func(message string) bool { return saysMissing(message, name) }
	return get(c, r, wholeReply[Key])
}

func kmsPath(name string) string { return "v1/" + pathOf(strings.Split(name, "/")...) }
