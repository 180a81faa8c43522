package facts

import (
	"net/url"
	"slices"
	"strings"
	"time"
)

// Binding grants a role.
type Binding struct {
	Role    string
	Members []string
	// Conditional is true if the grant holds only for some resources or times.
	Conditional bool
}

// Conditions are shown only in version 3 of a policy. In version 1, the name
// of a conditional role ends in conditionSuffix and a hash.
const (
	version3Body    = `{"options":{"requestedPolicyVersion":3}}`
	conditionSuffix = "_withcond_"
)

type iamPolicy struct {
	Bindings []struct {
		Role      string
		Members   []string
		Condition *struct{}
	}
}

// bindings is the extract for a policy that may grant nothing.
func (p iamPolicy) bindings() (all []Binding, usable bool) {
	for _, b := range p.Bindings {
		role, _, renamed := strings.Cut(b.Role, conditionSuffix)
		all = append(all, Binding{Role: role, Members: b.Members, Conditional: renamed || b.Condition != nil})
	}
	return all, true
}

// policyRequest returns a read of the IAM policy of a project, folder or organisation.
func policyRequest(permission, resource string) request {
	return request{service: resourceManager, permission: permission, path: resource + ":getIamPolicy", body: version3Body}
}

// ProjectGrants reads the roles granted on a project itself.
func (c Cloud) ProjectGrants(project string) Fact[[]Binding] {
	r := policyRequest("resourcemanager.projects.getIamPolicy", pathOf("v1/projects", project))
	return get(c, r, func(policy iamPolicy) ([]Binding, bool) {
		// A project always grants something, and a binding always has both parts.
		bindings, _ := policy.bindings()
		partial := func(b Binding) bool { return b.Role == "" || b.Members == nil }
		return bindings, len(bindings) > 0 && !slices.ContainsFunc(bindings, partial)
	})
}

// AncestorGrants reads the roles granted on one of a project's Ancestors.
func (c Cloud) AncestorGrants(ancestor string) Fact[[]Binding] {
	kind, id, _ := strings.Cut(ancestor, "/")
	r := policyRequest("resourcemanager.folders.getIamPolicy", pathOf("v2/folders", id))
	if kind == "organizations" {
		r = policyRequest("resourcemanager.organizations.getIamPolicy", pathOf("v1/organizations", id))
	}
	return get(c, r, iamPolicy.bindings)
}

// SubnetGrants reads the roles granted on a subnetwork.
func (c Cloud) SubnetGrants(project, region, name string) Fact[[]Binding] {
	r := computeRequest("compute.subnetworks.getIamPolicy", project, "regions", region, "subnetworks", name, "getIamPolicy")
	return get(c, r.withQuery(url.Values{"optionsRequestedPolicyVersion": {"3"}}), iamPolicy.bindings)
}

// KeyGrants reads the roles granted on a KMS key or key ring, by its full name.
func (c Cloud) KeyGrants(name string) Fact[[]Binding] {
	r := request{service: "cloudkms", permission: "cloudkms.keyRings.getIamPolicy", path: kmsPath(name) + ":getIamPolicy"}
	if strings.Contains(name, "/cryptoKeys/") {
		r.permission = "cloudkms.cryptoKeys.getIamPolicy"
	}
	return get(c, r.withQuery(url.Values{"options.requestedPolicyVersion": {"3"}}), iamPolicy.bindings)
}

func (c Cloud) testPermissions(service, resource string, permissions []string) Fact[[]string] {
	r := request{service: service, path: resource + ":testIamPermissions", body: jsonBody("permissions", permissions)}
	return get(c, r, func(reply struct{ Permissions []string }) ([]string, bool) { return reply.Permissions, true })
}

// HeldOnProject returns those of permissions that the caller has on a project.
func (c Cloud) HeldOnProject(project string, permissions []string) Fact[[]string] {
	return c.testPermissions(resourceManager, pathOf("v1/projects", project), permissions)
}

// HeldOnAccount returns those of permissions that the caller has on a service account.
func (c Cloud) HeldOnAccount(project, email string, permissions []string) Fact[[]string] {
	return c.testPermissions("iam", pathOf("v1/projects", project, "serviceAccounts", email), permissions)
}

// Account is a service account.
type Account struct{ Disabled bool }

// AnyProject stands for the project of an account whose address does not name one.
const AnyProject = "-"

// Account reads a service account. In AnyProject, Google answers 403 for one that does not exist.
func (c Cloud) Account(project, email string) Fact[Account] {
	fact := c.getAccount(project, email)
	if project == AnyProject {
		return fact
	}
	return confirmAbsence(fact, c.grantedAsDeleted(project, email), c.defaultAccountFound(project))
}

func (c Cloud) getAccount(project, email string) Fact[Account] {
	r := request{service: "iam", permission: "iam.serviceAccounts.get", path: pathOf("v1/projects", project, "serviceAccounts", email)}
	r.meansAbsent = func(message string) bool {
		if strings.Contains(message, "Unknown service account") || strings.Contains(message, "Gaia id not found") {
			return true
		}
		// "The resource" is Compute Engine's phrase, so it is not IAM that answers with it.
		return saysMissing(message, email) && !strings.HasPrefix(message, "The resource")
	}
	return get(c, r, wholeReply[Account])
}

// grantedAsDeleted confirms that an account is gone if the project's policy
// names it only with the prefix that IAM gives to deleted members.
func (c Cloud) grantedAsDeleted(project, email string) confirmation {
	return func() Fact[bool] {
		policy := c.ProjectGrants(project)
		member := "serviceAccount:" + email
		var deleted, alive bool
		for _, binding := range policy.Value {
			for _, holder := range binding.Members {
				deleted = deleted || strings.HasPrefix(holder, "deleted:"+member+"?")
				alive = alive || holder == member
			}
		}
		return confirmsIf(policy, deleted && !alive)
	}
}

// defaultAccountFound confirms that an account is gone if the project's default one can be read.
func (c Cloud) defaultAccountFound(project string) confirmation {
	return func() Fact[bool] {
		number := c.Number(project)
		if !number.Known {
			return confirmsIf(number, false)
		}
		return confirmsIf(c.getAccount(project, DefaultAccount(number.Value)), true)
	}
}

// DefaultAccount returns the address of Compute Engine's default account in the project of that number.
func DefaultAccount(number string) string { return number + "-compute@developer.gserviceaccount.com" }

// TokenLife reads how long the access token has left.
func (c Cloud) TokenLife() Fact[time.Duration] {
	type reply struct {
		ExpiresIn *Integer `json:"expires_in"`
	}
	// The token goes in the header, as with every read, and never in the URL.
	return get(c, request{service: "oauth2", path: "tokeninfo", body: "{}"}, func(info reply) (time.Duration, bool) {
		if info.ExpiresIn == nil {
			return 0, false
		}
		return time.Duration(*info.ExpiresIn) * time.Second, true
	})
}
