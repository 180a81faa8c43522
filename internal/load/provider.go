package load

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// DemoProject is the project of a simulated run that names none.
const DemoProject = "demo-project"

// setting is a string that is known, unknown, or not given at all.
type setting struct {
	value string
	// why is set when the value is given but not known.
	why string
	// failed holds the errors that made it unknown, if any did.
	failed hcl.Diagnostics
	// reported is true if it is unknown because of an error that is reported elsewhere.
	reported bool
}

func (s setting) given() bool { return s.value != "" || s.why != "" }

// or returns s if it is given, and otherwise other. An unknown value hides the
// defaults behind it.
func (s setting) or(other setting) setting {
	if s.given() {
		return s
	}
	return other
}

// short reduces a link to a project, region or zone to its name.
func (s setting) short() setting {
	if s.value != "" {
		s.value = path.Base(s.value)
	}
	return s
}

// unknown returns the error for needing a provider's argument that is unknown.
func (s setting) unknown(at hcl.Range, summary, name string) *hcl.Diagnostic {
	d := diag.Error(at, summary, fmt.Sprintf("The provider's %s is not known: %s.", name, strings.TrimSuffix(s.why, ".")))
	if s.reported {
		d.Extra = consequence{}
	}
	return d
}

// consequence is the Extra of an error that only follows from another.
type consequence struct{}

// withoutConsequences drops such errors, as long as some error is left.
func withoutConsequences(diags hcl.Diagnostics) hcl.Diagnostics {
	causes := slices.DeleteFunc(slices.Clone(diags), func(d *hcl.Diagnostic) bool { return d.Extra == consequence{} })
	if causes.HasErrors() {
		return causes
	}
	return diags
}

// written returns an argument as a setting.
func written(v *model.Value) setting {
	if v.Unknown() {
		return setting{why: cmp.Or(v.Why, "it is known only after apply"), reported: v.Failed}
	}
	value, _ := v.Text()
	return setting{value: value}
}

// provider is a configuration of the Google provider, environment included.
type provider struct {
	project, region, zone setting
	access                *spec.Access
	defaultLabels         map[string]string
}

// location returns where a cluster goes that does not say.
func (p *provider) location() setting { return p.region.or(p.zone) }

// providers reads each provider configuration once.
type providers struct {
	options  Options
	env      environment
	read     map[*model.Provider]*provider
	accesses map[string]*spec.Access
	// diags are the problems that stop an apply whatever it is about to do.
	diags hcl.Diagnostics
}

func newProviders(options Options) *providers {
	return &providers{
		options:  options,
		env:      newEnvironment(options.Environ),
		read:     map[*model.Provider]*provider{},
		accesses: map[string]*spec.Access{},
	}
}

func (ps *providers) of(config *model.Provider) *provider {
	if p := ps.read[config]; p != nil {
		return p
	}
	block := &providerBlock{Provider: config, env: ps.env}
	p := &provider{
		project:       block.setting("project").short(),
		region:        block.setting("region").short(),
		zone:          block.setting("zone").short(),
		defaultLabels: block.labels(),
	}
	block.checkDeletionPolicy()
	block.checkArguments()
	ps.diags = append(ps.diags, block.diags...)
	access := &spec.Access{}
	if ps.options.Simulated {
		p.project = p.project.or(setting{value: DemoProject})
	} else {
		access = readAccess(config, ps.env, ps.options.Dir)
	}
	p.access = ps.share(access)
	ps.read[config] = p
	return p
}

// projects returns the default project of each Google provider block among
// blocks, and the environment's if no block takes the default provider's place.
func (ps *providers) projects(blocks []*model.Provider) map[string]*spec.Access {
	// A mistake in a block that nothing uses stops nothing.
	defer func(diags hcl.Diagnostics) { ps.diags = diags }(ps.diags)
	blocks = slices.DeleteFunc(slices.Clone(blocks), func(b *model.Provider) bool { return b.Name != "google" && b.Name != "google-beta" })
	if !slices.ContainsFunc(blocks, func(b *model.Provider) bool { return b.Alias == "" }) {
		blocks = append(blocks, &model.Provider{Name: "google"})
	}
	projects := map[string]*spec.Access{}
	for _, block := range slices.Backward(blocks) {
		if p := ps.of(block); p.project.value != "" {
			projects[p.project.value] = p.access
		}
	}
	return projects
}

// share returns the first Access that equals access, so that equal
// configurations have one client, one cache and one rate limit.
func (ps *providers) share(access *spec.Access) *spec.Access {
	settings := *access
	settings.Problem = nil
	key := fmt.Sprintf("%#v %v", settings, access.Problem.Errs())
	if ps.accesses[key] == nil {
		ps.accesses[key] = access
	}
	return ps.accesses[key]
}

