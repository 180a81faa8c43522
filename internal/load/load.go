// Package load turns a folder of Terraform files, or a Terraform plan, into
// the clusters that it wants. It stands in for the providers: it applies their
// settings, reads their data sources and supplies their random values.
package load

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/fields"
	"slipway/internal/gcp"
	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/state"
)

// Options say what to load, and what for.
type Options struct {
	Dir     string
	Vars    []eval.Var
	Environ []string
	// Name is the stack as --stack gives it, or "".
	Name string
	// Mode is Strict if slipway is to do the building: whatever it cannot build
	// or does not know is then an error. Lenient reads anybody's folder.
	Mode fields.Mode
	// Connector is nil offline, where what needs a read is unknown.
	Connector *gcp.Connector
	Simulated bool
	// Existing is true if nothing will be built or changed, as for destroy and
	// status. A version that GKE no longer serves is then left unset.
	Existing bool
	// ReadAhead starts, for a fleet, the listings that a plan will need, so that
	// they arrive while the files are evaluated. The connector remembers them.
	ReadAhead bool
	// Handover is set for adopt and export, which accept a folder that has a
	// Terraform state.
	Handover *Handover
}

// Handover says where the random values of clusters that change hands are.
type Handover struct {
	// Adopt takes them from Terraform's state: from StateFile, or with "" from
	// the folder's local state, if it has one.
	Adopt     bool
	StateFile string
	// Released returns values, as in spec.Cluster.Randoms, that were in labels
	// until an export removed them. It is asked once the stack is known.
	Released func(owner.Owner) map[string]string
}

// Loaded is a stack, with what it was made from.
type Loaded struct {
	*spec.Stack
	// Files holds the sources that diagnostics refer to.
	Files map[string]*hcl.File
	// Blocks lists every resource and data block.
	Blocks []eval.Block
	// Backend is nil unless the folder has a backend or cloud block.
	Backend *eval.Backend
	// Extras lists the import blocks, among others.
	Extras []eval.Extra
	// LocalState is the file in which Terraform would keep its state, or "" if
	// that is in a remote backend.
	LocalState string
	// State is what the state that is being adopted holds.
	State []state.Instance
	// Secrets are the strings in sensitive variables, which no output may show.
	Secrets []string
	// Randoms are the random values in use, in dependency order.
	Randoms []Random

	loader *loader
}

// loader holds what lasts from one evaluation of a folder to the next.
type loader struct {
	ctx       context.Context
	options   Options
	owner     owner.Owner
	root      *eval.Root
	terraform bool
	providers *providers
	sources   map[string]*dataSource
	reads     *reads
	// randomUsage says what is made of each random resource, by its address. It
	// is nil until that is known.
	randomUsage map[string]randomUsage
	// records holds what the labels in each project say of this stack.
	records map[recordsKey]*records
	// unserved holds the addresses of the data sources whose version_prefix has
	// matched nothing. overlookUnserved makes such a result unknown, which is
	// still an error anywhere but in a version argument or an output.
	unserved         map[string]bool
	overlookUnserved bool
	// state is the state that is being adopted.
	state state.Index
	// hasLateConditions is true if a condition in the files can be decided only after the apply.
	hasLateConditions bool
}

func newLoader(ctx context.Context, options Options) *loader {
	return &loader{
		ctx: ctx, options: options, providers: newProviders(options), sources: dataSources(),
		reads: &reads{}, records: map[recordsKey]*records{}, unserved: map[string]bool{},
	}
}

func (l *loader) strict() bool { return l.options.Mode == fields.Strict }

func (l *loader) client(access *spec.Access) (*gcp.Client, error) {
	if l.options.Connector == nil {
		return nil, errOffline
	}
	return l.options.Connector.Client(l.ctx, access)
}

// Load reads the folder and reports every problem that it can find. It makes
// no write. The result is never nil, so that its Files can show the problems,
// but after an error it must not be built.
func Load(ctx context.Context, options Options) (*Loaded, hcl.Diagnostics) {
	l := newLoader(ctx, options)
	parsing := eval.Options{Vars: options.Vars, Environ: options.Environ, Lenient: !l.strict(), Needed: spec.IsGKE}
	root, diags := eval.Load(options.Dir, parsing)
	l.root = root
	loaded := &Loaded{
		Stack: &spec.Stack{}, loader: l,
		Files: root.Files, Blocks: root.Blocks, Backend: root.Backend, Extras: root.Extras, LocalState: localStatePath(root),
	}
	if len(root.Modules) == 0 {
		return loaded, diags // There is no folder to read.
	}
	var unowned hcl.Diagnostics
	l.owner, unowned = findOwner(options, root.Workspace)
	if unowned.HasErrors() {
		return loaded, append(diags, unowned...)
	}
	refusals := foreign(root, options.Handover != nil)
	if l.strict() && len(refusals) > 0 {
		// What else apply would object to is no fault in Terraform's folder.
		return loaded, append(diag.Tidy(refusals), diags...)
	}
	var states []localState
	if len(refusals) == 0 && options.Handover == nil {
		states = readLocalStates(options.Dir)
	}
	if err := loaded.readAdoptedState(); err != nil {
		return loaded, append(diags, diag.Error(hcl.Range{}, "Cannot read Terraform's state", err.Error()+"."))
	}
	l.terraform = !l.strict() && (len(refusals) > 0 || len(root.Unread) > 0 || len(states) > 0)
	if l.terraform && root.HasCRLFHeredoc {
		// A check has to see the values that Terraform will see.
		parsing.KeepCRLF = true
		l.root, diags = eval.Load(options.Dir, parsing)
		loaded.Files = l.root.Files
	}
	return loaded, loaded.evaluate(states, diags)
}

// evaluate fills in the stack. It returns the problems of parsing together with its own.
func (s *Loaded) evaluate(states []localState, diags hcl.Diagnostics) hcl.Diagnostics {
	l := s.loader
	l.findRandomUsage()
	e := l.evaluate()
	if l.options.Existing && e.diags.HasErrors() && len(l.unserved) > 0 {
		// GKE retires versions, and the files that built a cluster must still be
		// able to show and destroy it.
		l.overlookUnserved = true
		e = l.evaluate()
	}
	s.Secrets = e.secrets
	if l.strict() {
		if held := heldByTerraform(states, e.randoms); len(held) > 0 {
			return held
		}
		diags = append(diags, l.providers.diags...)
	}
	s.Stack, s.Randoms = e.stack, e.randoms
	for _, unread := range l.root.Unread {
		s.Unread = append(s.Unread, fmt.Sprintf("%s: %s", cmp.Or(unread.Address, unread.Range.Filename), unread.Reason))
	}
	return diag.Tidy(withoutConsequences(append(diags, e.diags...)))
}
