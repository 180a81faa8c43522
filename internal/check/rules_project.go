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
	"slipway/internal/tf/model"
)

// This file holds the rules about the project, its APIs and the credentials.

const (
	containerAPI = "container.googleapis.com"
	computeAPI   = "compute.googleapis.com"
	// projectCharacters are those of a project's ID, which may follow a domain and a colon, or of its number.
	projectCharacters = "abcdefghijklmnopqrstuvwxyz0123456789-.:"
)

func logIn() string { return gcloud("auth application-default login") }

func checkProject(c *cluster) {
	project := c.id.Project
	if project == "" || !c.pass.firstTime("project", project) {
		return
	}
	if strings.Trim(project, projectCharacters) != "" {
		c.fail(cause.ProjectInvalid, "project",
			fmt.Sprintf("%q is not a project ID, which has only lower-case letters, digits and hyphens.", project),
			"Use the ID, and not the name, that this lists:"+gcloud("projects list"))
		return
	}
	switch record := c.cloud.Project(project); {
	case record.Anonymous:
		if c.pass.firstTime("credentials", record.Why) {
			c.warn(cause.CredentialsMissing, "",
				"Nothing could be read from Google, since "+redact.String(text.Line(record.Why))+".",
				"Pass --offline if that is meant. Otherwise correct the provider's credentials, or log in:"+logIn())
		}
	case record.Status == http.StatusUnauthorized && c.cloud.Clusters(project).Status == http.StatusUnauthorized:
		c.fail(cause.CredentialsRejected, "",
			"Google rejects the credentials. An access token lasts an hour at most.",
			"Use credentials that refresh themselves, in place of a fixed token:"+logIn())
	case c.canCheckFact(record, cause.ProjectInvalid) && strings.HasPrefix(record.Value.LifecycleState, "DELETE_"):
		c.fail(cause.ProjectInvalid, "project",
			fmt.Sprintf("Project %s is being deleted.", project),
			"Use another project, or restore this one:"+gcloud("projects undelete", project))
	}
}

// longCreate is how long a cluster and its pools may well take to build.
const longCreate = 20 * time.Minute

// checkToken is for a fixed access token of Google's, which nothing renews.
func checkToken(c *cluster) {
	access := c.want.Access
	fixedToken := access != nil && access.Impersonate == "" && strings.HasPrefix(strings.TrimSpace(access.AccessToken), "ya29.")
	if !c.makesVMs() || !fixedToken || !c.pass.firstTime("token", access.AccessToken) {
		return
	}
	life := c.cloud.TokenLife()
	if c.canCheckFact(life, cause.CredentialsRejected) && life.Value < longCreate {
		left := text.Count(int(life.Value.Round(time.Minute).Minutes()), "minute")
		c.warn(cause.CredentialsRejected, "",
			"The fixed access token has "+left+" left, which the create may outlast. GKE would carry on, but the run would stop.",
			"Get a new token just before the run, or use credentials that refresh themselves:"+logIn())
	}
}

// neededAPIs returns the APIs that the cluster needs.
func (c *cluster) neededAPIs() []string {
	needed := []string{containerAPI, computeAPI}
	if c.pass.controller != nil {
		needed = append(needed, "krmapihosting.googleapis.com", "cloudresourcemanager.googleapis.com", "serviceusage.googleapis.com")
	}
	return needed
}

// apiStates says whether each of the needed APIs is enabled.
func (c *cluster) apiStates() facts.Fact[map[string]bool] {
	return c.cloud.Services(c.id.Project, c.neededAPIs())
}

// enablersOf returns the resources that may enable an API. Enabling GKE enables Compute Engine too.
func (c *cluster) enablersOf(api string) []*model.Instance {
	enablers := c.pass.declared.enablers(c.id.Project, api)
	if api == computeAPI {
		enablers = append(enablers, c.pass.declared.enablers(c.id.Project, containerAPI)...)
	}
	return enablers
}

// mayBeOff reports whether an API may not be enabled yet. The accounts and the
// default network that come with it are then not missing, but still to come.
func (c *cluster) mayBeOff(api string) bool {
	if enabled, known := c.apiStates().Value[api]; known {
		return !enabled
	}
	return len(c.enablersOf(api)) > 0
}

