package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file holds the rules about the permissions of whoever runs the command.

const (
	actAsPermission  = "iam.serviceAccounts.actAs"
	createPermission = "container.clusters.create"
	updatePermission = "container.clusters.update"
	deletePermission = "container.clusters.delete"
)

var (
	// clusterRoles may create, update and delete clusters.
	clusterRoles = []string{"roles/container.clusterAdmin", "roles/container.admin", serviceAgentRole, "roles/editor", "roles/owner"}
	// actAsRoles may run VMs as a service account.
	actAsRoles = []string{"roles/iam.serviceAccountUser", serviceAgentRole, "roles/editor", "roles/owner"}
)

// callerPermissions returns the caller's permissions on the project. The last two
// are asked for only to tell a caller who lacks the others from an empty reply.
func (c *cluster) callerPermissions() facts.Fact[[]string] {
	return c.cloud.HeldOnProject(c.id.Project, []string{
		createPermission, updatePermission, deletePermission, actAsPermission, "container.clusters.list", "resourcemanager.projects.get",
	})
}

// neededPermissions returns what the caller needs for the work on the cluster and its pools.
func (c *cluster) neededPermissions() []string {
	switch {
	case !c.creating:
		return []string{updatePermission}
	case c.live.Known:
		return []string{createPermission, deletePermission}
	}
	return []string{createPermission}
}

func checkCaller(c *cluster) {
	held := c.callerPermissions()
	if !c.canCheckFact(held, cause.CallerPermissionMissing) {
		return
	}
	lacking := slices.DeleteFunc(c.neededPermissions(), func(permission string) bool { return slices.Contains(held.Value, permission) })
	if len(lacking) == 0 || !c.pass.firstTime("caller", c.id.Project, strings.Join(lacking, " ")) {
		return
	}
	doubt := cmp.Or(c.whyCallerMayGain(clusterRoles), c.whyConditionMayAllow())
	if len(held.Value) == 0 && c.cloud.Project(c.id.Project).Known {
		doubt = "That reply may be wrong, since they can read the project."
	}
	c.failUnless(doubt, cause.CallerPermissionMissing, "",
		fmt.Sprintf("These credentials lack %s in project %s.", text.List(lacking), c.id.Project),
		askAdministrator(cause.CallerPermissionMissing)+grantCommand(c.id.Project, "user:EMAIL", clusterRoles[0]))
}

// askAdministrator returns the start of the fix for a permission that the caller lacks.
func askAdministrator(id cause.ID) string {
	return "If other credentials will do the building, pass --skip " + string(id) +
		". Otherwise have an administrator run this, with your account:"
}

// whyCallerMayGain is a sentence on how the run may give the caller one of the roles, or "".
func (s *subject) whyCallerMayGain(roles []string) string {
	d := s.pass.declared
	grants := d.grantsToCaller(roles...)
	for _, grant := range grants {
		if d.waitsFor(s.Instance, grant) {
			return "That does not matter if " + grant.Address + ", which comes first, is a grant to them and takes effect in time."
		}
	}
	switch {
	case len(grants) > 0:
		return grants[0].Address + " may be a grant to them, but nothing makes this wait for it."
	case d.whyIncomplete != "":
		return "A module that was not read may grant it."
	}
	return ""
}

// whyConditionMayAllow is a sentence on a conditional grant, or "". A test of the
// project's permissions does not see one that holds only for some clusters.
func (c *cluster) whyConditionMayAllow() string {
	for _, binding := range c.cloud.ProjectGrants(c.id.Project).Value {
		if binding.Conditional && (slices.Contains(clusterRoles, binding.Role) || isCustomRole(binding.Role)) {
			return "The project grants " + binding.Role + " under a condition, which may hold for this cluster."
		}
	}
	return ""
}

func checkActAs(p *pool) {
	if !p.creating {
		return
	}
	c := p.cluster
	a, exists := p.existingAccount(cause.ActAsMissing)
	if !exists {
		return
	}
	onAccount := c.cloud.HeldOnAccount(a.project, a.email, []string{actAsPermission, "iam.serviceAccounts.get"})
	var onProject []string
	if a.project == c.id.Project {
		onProject = c.callerPermissions().Value
	}
	inherited := slices.Contains(onProject, actAsPermission)
	switch {
	case c.cloud.Account(a.project, a.email).Absent, slices.Contains(onAccount.Value, actAsPermission):
		return
	case !onAccount.Known && inherited:
		return
	case !onAccount.Known && len(onProject) == 0:
		p.notChecked(cmp.Or(onAccount.Why, "the account's permissions could not be read"), cause.ActAsMissing)
		return
	}
	// An empty reply for the account counts only beside a project's reply that agrees with it.
	projectAgrees := len(onProject) > 0 && !inherited
	doubt := p.whyCallerMayGain(actAsRoles)
	if !onAccount.Known || (len(onAccount.Value) == 0 && !projectAgrees) {
		doubt = "The account's own permissions could not be read for certain."
	}
	p.failUnless(doubt, cause.ActAsMissing, accountArg,
		fmt.Sprintf("These credentials lack %s on %s, which the nodes would run as.", actAsPermission, a.email),
		askAdministrator(cause.ActAsMissing)+
			gcloud("iam service-accounts add-iam-policy-binding", a.email, "--member=user:EMAIL", "--role="+actAsRoles[0]))
}