// providerBlock reads the arguments of a provider block, and collects what is
// wrong with those that are asked for.
type providerBlock struct {
	*model.Provider
	env   environment
	diags hcl.Diagnostics
}

func (b *providerBlock) fail(name, summary, detail string) {
	b.diags = append(b.diags, diag.Error(b.where(name), summary, detail))
}

// where returns the place of an argument, or nothing if it is not written.
func (b *providerBlock) where(name string) hcl.Range {
	if v := b.Body.Get(name); v != nil {
		return v.Range
	}
	return hcl.Range{}
}

// setting returns a string argument, or what the environment has for it.
func (b *providerBlock) setting(name string) setting {
	v := b.Body.Get(name)
	s := written(v)
	if _, ok := v.Text(); v != nil && !v.Unknown() && !ok {
		s.why = name + " is not a string"
		s.failed = hcl.Diagnostics{diag.Error(v.Range, "Invalid provider argument", name+" must be a string.")}
	}
	s.failed = append(s.failed, b.Failed[name]...)
	_, fallback := b.env.fallback(name)
	return s.or(setting{value: fallback})
}

// need returns the value of s, which is part of the named argument, and
// reports it if it is not known.
func (b *providerBlock) need(name string, s setting) string {
	switch {
	case len(s.failed) > 0:
		b.diags = append(b.diags, s.failed...)
	case s.why != "":
		b.diags = append(b.diags, s.unknown(b.where(name), "Unknown provider argument", name))
	}
	return s.value
}

func (b *providerBlock) text(name string) string { return b.need(name, b.setting(name)) }

// element returns a string inside the named list or map.
func (b *providerBlock) element(name string, v *model.Value) string {
	if _, ok := v.Text(); !ok && !v.Unknown() {
		b.fail(name, "Invalid provider argument", "Each element of "+name+" must be a string.")
	}
	s := written(v)
	s.failed = b.Failed[name]
	return b.need(name, s)
}

func (b *providerBlock) list(name string) []string {
	var list []string
	for _, v := range b.Body.Get(name).List() {
		list = append(list, b.element(name, v))
	}
	return list
}

func (b *providerBlock) labels() map[string]string {
	const name = "default_labels"
	v := b.Body.Get(name)
	if _, primitive := v.Text(); primitive {
		b.fail(name, "Invalid provider argument", name+" must be a map of strings.")
	} else if v.Unknown() {
		b.element(name, v)
	}
	labels := map[string]string{}
	for _, key := range v.Keys() {
		if label := v.Get(key); label != nil {
			if value := b.element(name, label); !label.Unknown() {
				labels[key] = value
			}
		}
	}
	return labels
}

func (b *providerBlock) checkDeletionPolicy() {
	policy := strings.ToUpper(b.text("deletion_policy"))
	if !slices.Contains([]string{"", "DELETE", "PREVENT", "ABANDON"}, policy) {
		b.fail("deletion_policy", "Invalid provider argument", "deletion_policy must be DELETE, PREVENT or ABANDON.")
	}
}

// checkArguments accounts for the arguments that nothing else reads.
func (b *providerBlock) checkArguments() {
	known := []string{
		"project", "region", "zone", "default_labels", "deletion_policy",
		"credentials", "access_token", "external_credentials", "scopes",
		"impersonate_service_account", "impersonate_service_account_delegates",
		"user_project_override", "billing_project", "request_reason",
		"universe_domain", "prefer_global_endpoints", "prefer_regional_endpoints",
		"add_terraform_attribution_label", "terraform_attribution_label_addition_strategy",
		// These set the provider's own pace, and change nothing that is built.
		"batching", "poll_interval", "request_timeout", "alias", "version",
	}
	for _, name := range b.Body.Keys() {
		if b.Body.Get(name) != nil && !slices.Contains(known, name) && !strings.HasSuffix(name, endpointSuffix) {
			b.fail(name, "Unsupported provider argument",
				fmt.Sprintf("The %s provider has no argument %q.%s", b.Name, name, text.DidYouMean(name, known)))
		}
	}
	const attribution = "add_terraform_attribution_label"
	if add, _ := b.Body.Get(attribution).Bool(); add {
		b.diags = append(b.diags, diag.Warning(b.where(attribution), "No Terraform attribution label",
			"slipway does not label what it builds as provisioned by Terraform. "+
				"To have the label, add goog-terraform-provisioned to default_labels."))
	}
}
