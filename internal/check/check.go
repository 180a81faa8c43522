// Package check says what would fail before anything is created.
//
// A rule is a function of the planned steps and of facts. It ends in one of
// three ways: it passes, it reports a finding, or it says why it could not tell.
// An error needs a refusal that Google or the provider is known to make, and
// every fact that could make the set-up work must have been read. Anything less
// is a warning.
//
// rules.go lists the rules, which are in the files named rules_*.go. They see a
// cluster (cluster.go) or a pool (pool.go), and report through it (finding.go).
package check

import (
	"context"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/cause"
	"slipway/internal/check/facts"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// TimeLimit is how long a run waits for Google in all. A caller that reads the
// clusters for the plan first can put both under one such limit.
const TimeLimit = facts.RunLimit

// Options are the settings of a run.
type Options struct {
	// Connector reaches Google. Without one, nothing is read.
	Connector *gcp.Connector
	// Skip lists the causes not to report.
	Skip []cause.ID
	// Files are searched for ignore comments.
	Files map[string]*hcl.File
	// Applying is true if slipway itself is about to run the plan. Otherwise a
	// folder that it could build may yet be given to Terraform.
	Applying bool
	// RollCommand is the user's Terraform apply with --roll, for fixes to give. It may be "".
	RollCommand string
	// Memory, if set, keeps what was read for later runs.
	Memory *facts.Memory
}

func (o Options) connect() facts.Connect {
	if o.Connector == nil {
		return nil
	}
	return o.Connector.Client
}

// Run checks the steps that were planned for a stack. It only reads, and gives
// up on a service that does not answer within seconds.
func Run(ctx context.Context, stack *spec.Stack, planned *plan.Plan, options Options) Report {
	r := &run{stack: stack, plan: planned, options: options, rules: allRules(), connect: options.connect()}
	return r.execute(ctx)
}

// run is what stays the same while facts come in.
type run struct {
	stack   *spec.Stack
	plan    *plan.Plan
	options Options
	rules   rules
	connect facts.Connect
	// controller is set if the one cluster is a Config Controller's.
	controller *ControllerSpec
	// afterFailure is true if the one cluster has been tried already, and is checked as if it were new.
	afterFailure bool
	declared     *declarations
}

// runForNew returns a run for the creation of one cluster that no file declares.
func runForNew(c *spec.Cluster, chosen rules) *run {
	// Like Terraform, whatever builds it sends its pools as they are in the create call.
	stack := &spec.Stack{Clusters: []*spec.Cluster{c}, Terraform: true}
	return &run{stack: stack, plan: plan.Preview(stack, plan.World{}), rules: chosen}
}

// execute evaluates the rules again and again, until they need no further fact.
func (r *run) execute(ctx context.Context) Report {
	r.declared = indexDeclarations(r.stack)
	var last *pass
	r.options.Memory.Settle(ctx, r.connect, func(set *facts.Set) {
		last = newPass(r, set)
		last.evaluate()
	})
	return last.report()
}
