// Package model is an evaluated Terraform resource, whether it came from
// files or from a plan. It knows no provider's schema.
package model

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Instance is one instance of a resource or data block.
type Instance struct {
	// Address is Terraform's: module.gke["eu"].google_container_cluster.main[0].
	Address string
	Type    string
	Data    bool
	// Range is the block's header.
	Range hcl.Range
	// Body holds the arguments and nested blocks, without meta-arguments.
	Body *Value
	// Provider is never nil; instances of one configuration share it.
	Provider  *Provider
	Lifecycle Lifecycle
	// DependsOn lists the addresses of the instances that this one refers to or
	// names in depends_on, directly or through locals, variables, outputs and
	// module calls. What those depend on in turn is in their own lists. A plan
	// may name a whole block or module here instead. The slice may be shared.
	DependsOn []string
	// MovedFrom lists earlier addresses, from moved blocks.
	MovedFrom []string
	// Uncertain says why it is unknown how many instances the block has, none
	// included. Such a block yields one Instance.
	Uncertain string
	// Planned is set for an instance read from a Terraform plan.
	Planned *Planned
}

// Addresses returns the instance's address, then those that it may have had:
// before a moved block, and before count was added or removed, which Terraform
// also takes for a move.
func (i *Instance) Addresses() []string {
	return slices.Concat([]string{i.Address}, i.MovedFrom, []string{ToggleCount(i.Address)})
}

// Provider is one provider configuration.
type Provider struct {
	// Name is the provider's type, such as "google" or "google-beta".
	Name  string
	Alias string
	// Version is the version in the lock file. Without one it is the constraints
	// in the files, such as ">= 5.0, ~> 6.1", or "".
	Version string
	// Body is nil when the configuration is implied.
	Body *Value
	// Failed holds the errors of each argument that could not be evaluated and
	// is therefore unknown in Body. They matter only to whoever needs that
	// argument: a simulated run needs no key file.
	Failed map[string]hcl.Diagnostics
}

// Lifecycle is a resource's lifecycle block.
type Lifecycle struct {
	PreventDestroy      bool
	CreateBeforeDestroy bool
	IgnoreAll           bool
	// IgnoreChanges holds each entry as written, split into steps:
	// node_config[0].labels["a"] is {"node_config", "0", "labels", "a"}.
	IgnoreChanges [][]string
}

// Action is what a Terraform plan does to an instance.
type Action string

// The actions of a plan.
const (
	NoOp    Action = "no-op"
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	// Forget drops the instance from the state and leaves the object alone.
	Forget Action = "forget"
)

// Planned is an instance's entry in a Terraform plan. For Delete and Forget,
// the instance's Body is the same as Before.
type Planned struct {
	Action Action
	// Before is the state that the plan starts from, nil for Create.
	Before *Value
	// Reason is Terraform's action_reason, such as "replace_because_tainted".
	Reason string
	// ForcedBy lists the dotted argument paths that force a replacement.
	ForcedBy []string
	// Importing is true when the plan imports the instance.
	Importing bool
	// Deposed is the key of a left-over object that the plan deletes. The
	// current object at the same address, if any, is another Instance.
	Deposed string
}

// LeavesState reports whether the instance is gone from the state once the plan
// is applied. It is false for nil.
func (p *Planned) LeavesState() bool { return p != nil && p.Action.LeavesState() }

// LeavesState reports whether the action is Delete or Forget.
func (a Action) LeavesState() bool { return a == Delete || a == Forget }

// Mark is the type of the marks put on cty values.
type Mark string

// Sensitive marks a value that must not be shown.
const Sensitive Mark = "sensitive"

// Output is an output of the root module.
type Output struct {
	Name  string
	Range hcl.Range
	// Value may hold Sensitive marks at any depth.
	Value cty.Value
	// Why says why Value is not wholly known.
	Why string
}
