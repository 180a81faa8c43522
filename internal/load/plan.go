package load

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/fields"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
)

// Keep reports whether a plan's instances of a type can bear on a cluster. It
// is the filter to give to planfile.Read.
func Keep(resourceType string) bool {
	switch resourceType {
	case "null_resource", "terraform_data":
		return true // Their scripts may create what a cluster needs.
	case "google_tags_tag_binding":
		return true // A tag can change which organisation policies hold.
	case "google_cloud_quotas_quota_preference":
		return true // It may raise a quota.
	case "google_network_connectivity_spoke", "google_network_connectivity_policy_based_route":
		return true // They may give the nodes a route.
	}
	family, isGoogle := strings.CutPrefix(resourceType, "google_")
	family, _, _ = strings.Cut(family, "_")
	switch family {
	case "container", "compute", "project", "service", "folder", "organization", "org", "kms", "billing":
		return isGoogle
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
	loaded := &Loaded{Stack: e.stack, Secrets: secretsIn(plan)}
	maps.Copy(e.stack.Dependencies, plan.Dependencies)
	if options.Dir != "" {
		loaded.addFolder(plan, options)
	}
	if plan.Errored {
		e.stack.Unread = append(e.stack.Unread, "the plan: Terraform stopped with an error before it was complete")
	}
	e.deleted, e.stack.Projects = map[spec.ID]bool{}, map[string]*spec.Access{}
	for _, instance := range plan.Instances {
		switch {
		case instance.Planned.Action == model.Forget:
		case instance.Planned.Action == model.Delete:
			e.addDeleted(instance)
		case spec.IsGKE(instance.Type):
			e.resolve(instance)
		default:
			e.stack.Others = append(e.stack.Others, instance)
		}
	}
	e.finish()
	return loaded, diag.Tidy(e.diags)
}

// secretsIn returns the strings in a plan's sensitive variables, and the sensitive
// strings of its clusters and pools, which may be made of those or come from elsewhere.
func secretsIn(plan *planfile.Plan) []string {
	values := plan.SensitiveVariables()
	for _, instance := range plan.Instances {
		if spec.IsGKE(instance.Type) {
			values = append(values, sensitiveArguments(instance.Body)...)
			values = append(values, sensitiveArguments(instance.Planned.Before)...)
		}
	}
	var secrets []string
	for _, value := range values {
		for _, part := range cty.DeepValues(value) {
			if funcs.PlainText(part) {
				secrets = append(secrets, part.AsString())
			}
		}
	}
	slices.Sort(secrets)
	return slices.Compact(secrets)
}

// sensitiveArguments returns the strings that are marked sensitive in a block, which may
// be nil. It leaves out maps and lists, whose mark does not say which element it is for.
func sensitiveArguments(block *model.Value) []cty.Value {
	if block == nil {
		return nil
	}
	if _, isText := block.Text(); isText && block.Sensitive {
		return []cty.Value{block.Cty}
	}
	var values []cty.Value
	for _, part := range slices.AppendSeq(slices.Clone(block.Items), maps.Values(block.Args)) {
		values = append(values, sensitiveArguments(part)...)
	}
	return values
}

// addFolder adds to a plan what only its folder knows. The plan is the
// authority, so a folder that cannot be read costs only that detail.
func (s *Loaded) addFolder(plan *planfile.Plan, options Options) {
	root, _ := eval.Load(options.Dir, eval.Options{Vars: options.Vars, Values: plan.Variables, Environ: options.Environ, Lenient: true})
	s.Files, s.Blocks, s.Backend = root.Files, root.Blocks, root.Backend
	for address, instance := range root.Locate(plan.Instances) {
		// An instance that was kept has its own DependsOn. The rest may still link two that were.
		if instance.Data || !Keep(instance.Type) {
			s.Dependencies[address] = instance.DependsOn
		}
	}
}

// addDeleted records an instance that the plan deletes. For a cluster or pool it
// also records its ID and its project, which may have nothing else declared.
func (e *evaluation) addDeleted(instance *model.Instance) {
	e.stack.Deleted = append(e.stack.Deleted, instance)
	if !spec.IsGKE(instance.Type) || !e.countAgainstLimits(instance) {
		return
	}
	if id, ok := spec.ParseID(instance.Body.Get("id").TextOrEmpty()); ok {
		e.deleted[id] = true
		e.stack.Projects[id.Project] = e.providers.of(instance.Provider).access
	}
}

// AccessOf returns how an instance's provider reaches Google, for an instance
// that is in no stack's clusters, such as one that a plan deletes.
func AccessOf(instance *model.Instance, environ []string) *spec.Access {
	return newProviders(Options{Environ: environ}).of(instance.Provider).access
}
