package sim

import (
	"crypto/rand"
	"maps"
	"slices"
	"time"

	crm "google.golang.org/api/cloudresourcemanager/v1"
)

// identityRoutes are the methods for IAM policies, service accounts and tokens.
func identityRoutes() []route {
	const (
		resources = "cloudresourcemanager/{version}/"
		project   = resources + "projects/{project}"
		accounts  = "iam/v1/projects/{project}/serviceAccounts"
	)
	return []route{
		{
			pattern: "POST " + project + ":getIamPolicy", name: "projects.getIamPolicy",
			permission: "resourcemanager.projects.getIamPolicy", reads: true, handle: (*Cloud).getProjectPolicy,
		},
		{
			pattern: "POST " + project + ":setIamPolicy", name: "projects.setIamPolicy",
			permission: "resourcemanager.projects.setIamPolicy", handle: (*Cloud).setProjectPolicy,
		},
		{
			pattern: "POST " + project + ":testIamPermissions", name: "projects.testIamPermissions",
			reads: true, handle: (*Cloud).testPermissions,
		},
		{
			pattern: "POST " + resources + "folders/{ancestor}:getIamPolicy", name: "folders.getIamPolicy",
			reads: true, handle: (*Cloud).getAncestorPolicy,
		},
		{
			pattern: "POST " + resources + "organizations/{ancestor}:getIamPolicy", name: "organizations.getIamPolicy",
			reads: true, handle: (*Cloud).getAncestorPolicy,
		},
		{pattern: "GET " + accounts, name: "serviceAccounts.list", permission: "iam.serviceAccounts.list", handle: (*Cloud).listAccounts},
		{
			pattern: "POST " + accounts, name: "serviceAccounts.create",
			permission: "iam.serviceAccounts.create", handle: (*Cloud).createAccount,
		},
		{
			pattern: "GET " + accounts + "/{email}", name: "serviceAccounts.get",
			permission: "iam.serviceAccounts.get", handle: (*Cloud).getAccount,
		},
		{
			pattern: "DELETE " + accounts + "/{email}", name: "serviceAccounts.delete",
			permission: "iam.serviceAccounts.delete", handle: (*Cloud).deleteAccount,
		},
		{
			pattern: "POST " + accounts + "/{email}:testIamPermissions", name: "serviceAccounts.testIamPermissions",
			reads: true, handle: (*Cloud).testPermissions,
		},
		{
			pattern: "POST iamcredentials/v1/projects/-/serviceAccounts/{email}:generateAccessToken",
			name:    "serviceAccounts.generateAccessToken",
			reads:   true, handle: (*Cloud).impersonate,
		},
		{pattern: "POST oauth2/token", name: "oauth2.token", reads: true, handle: (*Cloud).issueToken},
		{
			pattern: "GET openidconnect/v1/userinfo", name: "userinfo.get",
			handle: func(*Cloud, *call) (any, error) { return document{"email": caller}, nil },
		},
	}
}

func (b Bindings) policy() *crm.Policy {
	policy := &crm.Policy{Version: 1, Etag: digest(12, b)}
	for _, role := range slices.Sorted(maps.Keys(b)) {
		policy.Bindings = append(policy.Bindings, &crm.Binding{Role: role, Members: b[role]})
	}
	return policy
}

func (c *Cloud) getProjectPolicy(call *call) (any, error) { return call.project.Bindings.policy(), nil }

func (c *Cloud) setProjectPolicy(call *call) (any, error) {
	request, err := bodyOf[crm.SetIamPolicyRequest](call)
	if err != nil {
		return nil, err
	}
	policy, was, next := orZero(request.Policy), call.project.Bindings, Bindings{}
	if policy.Etag != "" && policy.Etag != was.policy().Etag {
		return nil, aborted("There were concurrent policy changes. Please retry the whole read-modify-write with exponential backoff.")
	}
	for _, binding := range policy.Bindings {
		if orZero(binding).Condition != nil {
			return nil, unimplemented("The simulator does not keep IAM conditions.")
		}
		for _, member := range orZero(binding).Members {
			next.Grant(binding.Role, member)
		}
	}
	// Only the difference is kept, so that what a scenario did to the policy still ends with the scenario.
	c.world.editProject(call.project, func(p *Project) {
		was.eachMissingFrom(next, p.Bindings.Revoke)
		next.eachMissingFrom(was, p.Bindings.Grant)
	})
	return call.project.Bindings.policy(), nil
}