func checkAPIs(c *cluster) {
	states := c.apiStates()
	if !c.canCheckFact(states, cause.APIDisabled) || !c.pass.firstTime("apis", c.id.Project) {
		return
	}
	var disabled []string
	for _, api := range c.neededAPIs() {
		switch enabled, known := states.Value[api]; {
		case !known:
			c.notChecked("Service Usage did not say whether "+api+" is enabled", cause.APIDisabled)
		case !enabled && len(c.enablersOf(api)) == 0:
			disabled = append(disabled, api)
		}
	}
	if len(disabled) == 0 || !c.canCheck(c.pass.declared.whyIncomplete, cause.APIDisabled) {
		return
	}
	c.failUnless(c.mayComeWithAnotherAPI(), cause.APIDisabled, "project",
		fmt.Sprintf("Project %s has %s disabled, so the request will be refused: %s.",
			c.id.Project, text.Count(len(disabled), "API"), text.List(disabled)),
		"Run this, and allow a minute for it to take effect:"+gcloud("services enable", append(disabled, "--project="+c.id.Project)...))
}

// builtOnGKE are services that run on GKE. Google enables what a service depends on
// along with it, and publishes no list of that.
var builtOnGKE = []string{"anthos", "composer", "gkebackup", "gkehub", "krmapihosting", "mesh"}

// mayComeWithAnotherAPI says how the run may enable GKE's API without naming it, or returns "".
func (c *cluster) mayComeWithAnotherAPI() string {
	for _, service := range builtOnGKE {
		api := service + ".googleapis.com"
		if len(c.pass.declared.enablers(c.id.Project, api)) > 0 {
			return "The same run enables " + api + ", which may bring that with it."
		}
	}
	return ""
}

// checkAPIOrder is for an API that the same run enables, while nothing makes the cluster wait for that.
func checkAPIOrder(c *cluster) {
	d := c.pass.declared
	for _, api := range c.neededAPIs() {
		if enabled, known := c.apiStates().Value[api]; enabled || !known {
			continue
		}
		enablers := c.enablersOf(api)
		if len(enablers) == 0 || d.waitsForAny(c.Instance, enablers) || !c.canCheck(d.whyIncomplete, cause.APIDisabled) {
			continue
		}
		enabler := model.BlockAddress(enablers[0].Address)
		fix := "Make it wait:\n  depends_on = [" + enabler + "]"
		if strings.HasPrefix(enabler, "module.") || strings.HasPrefix(c.Address, "module.") {
			fix = "Make it wait for " + enabler + ", with depends_on on the resource or on its module."
		}
		c.warn(cause.APIDisabled, "",
			fmt.Sprintf("%s is disabled in project %s. %s enables it, but the cluster does not depend on that, "+
				"so Terraform may ask for the cluster first and be refused.", api, c.id.Project, enablers[0].Address), fix)
		return
	}
}

func checkBilling(c *cluster) {
	project := c.id.Project
	billing := c.cloud.Billing(project)
	if !c.canCheckFact(billing, cause.BillingDisabled) || !c.pass.firstTime("billing", project) {
		return
	}
	stated := billing.Value.BillingEnabled != nil
	if stated && *billing.Value.BillingEnabled {
		return
	}
	if c.runLinksBilling() || !c.canCheck(c.pass.declared.whyIncomplete, cause.BillingDisabled) {
		return
	}
	c.report(errorIf(stated), cause.BillingDisabled, "project",
		fmt.Sprintf("Project %s has no open billing account, so no VM can be made in it.", project),
		"Link one of those that `gcloud billing accounts list` shows:"+gcloud("billing projects link", project, "--billing-account=ACCOUNT_ID"))
}

// runLinksBilling reports whether the run may give the cluster's project a billing account.
func (c *cluster) runLinksBilling() bool {
	return slices.ContainsFunc(c.pass.declared.pending("google_project", "google_billing_project_info"), func(instance *model.Instance) bool {
		body := instance.Body
		ofThisProject := mayBe(body.Get("project_id"), c.id.Project) && mayBeProject(body.Get("project"), c.id.Project)
		return ofThisProject && body.Get("billing_account") != nil
	})
}
