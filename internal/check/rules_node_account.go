package check

import (
	"fmt"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about the service account that nodes run as.

const (
	accountArg  = "node_config.service_account"
	accountType = "google_service_account"
	nodeRole    = "roles/container.defaultNodeServiceAccount"
)

// account is a service account that nodes run as.
type account struct {
	project, email string
	// isDefault is true for Compute Engine's default account.
	isDefault bool
}

// id returns the part of the address before the @.
func (a account) id() string {
	id, _, _ := strings.Cut(a.email, "@")
	return id
}

// accountProject returns the project that the address of a user-managed account names.
func accountProject(email string) (project string, userManaged bool) {
	_, domain, _ := strings.Cut(email, "@")
	project, userManaged = strings.CutSuffix(domain, ".iam.gserviceaccount.com")
	if name, scope, scoped := strings.Cut(project, "."); scoped {
		project = scope + ":" + name // The project example.com:app has accounts in app.example.com.
	}
	return project, userManaged
}

// existingAccount returns the account of the pool's nodes if it must exist before
// the run. If the account is unknown, the cause is noted as not checked.
func (p *pool) existingAccount(id cause.ID) (account, bool) {
	c := p.cluster
	if p.pass.declared.referred(p.arg(accountArg), accountType) != nil || !p.canCheckArguments(id, accountArg) {
		return account{}, false
	}
	email := p.config.ServiceAccount
	if project, userManaged := accountProject(email); userManaged {
		a := account{project: project, email: email}
		return a, len(c.declaredIn(project, accountType, "account_id", a.id())) == 0
	}
	number := c.cloud.Number(c.id.Project)
	if !p.canCheckFact(number, id) {
		return account{}, false
	}
	if builtIn := facts.DefaultAccount(number.Value); email == "" || email == "default" || email == builtIn {
		return account{project: c.id.Project, email: builtIn, isDefault: true}, !c.mayBeOff(computeAPI)
	}
	return account{project: facts.AnyProject, email: email}, true
}

func checkNodeAccount(p *pool) {
	if !p.creating && !p.broken {
		return
	}
	if p.byAutopilot && p.config.ServiceAccount != "" {
		p.checkAutopilotDefaultAccount()
	}
	a, mustExist := p.existingAccount(cause.DefaultSAMissing)
	if !mustExist {
		return
	}
	switch record := p.cluster.cloud.Account(a.project, a.email); {
	case record.Absent:
		p.reportMissingAccount(a)
	case !p.canCheckFact(record, cause.DefaultSAMissing):
	case record.Value.Disabled:
		p.fail(cause.DefaultSAMissing, accountArg,
			fmt.Sprintf("The nodes would run as %s, which is disabled, so they could not register.", a.email),
			"Enable it:"+gcloud("iam service-accounts enable", a.email))
	case !a.isDefault && !p.temporary:
		p.checkAccountHasRole(a)
	}
}

func (p *pool) reportMissingAccount(a account) {
	project := p.cluster.id.Project
	if a.isDefault {
		p.fail(cause.DefaultSAMissing, accountArg,
			fmt.Sprintf("The nodes would run as the default account %s, which does not exist.", a.email),
			"Restore it within 30 days of its deletion with `gcloud iam service-accounts undelete`, or run the nodes as an account of your own:"+
				p.setText(p.nodeArgument("service_account"), "NAME@"+project+".iam.gserviceaccount.com"))
		return
	}
	if p.canCheck(p.pass.declared.mayCreate(accountType, "account_id"), cause.DefaultSAMissing) {
		p.fail(cause.DefaultSAMissing, accountArg,
			fmt.Sprintf("The nodes would run as %s, which does not exist.", a.email),
			"Correct the address, or create the account:"+gcloud("iam service-accounts create", a.id(), "--project="+project)+
				grantCommand(project, memberOf(a.email), nodeRole))
	}
}

func (p *pool) checkAccountHasRole(a account) {
	c, member := p.cluster, memberOf(a.email)
	if !p.pass.firstTime("node roles", c.id.Project, a.email) {
		return
	}
	if lack, lacking := c.lacksRole(cause.NodeSARoleMissing, roleQuery{project: c.id.Project, member: member}); lacking {
		message := fmt.Sprintf("%s has no role in project %s, so its nodes will send no logs or metrics.", a.email, c.id.Project)
		p.warn(cause.NodeSARoleMissing, accountArg, addToHeadline(message, lack.doubt()),
			"Grant the role that nodes need:"+grantCommand(c.id.Project, member, nodeRole))
	}
}

// checkAutopilotDefaultAccount warns of what has been reported but is not
// documented: Autopilot needs the default account even beside one of its own.
func (p *pool) checkAutopilotDefaultAccount() {
	c := p.cluster
	number := c.cloud.Number(c.id.Project)
	if !number.Known || c.mayBeOff(computeAPI) {
		return
	}
	email := facts.DefaultAccount(number.Value)
	if c.cloud.Account(c.id.Project, email).Value.Disabled {
		p.warn(cause.DefaultSAMissing, accountArg,
			fmt.Sprintf("The default account %s is disabled. Autopilot clusters have failed on that even with an account of their own.", email),
			"If the create fails, enable it:"+gcloud("iam service-accounts enable", email))
	}
}
