package check

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about the project and about the caller.

const (
	containerAPI = "container.googleapis.com"
	computeAPI   = "compute.googleapis.com"
)

func checkProject(c *cluster) {
	project := c.id.Project
	if project == "" || !c.pass.first("project", project) {
		return
	}
	// A project's ID may follow a domain and a colon, and its number will do too.
	if strings.Trim(project, "abcdefghijklmnopqrstuvwxyz0123456789-.:") != "" {
		c.fail(cause.ProjectInvalid, "project", fmt.Sprintf("%q is not a project ID, which has only lower-case letters, digits and hyphens.", project),
			"Use the ID, and not the name, that this lists:"+gcloud("projects", "list"))
		return
	}
	record := c.cloud.Project(project)
	switch {
	case record.Anonymous:
		if c.pass.first("credentials", record.Why) {
			c.warn(cause.CredentialsMissing, "", "Nothing could be read from Google, since "+redact.String(text.Line(record.Why))+".",
				"Pass --offline if that is meant. Otherwise mend the provider's credentials, or log in:"+gcloud("auth", "application-default", "login"))
		}
	case record.Status == http.StatusUnauthorized && c.cloud.Clusters(project).Status == http.StatusUnauthorized:
		c.fail(cause.CredentialsRejected, "", "Google rejects the credentials. An access token lasts an hour at most.",
			"Use credentials that refresh themselves, in place of a fixed token:"+gcloud("auth", "application-default", "login"))
	case read(&c.subject, record, cause.ProjectInvalid) && strings.HasPrefix(record.Value.LifecycleState, "DELETE_"):
		c.fail(cause.ProjectInvalid, "project", fmt.Sprintf("Project %s is being deleted.", project),
			"Use another project, or restore this one:"+gcloud("projects", "undelete", project))
	}
}

// longCreate is how long a cluster and its pools may well take to build.
const longCreate = 20 * time.Minute

// checkToken is for a fixed access token of Google's, which nothing renews.
func checkToken(c *cluster) {
	access := c.want.Access
	if !c.builds() || access == nil || access.Impersonate != "" || !strings.HasPrefix(strings.TrimSpace(access.AccessToken), "ya29.") || !c.pass.first("token", access.AccessToken) {
		return
	}
	if life := c.cloud.TokenLife(); read(&c.subject, life, cause.CredentialsRejected) && life.Value < longCreate {
		c.warn(cause.CredentialsRejected, "",
			fmt.Sprintf("The fixed access token has %s left, which the create may outlast. GKE would carry on, but the run would stop.", text.Count(int(life.Value.Round(time.Minute).Minutes()), "minute")),
			"Get a new token just before the run, or use credentials that refresh themselves:"+gcloud("auth", "application-default", "login"))
	}
}

// apis returns the APIs that the cluster needs, and their state.
func (c *cluster) apis() ([]string, facts.Fact[map[string]bool]) {
	needed := []string{containerAPI, computeAPI}
	if c.pass.controller != nil {
		needed = append(needed, "krmapihosting.googleapis.com", "cloudresourcemanager.googleapis.com", "serviceusage.googleapis.com")
	}
	return needed, c.cloud.Services(c.id.Project, needed)
}

// willEnable reports whether the run enables an API. Enabling GKE enables Compute Engine too.
func (c *cluster) willEnable(api string) bool {
	d := c.pass.declared
	return d.enables(c.id.Project, api) || api == computeAPI && d.enables(c.id.Project, containerAPI)
}

// awaits reports whether an API may be off still. The accounts and the default
// network that come with it are then not missing, but to come.
func (c *cluster) awaits(api string) bool {
	_, state := c.apis()
	if enabled, known := state.Value[api]; known {
		return !enabled
	}
	return c.willEnable(api)
}

func checkAPIs(c *cluster) {
	needed, state := c.apis()
	if !read(&c.subject, state, cause.APIDisabled) || !c.pass.first("apis", c.id.Project) {
		return
	}
	var disabled []string
	for _, api := range needed {
		switch enabled, known := state.Value[api]; {
		case !known:
			c.skip("Service Usage did not say whether "+api+" is enabled", cause.APIDisabled)
		case !enabled && !c.willEnable(api):
			disabled = append(disabled, api)
		}
	}
	if len(disabled) > 0 && c.unless(c.pass.declared.unread, cause.APIDisabled) {
		c.fail(cause.APIDisabled, "project",
			fmt.Sprintf("Project %s has %s disabled, so the request will be refused: %s.", c.id.Project, text.Count(len(disabled), "API"), some(disabled)),
			"Run this, and allow a minute for it to take effect:"+gcloud(slices.Concat([]string{"services", "enable"}, disabled, []string{"--project=" + c.id.Project})...))
	}
}

func checkBilling(c *cluster) {
	project, d := c.id.Project, c.pass.declared
	billing := c.cloud.Billing(project)
	if !read(&c.subject, billing, cause.BillingDisabled) || !c.pass.first("billing", project) {
		return
	}
	enabled := billing.Value.BillingEnabled
	if enabled != nil && *enabled {
		return
	}
	for _, instance := range d.pending("google_project", "google_billing_project_info") {
		if instance.Body.Get("billing_account") != nil && mayBe(instance.Body.Get("project_id"), project) && mayBeProject(instance.Body.Get("project"), project) {
			return
		}
	}
	if c.unless(d.unread, cause.BillingDisabled) {
		c.report(errorIf(enabled != nil), cause.BillingDisabled, "project",
			fmt.Sprintf("Project %s has no open billing account, so no VM can be made in it.", project),
			"Link one of those that `gcloud billing accounts list` shows:"+gcloud("billing", "projects", "link", project, "--billing-account=ACCOUNT_ID"))
	}
}

const (
	actAs      = "iam.serviceAccounts.actAs"
	createVerb = "container.clusters.create"
	updateVerb = "container.clusters.update"
	deleteVerb = "container.clusters.delete"
)

// held returns the caller's permissions on the project. Two that are asked for
// only to be seen tell a caller who lacks the others from an empty reply.
func (c *cluster) held() facts.Fact[[]string] {
	return c.cloud.HeldOnProject(c.id.Project, []string{createVerb, updateVerb, deleteVerb, actAs, "container.clusters.list", "resourcemanager.projects.get"})
}

func checkCaller(c *cluster) {
	held := c.held()
	if !read(&c.subject, held, cause.CallerPermissionMissing) {
		return
	}
	needed := []string{updateVerb}
	if c.creating {
		needed = []string{createVerb}
		if c.live.Known {
			needed = append(needed, deleteVerb)
		}
	}
	needed = slices.DeleteFunc(needed, func(permission string) bool { return slices.Contains(held.Value, permission) })
	if len(needed) == 0 || c.pass.declared.grants("", "roles/container.admin", "roles/container.clusterAdmin", "roles/editor", "roles/owner") && c.cloud.Clusters(c.id.Project).Failed() {
		return
	}
	if c.pass.first("caller", c.id.Project, strings.Join(needed, " ")) {
		contradicted := len(held.Value) == 0 && c.cloud.Project(c.id.Project).Known
		c.report(errorIf(!contradicted), cause.CallerPermissionMissing, "",
			fmt.Sprintf("These credentials lack %s in project %s.", some(needed), c.id.Project),
			"If other credentials will do the building, pass --skip caller-permission-missing. Otherwise have an administrator run this, with your account:"+
				grantCommand(c.id.Project, "user:EMAIL", "roles/container.clusterAdmin"))
	}
}
