// Package eval reads and evaluates a Terraform root module as Terraform
// would, but without providers or their schemas.
//
// Load parses a folder, its modules and its variables. Root.Eval then expands
// and evaluates every block, asking a Resolver for whatever only a provider
// could know.
package eval

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// Var is one --var or --var-file flag.
type Var struct {
	// Assignment is a --var flag's NAME=VALUE.
	Assignment string
	// File is a --var-file flag's path, relative to the working directory.
	File string
}

// Options say how to read a folder.
type Options struct {
	// Vars are in command-line order: a later one wins.
	Vars []Var
	// Values, if not nil, are those that a plan records for the variables. They
	// take the place of every other source.
	Values map[string]cty.Value
	// Environ supplies TF_VAR_*, TF_WORKSPACE and TF_DATA_DIR.
	Environ []string
	// Lenient reads as much as can be read of anybody's folder. Unset
	// variables, modules that are not installed and expressions that fail are
	// unknown values, with the reason in model.Value.Why.
	Lenient bool
	// KeepCRLF leaves CRLF line endings in heredocs, as Terraform does. Otherwise
	// they are read as LF, so that a value is the same wherever the file was saved.
	KeepCRLF bool
	// Needed reports whether the caller cannot do without the resources of a
	// type. When Lenient, a syntax error is an error only inside such a block,
	// and elsewhere a warning. Nil means that none is needed.
	Needed func(resourceType string) bool
}

// Root is a parsed root module, with the modules that it calls.
type Root struct {
	Dir string
	// Files holds the source of each configuration file by the name that
	// ranges use, which is Dir joined with its path. The values and defaults
	// of sensitive variables are blotted out, or else the file is absent.
	// Only Bytes is set.
	Files map[string]*hcl.File
	// Backend is the root's backend or cloud block, if it has one.
	Backend *Backend
	Modules []Module
	// Blocks lists every resource and data block, whatever its count.
	Blocks []Block
	// Unread lists the modules and blocks whose content is not known.
	Unread []Unread
	// Extras lists what the files ask for besides instances and outputs.
	Extras []Extra
	// Workspace is the value of terraform.workspace.
	Workspace string
	// HasCRLFHeredoc is true if Options.KeepCRLF may make a difference.
	HasCRLFHeredoc bool

	// heapBefore is the size of the heap when Load began.
	heapBefore int64
	// providerVersions holds model.Provider.Version by the provider's type.
	providerVersions map[string]string
	options          Options
	tree             *tree
	inputs           map[string]cty.Value
}

// Module is the root module or one that was called and could be read.
type Module struct {
	// Address has no instance keys, and is "" for the root: module.gke.module.pools.
	Address string
	Dir     string
}

// Backend is a backend block, or a cloud block, whose Type is "cloud".
type Backend struct {
	Type  string
	Range hcl.Range
	// Path is a local backend's path argument.
	Path string
}

// Block is a resource or data block.
type Block struct {
	// Address has no instance keys: module.gke.google_container_cluster.main.
	Address string
	Type    string
	Data    bool
	Range   hcl.Range
}

// Unread is a module that is not installed or a block that does not parse.
type Unread struct {
	// Address is like "module.gke" or "helm_release.app", or "" if not known.
	Address string
	// Source is a module's source argument.
	Source string
	Reason string
	Range  hcl.Range
}

// Extra is a part of the language that Eval does not act on. A caller that
// builds resources itself must honour it or refuse it.
type Extra struct {
	// Kind is the keyword: "provisioner", "connection", "replace_triggered_by",
	// "action_trigger", "destroy", "import", "removed", "check", "ephemeral",
	// "action" or "encryption". In Result.Undecided it is "precondition",
	// "postcondition" or "validation".
	Kind string
	// Address is the block that holds it or that it names, or "".
	Address string
	Range   hcl.Range
}

// Resolver stands in for the providers. It is called once for each instance,
// after the calls for the instances that its arguments use. It may return nil,
// which leaves the written arguments known and all else unknown.
type Resolver func(*model.Instance) *Attributes

// Attributes is what expressions see of one instance.
type Attributes struct {
	// Names lists the attributes, for expressions that use the whole object
	// and for suggestions. If it is not nil, to use a name that is neither
	// listed nor written is an error.
	Names []string
	// Get is called at most once for a name, and only if an expression may use
	// it. It returns cty.NilVal to leave the answer to the written argument,
	// or failing that to an unknown. The value may hold model.Sensitive
	// marks; why explains one that is not wholly known. Nested blocks are
	// lists of objects.
	Get func(name string) (value cty.Value, why string, diags hcl.Diagnostics)
}

// Result is an evaluated root module.
type Result struct {
	// Instances are in dependency order.
	Instances []*model.Instance
	// Outputs are sorted by name.
	Outputs []model.Output
	// Providers are the root module's provider blocks, used or not, but for
	// those with for_each. They are the ones that the instances point to.
	Providers []*model.Provider
	// Secrets are the sorted strings in the sensitive variables of any module.
	Secrets []string
	// Undecided lists the conditions whose outcome is unknown. One that is
	// known to fail is an error.
	Undecided []Extra
}
