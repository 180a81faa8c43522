package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/cloudbilling/v1"
	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/iam/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// lookup returns an attribute, which is null if the data source leaves it unset.
func (a attributes) lookup(name string) (cty.Value, error) {
	if value, ok := a[name]; ok {
		return value, nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}

// expected returns a string that a complete reply would have held. Taking an
// absent one as empty would build something other than what was asked for.
func expected(name, value string) (cty.Value, error) {
	if value == "" {
		return cty.NilVal, fmt.Errorf("the reply has no %s", name)
	}
	return cty.StringVal(value), nil
}

// clientConfig returns one attribute of the data source google_client_config.
func (q *query) clientConfig(name string) (cty.Value, error) {
	p := q.provider
	switch name {
	case "default_labels":
		return model.StringMap(p.defaultLabels), nil
	case "access_token":
		return q.accessToken()
	case "id":
		project, err1 := q.argument("project", p.project)
		region, err2 := q.argument("region", p.region)
		zone, err3 := q.argument("zone", p.zone)
		return known(fmt.Sprintf("projects/%s/regions/%s/zones/%s", project, region, zone), cmp.Or(err1, err2, err3))
	}
	s := map[string]setting{"project": p.project, "region": p.region, "zone": p.zone}[name]
	if name == "project" && !s.given() && !q.strict() {
		s.why = "no project is set" // A check makes it unknown and not empty, since the real run may have one.
	}
	return known(q.argument(name, s))
}

// known returns a string, which is unknown if it comes with an error.
func known(value string, err error) (cty.Value, error) {
	if err != nil {
		return cty.UnknownVal(cty.String), err
	}
	return cty.StringVal(value), nil
}

func (q *query) accessToken() (cty.Value, error) {
	token, err := "", error(unknownError("a check fetches no token"))
	if q.strict() {
		token, err = q.reads.tokens.once(q, "", func(ctx context.Context, c *gcp.Client) (string, error) {
			token, _, err := c.Token(ctx)
			return token, err
		})
	}
	value, err := known(token, err)
	return value.Mark(model.Sensitive), err
}

// zones returns one attribute of the data source google_compute_zones.
func (q *query) zones(name string) (cty.Value, error) {
	project, noProject := q.required("project", q.provider.project)
	region, noRegion := q.required("region", q.provider.region.or(setting{value: spec.Region(q.provider.zone.value)}))
	status, noStatus := q.argument("status", setting{})
	switch name {
	case "project":
		return known(project, noProject)
	case "region":
		return known(region, noRegion)
	case "status":
		return cty.NilVal, nil
	case "id":
		return known("projects/"+project+"/regions/"+region, cmp.Or(noProject, noRegion))
	}
	if err := cmp.Or(noProject, noRegion, noStatus); err != nil {
		return cty.NilVal, err
	}
	status = strings.ToUpper(status)
	if status != "" && status != "UP" && status != "DOWN" {
		return cty.NilVal, errors.New("status must be UP or DOWN")
	}
	zones, err := q.reads.zones.once(q, project, func(ctx context.Context, c *gcp.Client) ([]*compute.Zone, error) {
		return gcp.Pages(ctx, c, gcp.ComputeRequest(http.MethodGet, project, "zones"), func(page *compute.ZoneList) ([]*compute.Zone, string) {
			return gcp.Present(page.Items), page.NextPageToken
		})
	})
	if err != nil {
		return cty.NilVal, err
	}
	var names []string
	for _, zone := range zones {
		name := cmp.Or(zone.Name, path.Base(zone.SelfLink))
		inRegion := path.Base(cmp.Or(zone.Region, spec.Region(name))) == region
		hasStatus := status == "" || cmp.Or(zone.Status, "UP") == status
		if inRegion && hasStatus {
			names = append(names, name)
		}
	}
	if len(names) == 0 && status != "DOWN" {
		return cty.NilVal, fmt.Errorf("project %s has no zone in region %q", project, region)
	}
	slices.Sort(names)
	return model.StringList(names), nil
}

// project returns one attribute of the data source google_project.
func (q *query) project(name string) (cty.Value, error) {
	id, err := q.required("project_id", q.provider.project)
	id = strings.TrimPrefix(id, "projects/")
	switch {
	case err != nil || name == "project_id":
		return known(id, err)
	case name == "id":
		return cty.StringVal("projects/" + id), nil
	case name == "billing_account":
		return known(q.billingAccount(id))
	}
	project, err := q.reads.projects.once(q, id, func(ctx context.Context, c *gcp.Client) (*cloudresourcemanager.Project, error) {
		service, err := cloudresourcemanager.NewService(ctx, c.Option())
		if err != nil {
			return nil, err
		}
		return service.Projects.Get(id).Context(ctx).Do()
	})
	switch {
	case err != nil:
		return cty.NilVal, err
	case cmp.Or(project.LifecycleState, "ACTIVE") != "ACTIVE":
		return cty.NilVal, fmt.Errorf("project %s is %s", id, project.LifecycleState)
	case name == "number" && project.ProjectNumber == 0:
		return expected("project number", "")
	}
	parent := map[string]string{}
	if project.Parent != nil {
		parent[project.Parent.Type] = project.Parent.Id
	}
	labels := model.StringMap(project.Labels)
	return attributes{
		"name": cty.StringVal(project.Name), "number": cty.StringVal(strconv.FormatInt(project.ProjectNumber, 10)),
		"org_id": cty.StringVal(parent["organization"]), "folder_id": cty.StringVal(parent["folder"]),
		"labels": labels, "effective_labels": labels, "terraform_labels": labels,
	}.lookup(name)
}

func (q *query) billingAccount(project string) (string, error) {
	return q.reads.billing.once(q, project, func(ctx context.Context, c *gcp.Client) (string, error) {
		service, err := cloudbilling.NewService(ctx, c.Option())
		if err != nil {
			return "", err
		}
		info, err := service.Projects.GetBillingInfo("projects/" + project).Context(ctx).Do()
		if err != nil {
			return "", err
		}
		return strings.TrimPrefix(info.BillingAccountName, "billingAccounts/"), nil
	})
}

// serviceAccount returns one attribute of the data source google_service_account.
func (q *query) serviceAccount(name string) (cty.Value, error) {
	id, err := q.required("account_id", setting{})
	if err == nil && !strings.Contains(id, "@") && !strings.HasPrefix(id, "projects/") {
		var project string
		project, err = q.required("project", q.provider.project)
		id += "@" + project + ".iam.gserviceaccount.com"
	}
	if err != nil {
		return cty.NilVal, err
	}
	account := &iam.ServiceAccount{}
	// A check reads only if it must: it has a better report of an account that does not exist.
	followsFromID := strings.Contains(id, "@") && (name == "email" || name == "member")
	if q.strict() || !followsFromID {
		account, err = q.reads.accounts.once(q, id, func(ctx context.Context, c *gcp.Client) (*iam.ServiceAccount, error) {
			service, err := iam.NewService(ctx, c.Option())
			if err != nil {
				return nil, err
			}
			return service.Projects.ServiceAccounts.Get("projects/-/serviceAccounts/" + path.Base(id)).Context(ctx).Do()
		})
		if err != nil {
			return cty.NilVal, err
		}
	}
	email := cmp.Or(account.Email, path.Base(id))
	short, _, _ := strings.Cut(email, "@")
	switch name {
	case "id", "name":
		return expected("name", account.Name)
	case "unique_id":
		return expected("unique id", account.UniqueId)
	case "project":
		return expected("project", account.ProjectId)
	}
	return attributes{
		"email": cty.StringVal(email), "member": cty.StringVal("serviceAccount:" + email), "account_id": cty.StringVal(short),
		"display_name": cty.StringVal(account.DisplayName), "disabled": cty.BoolVal(account.Disabled),
	}.lookup(name)
}
