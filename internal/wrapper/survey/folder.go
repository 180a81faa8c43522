package survey

import (
	"context"
	"slices"
	"strings"

	"slipway/internal/fields"
	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/planfile"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/tool"
)

// FirstBuild surveys an apply from the files alone, where they say all that a
// plan would: the state is empty, GKE has none of the clusters, and nothing
// about them waits for a data source. Otherwise it returns nil.
func (v *Surveyor) FirstBuild(ctx context.Context, line *cmdline.Line, vars []eval.Var) *Survey {
	options := v.loadOptions()
	options.Vars, options.Mode = vars, fields.Lenient
	loaded, diags := load.Load(ctx, options)
	if diags.HasErrors() || !isWhollyRead(loaded) {
		return nil
	}
	v.Hide(loaded.Secrets)
	loaded.Terraform = true
	var subjects Subjects
	for _, instance := range declaredInstances(loaded) {
		s := newSubject(instance.Address, spec.ID{})
		s.Action = model.Create
		subjects = append(subjects, s)
	}
	attachDeclarations(loaded, subjects)
	if len(subjects) == 0 || v.anyExists(ctx, subjects) || subjects.Any(func(s *Subject) bool { return s.Health != repair.Absent }) {
		return nil
	}
	current, err := v.Tool.State()
	if err != nil || len(current.Instances) > 0 {
		return nil
	}
	// Terraform has made no plan yet, so an empty one stands in for it.
	plan := &tool.Plan{Plan: new(planfile.Plan), Origin: tool.Foreseen, Partial: true}
	return &Survey{Line: line, Plan: plan, Moment: repair.BeforeApply, Loaded: loaded, Subjects: subjects}
}

func declaredInstances(loaded *load.Loaded) []*model.Instance {
	var instances []*model.Instance
	for _, cluster := range loaded.Clusters {
		if !cluster.DeclaredElsewhere {
			instances = append(instances, cluster.Instance)
		}
		for _, pool := range cluster.Pools {
			if pool.Kind == spec.Separate {
				instances = append(instances, pool.Instance)
			}
		}
	}
	return instances
}

// isWhollyRead reports whether the files settle everything about the clusters.
// They do not if they use a random_* resource, whose value Terraform chooses.
func isWhollyRead(loaded *load.Loaded) bool {
	hasClusterElsewhere := slices.ContainsFunc(loaded.Clusters, func(c *spec.Cluster) bool { return c.DeclaredElsewhere })
	if len(loaded.Unread) > 0 || len(loaded.Randoms) > 0 || hasClusterElsewhere {
		return false
	}
	return !slices.ContainsFunc(declaredInstances(loaded), func(instance *model.Instance) bool {
		return instance.Uncertain != "" || slices.ContainsFunc(instance.DependsOn, isDataSource) || hasUnexplainedUnknown(instance.Body)
	})
}

func isDataSource(address string) bool {
	steps := model.SplitAddress(address)
	return len(steps) > 0 && strings.HasPrefix(steps[len(steps)-1].Name, "data.")
}

// hasUnexplainedUnknown reports whether a value is unknown for another reason than
// that it comes from a resource yet to be created. A plan might know it.
func hasUnexplainedUnknown(value *model.Value) bool {
	if value == nil {
		return false
	}
	if value.Why != "" && len(value.Refs) == 0 {
		return true
	}
	for _, argument := range value.Args {
		if hasUnexplainedUnknown(argument) {
			return true
		}
	}
	return slices.ContainsFunc(value.Items, hasUnexplainedUnknown)
}

// AttachPlan gives the subjects of a first build their entries in a plan, which a repair needs.
func (found *Survey) AttachPlan(plan *tool.Plan) {
	byAddress, blocks := found.Subjects.ByAddress(), plan.Blocks()
	for _, change := range plan.Changes {
		if s := byAddress[change.Address]; s != nil && change.Deposed == "" {
			s.declare(change, blocks)
		}
	}
}
