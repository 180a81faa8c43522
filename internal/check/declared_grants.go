package check

import (
	"cmp"
	"slices"
	"strings"

	"slipway/internal/tf/model"
)

// This file indexes the roles that a folder or plan grants and takes away.

// grantTypes are the resources that grant roles where the rules look for them.
var grantTypes = func() (types []string) {
	resources := []string{"project", "folder", "organization", "compute_subnetwork", "service_account", "kms_crypto_key", "kms_key_ring"}
	for _, on := range resources {
		types = append(types, "google_"+on+"_iam_member", "google_"+on+"_iam_binding", "google_"+on+"_iam_policy")
	}
	return types
}()

// A grantIndex maps each role that the run grants to its members, in lower case.
type grantIndex map[string]map[string]bool

// unknownName stands for a role or a member that may be any.
const unknownName = ""

func membersOf(grant *model.Instance) *model.Value {
	return cmp.Or(grant.Body.Get("member"), grant.Body.Get("members"))
}

func isCustomRole(role string) bool { return !strings.HasPrefix(role, "roles/") }

// roleOf returns the role that a resource grants. A custom one may hold any permission.
func roleOf(grant *model.Instance) string {
	if role := grant.Body.Get("role").TextOrEmpty(); !isCustomRole(role) {
		return role
	}
	return unknownName
}

// granteesOf returns the members to whom a resource grants its role.
func granteesOf(grant *model.Instance) (members []string) {
	if strings.HasSuffix(grant.Type, "_policy") {
		return []string{unknownName}
	}
	for _, member := range membersOf(grant).List() {
		members = append(members, strings.ToLower(member.TextOrEmpty()))
	}
	return members
}

// mayGrant reports whether the run may give a member one of the roles, or with none named any role.
func (d *declarations) mayGrant(member string, roles ...string) bool {
	if d.grants == nil {
		d.grants = indexGrants(d.pending(grantTypes...))
	}
	for role, members := range d.grants {
		wanted := len(roles) == 0 || role == unknownName || slices.Contains(roles, role)
		if wanted && (members[unknownName] || members[strings.ToLower(member)]) {
			return true
		}
	}
	return false
}

func indexGrants(grants []*model.Instance) grantIndex {
	index := grantIndex{}
	for _, grant := range grants {
		role := roleOf(grant)
		if index[role] == nil {
			index[role] = map[string]bool{}
		}
		for _, member := range granteesOf(grant) {
			index[role][member] = true
		}
	}
	return index
}

// grantsToCaller returns the resources that may give the caller one of the roles.
// Who the caller is cannot be read, but it is no account that the same run creates.
func (d *declarations) grantsToCaller(roles ...string) []*model.Instance {
	return slices.DeleteFunc(d.pending(grantTypes...), func(grant *model.Instance) bool {
		if role := roleOf(grant); role != unknownName && !slices.Contains(roles, role) {
			return true
		}
		return d.referred(grant.Body.Get("member"), "google_service_account") != nil
	})
}

// revoker returns the resource whose deletion takes a role in a project from a member, or nil.
func (d *declarations) revoker(project, member, role string) *model.Instance {
	for _, grant := range d.deletedByPlan(grantTypes...) {
		sameRole := grant.Body.Get("role").TextOrEmpty() == role && grant.Body.Get("project").TextOrEmpty() == project
		if sameRole && mayHold(membersOf(grant), member) {
			return grant
		}
	}
	return nil
}