func (b Bindings) eachMissingFrom(other Bindings, fn func(role, member string)) {
	for role, members := range b {
		for _, member := range members {
			if !slices.Contains(other[role], member) {
				fn(role, member)
			}
		}
	}
}

// getAncestorPolicy gives all that a project inherits to its nearest folder or organisation.
func (c *Cloud) getAncestorPolicy(call *call) (any, error) {
	for _, p := range c.world.allProjects() {
		if ancestry := p.ancestry(); len(ancestry) > 1 && ancestry[1].Id == call.vars["ancestor"] {
			return p.Inherited.policy(), nil
		}
	}
	return Bindings{}.policy(), nil
}

// testPermissions answers for a project, or for the service account in the path.
func (c *Cloud) testPermissions(call *call) (any, error) {
	request, err := bodyOf[crm.TestIamPermissionsRequest](call)
	if err != nil {
		return nil, err
	}
	p, account := call.project, Account{}
	if _, ok := call.vars["email"]; ok {
		p, account, err = c.account(call)
		if err != nil {
			return nil, err
		}
	}
	return &crm.TestIamPermissionsResponse{Permissions: slices.DeleteFunc(request.Permissions, func(permission string) bool {
		return slices.Contains(p.DeniedPermissions, permission) || (permission == actAs && account.NoActAs)
	})}, nil
}

// serviceAccount is IAM's form of an Account.
type serviceAccount struct {
	Name        string `json:"name"`
	ProjectID   string `json:"projectId"`
	UniqueID    string `json:"uniqueId"`
	Email       string `json:"email"`
	DisplayName string `json:"displayName,omitempty"`
	Description string `json:"description,omitempty"`
	Disabled    bool   `json:"disabled,omitempty"`
}

func (p *Project) serviceAccount(email string) serviceAccount {
	a := p.Accounts[email]
	// A unique id is 21 decimal digits.
	id := []byte(digest(21, email))
	for i := range id {
		id[i] = '0' + id[i]%10
	}
	return serviceAccount{
		Name: "projects/" + p.ID + "/serviceAccounts/" + email, ProjectID: p.ID, UniqueID: string(id), Email: email,
		DisplayName: a.DisplayName, Description: a.Description, Disabled: a.Disabled,
	}
}

// account returns the service account in the call's path, and its project.
func (c *Cloud) account(call *call) (*project, Account, error) {
	p, account, ok := c.world.findAccount(call.project, call.vars["email"])
	if !ok {
		return nil, account, notFound("Unknown service account")
	}
	return p, account, nil
}

func (c *Cloud) getAccount(call *call) (any, error) {
	p, _, err := c.account(call)
	if err != nil {
		return nil, err
	}
	return p.serviceAccount(call.vars["email"]), nil
}

func (c *Cloud) listAccounts(call *call) (any, error) {
	if call.project == nil {
		return nil, errNoProject()
	}
	var all []serviceAccount
	for _, email := range slices.Sorted(maps.Keys(call.project.Accounts)) {
		all = append(all, call.project.serviceAccount(email))
	}
	return document{"accounts": all}, nil
}

func (c *Cloud) createAccount(call *call) (any, error) {
	request, err := bodyOf[struct {
		AccountID      string
		ServiceAccount Account
	}](call)
	if err != nil {
		return nil, err
	}
	if call.project == nil {
		return nil, errNoProject()
	}
	email := request.AccountID + "@" + call.project.ID + ".iam.gserviceaccount.com"
	if _, exists := call.project.Accounts[email]; exists {
		return nil, alreadyExists("Service account %s already exists within project projects/%s.", request.AccountID, call.project.ID)
	}
	c.world.editProject(call.project, func(p *Project) { p.Accounts[email] = request.ServiceAccount })
	return call.project.serviceAccount(email), nil
}

func (c *Cloud) deleteAccount(call *call) (any, error) {
	p, _, err := c.account(call)
	if err != nil {
		return nil, err
	}
	c.world.editProject(p, func(p *Project) { delete(p.Accounts, call.vars["email"]) })
	return document{}, nil
}

const tokenLifetime = time.Hour

func (c *Cloud) issueToken(*call) (any, error) {
	return document{"access_token": "simulated-" + rand.Text(), "token_type": "Bearer", "expires_in": tokenLifetime.Seconds()}, nil
}

func (c *Cloud) impersonate(call *call) (any, error) {
	return document{"accessToken": "simulated-" + rand.Text(), "expireTime": call.now.Add(tokenLifetime).UTC().Format(time.RFC3339)}, nil
}
