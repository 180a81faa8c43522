package check

import (
	"slices"
	"strings"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
)

// This file finds out whether a member has a role, on a resource or by inheritance.

func memberOf(email string) string { return "serviceAccount:" + email }

func emailOf(member string) string { return strings.TrimPrefix(member, "serviceAccount:") }

// roleQuery asks whether a member has any of some roles.
type roleQuery struct {
	project, member string
	// roles holds the role that is meant, then others that would do. With none, any role would.
	roles []string
	// nearer holds the policies of the resource itself and of what lies between it and the project.
	nearer []facts.Fact[[]facts.Binding]
}

// missingRole is what is known about a member that has none of the wanted roles.
type missingRole struct {
	// others are the roles that it has.
	others []string
	// mayHaveIndirectly is true if a custom role, or a group's grant, may give the same permissions.
	mayHaveIndirectly bool
	// mayInherit is true if a policy that may hold the grant could not be read.
	mayInherit bool
}

// doubt is a sentence on why the member may have the permissions after all, or "".
func (m missingRole) doubt() string {
	switch {
	case m.mayHaveIndirectly:
		return "Another role or a group may give it the same permissions."
	case m.mayInherit:
		return "A policy further up, which could not be read, may grant it."
	}
	return ""
}

// lacksRole reports whether a member will have none of the roles. Where that
// cannot be told, it reports false and the cause is noted as not checked.
func (c *cluster) lacksRole(id cause.ID, q roleQuery) (missing missingRole, lacking bool) {
	d := c.pass.declared
	onProject := c.cloud.ProjectGrants(q.project)
	if !c.canCheckFact(onProject, id) || d.mayGrant(q.member, q.roles...) {
		return missing, false
	}
	revoked := func(b facts.Binding) bool { return d.revoker(q.project, q.member, b.Role) != nil }
	for _, policy := range append(slices.Clone(q.nearer), onProject) {
		policy.Value = slices.DeleteFunc(slices.Clone(policy.Value), revoked)
		if missing.search(policy, q) {
			return missing, false
		}
	}
	ancestors := c.cloud.Ancestors(q.project)
	missing.mayInherit = missing.mayInherit || ancestors.Withheld()
	for _, ancestor := range ancestors.Value {
		if missing.search(c.cloud.AncestorGrants(ancestor), q) {
			return missing, false
		}
	}
	return missing, c.canCheck(d.whyIncomplete, id)
}

// search reports whether a policy gives the member a wanted role, and notes what else it shows.
// A grant under a condition counts, since the condition may well hold.
func (m *missingRole) search(policy facts.Fact[[]facts.Binding], q roleQuery) (found bool) {
	m.mayInherit = m.mayInherit || policy.Withheld()
	for _, binding := range policy.Value {
		wanted := len(q.roles) == 0 || slices.Contains(q.roles, binding.Role)
		held := slices.ContainsFunc(binding.Members, func(holder string) bool { return strings.EqualFold(holder, q.member) })
		switch {
		case held && wanted:
			return true
		case held:
			m.others = append(m.others, binding.Role)
			m.mayHaveIndirectly = m.mayHaveIndirectly || isCustomRole(binding.Role)
		case (wanted || isCustomRole(binding.Role)) && slices.ContainsFunc(binding.Members, isGroup):
			m.mayHaveIndirectly = true
		}
	}
	return false
}

// isGroup reports whether a member stands for several accounts, which cannot be listed.
func isGroup(member string) bool {
	return strings.HasPrefix(member, "group:") || strings.HasPrefix(member, "principalSet:") || member == "allAuthenticatedUsers"
}
