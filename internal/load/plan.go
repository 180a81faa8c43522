package load

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/fields"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
)

// Keep reports whether a plan's instances of a type can bear on a cluster. It
// is the filter to give to planjson.Read.
func Keep(resourceType string) bool {
	family, google := strings.CutPrefix(resourceType, "google_")
	family, _, _ = strings.Cut(family, "_")
	switch family {
	case "container", "compute", "project", "service", "folder", "organization", "org", "kms", "billing":
		return google
	}
	return false
}

// FromPlan returns the stack that a Terraform plan would leave. If options.Dir
// is the plan's folder, its values get their files and lines. It reads nothing
// from Google, and its result is never nil and has no outputs.
func FromPlan(plan *planfile.Plan, options Options) (*Loaded, hcl.Diagnostics) {
	options.Mode, options.Connector = fields.Lenient, nil
	l := newLoader(context.Background(), options)
	l.terraform = true
	e := l.newEvaluation()
	loaded := &Loaded{Stack: e.stack}
	if options.Dir != "" {
		// The plan is the authority: a folder that cannot be read costs only the lines.
		root, _ := eval.Load(options.Dir, eval.Options{Vars: options.Vars, Values: plan.Variables, Environ: options.Environ, Lenient: true})
		loaded.Files, loaded.Blocks, loaded.Backend = root.Files, root.Blocks, root.Backend
		root.Locate(plan.Instances)
	}
	if plan.Errored {
		e.stack.Unread = append(e.stack.Unread, "the plan: Terraform stopped with an error before it was complete")
	}
	e.deleted, e.stack.Projects = map[spec.ID]bool{}, map[string]*spec.Access{}
	for _, instance := range plan.Instances {
		switch planned := instance.Planned; {
		case instance.Data || planned == nil || planned.Action == model.Forget:
		case planned.Action == model.Delete:
			e.stack.Deleted = append(e.stack.Deleted, instance)
			if id, ok := spec.ParseID(written(instance.Body.Get("id")).value); ok && spec.IsGKE(instance.Type) {
				e.deleted[id], e.stack.Projects[id.Project] = true, l.providers.of(instance.Provider).access
			}
		case spec.IsGKE(instance.Type):
			e.resolve(instance)
		default:
			e.stack.Others = append(e.stack.Others, instance)
		}
	}
	e.finish()
	return loaded, diag.Tidy(e.diags)
}

// AccessOf returns how an instance's provider reaches Google, for an instance
// that is in no stack's clusters, such as one that a plan deletes.
func AccessOf(instance *model.Instance, environ []string) *spec.Access {
	return newProviders(Options{Environ: environ}).of(instance.Provider).access
}
