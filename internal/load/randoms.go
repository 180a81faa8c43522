package load

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/diag"
	"slipway/internal/owner"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/random"
)

// Random is a random_* resource with its value.
type Random struct {
	*random.Resource
	Value  string
	Origin Origin
	// Users are the addresses of the clusters that are made of the value, or
	// whose pools are; for a cluster that is declared elsewhere, that of its first pool.
	Users []string
	// Keep is true if a later run could not derive the value again, so that it
	// goes into its users' labels.
	Keep bool
}

// Origin is where a random value came from.
type Origin int

// The origins, in order of precedence.
const (
	FromState Origin = iota
	FromLabels
	FromSeed
	Derived
)

// derives reports whether random values are slipway's to supply.
func (l *loader) derives() bool {
	if l.strict() {
		return true
	}
	return !l.terraform && (l.owner.Named || l.options.Simulated)
}

// derivationStack returns the stack that values are derived from. Only the
// simulator derives them for a folder that names none, wherever that folder is.
func (l *loader) derivationStack() string {
	if l.owner.Named {
		return l.owner.Stack
	}
	return owner.SharedStack
}

// random returns the attributes of a random_* resource.
func (e *evaluation) random(instance *model.Instance) *eval.Attributes {
	if random.Secret(instance.Type) {
		return unknownAttributes(instance, nil, cty.DynamicVal.Mark(model.Sensitive), instance.Address+" is a secret that Terraform draws")
	}
	names := random.Names(instance.Type)
	parsed, why, diags := random.Parse(instance)
	e.refuse(diags...)
	if parsed == nil {
		return unknownAttributes(instance, names, cty.DynamicVal, why)
	}
	if why := e.whySecret(parsed); why != "" {
		return e.refuseSecret(parsed, why)
	}
	r, why := e.draw(parsed)
	values, ok := parsed.Attributes(r.Value)
	if why == "" && !ok {
		why = "the value of " + instance.Address + " in the cluster's labels is damaged"
		e.refuse(diag.Error(instance.Range, "Damaged random value", "The value kept in the cluster's labels does not fit "+
			instance.Address+". Restore the labels, or adopt the cluster again from Terraform's state."))
	}
	if why != "" {
		return unknownAttributes(instance, names, cty.DynamicVal, why)
	}
	e.randoms = append(e.randoms, r)
	return randomAttributes(r, values)
}

// whySecret says why a value that slipway would supply may be a secret, or
// returns "". Anyone can repeat a derivation or read a cluster's labels, and an
// export writes the value into a file that is to be committed.
func (e *evaluation) whySecret(parsed *random.Resource) string {
	usage, isUsed := e.randomUsage[parsed.Address]
	_, isSeeded := parsed.Seeded()
	// A command that builds nothing records nothing, and must still find what release 0.1.0 built.
	if !isUsed || isSeeded || e.options.Existing {
		return ""
	}
	return usage.whySecret(parsed.Instance)
}

// refuseSecret reports a value that may be a secret. It returns a stand-in, so
// that each use of the value is not an error of its own.
func (e *evaluation) refuseSecret(parsed *random.Resource, why string) *eval.Attributes {
	if !e.strict() {
		unknownBecause := parsed.Address + " may be a secret, so slipway does not derive it"
		return unknownAttributes(parsed.Instance, random.Names(parsed.Type), cty.DynamicVal, unknownBecause)
	}
	e.refuse(diag.Error(parsed.Range, parsed.Address+" may be a secret",
		"It looks like one because "+why+". slipway keeps no state: it would have to derive the value, which anyone can repeat, "+
			"or keep it in the cluster's labels. Pass the value in a sensitive variable, or build with `slipway terraform apply`."))
	standIn := Random{Resource: parsed, Value: parsed.Derive("", "", parsed.Address)}
	values, _ := parsed.Attributes(standIn.Value)
	return randomAttributes(standIn, values)
}

// randomAttributes returns what expressions see of a resource whose value is known.
func randomAttributes(r Random, values attributes) *eval.Attributes {
	return &eval.Attributes{Names: random.Names(r.Type), Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
		if _, computed := values[name]; !computed && r.Body.Get(name) != nil {
			return cty.NilVal, "", nil
		}
		value, _ := values.lookup(name)
		return value, "", nil
	}}
}

// unknownAttributes leaves the written arguments known, and nothing else.
func unknownAttributes(instance *model.Instance, names []string, unknown cty.Value, why string) *eval.Attributes {
	return &eval.Attributes{Names: names, Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
		if instance.Body.Get(name) != nil {
			return cty.NilVal, "", nil
		}
		return unknown, why, nil
	}}
}

// draw finds a resource's value, or says why it is not known.
func (e *evaluation) draw(parsed *random.Resource) (r Random, why string) {
	r = Random{Resource: parsed}
	users := e.randomUsage[r.Address].clusters
	for _, c := range users {
		r.Users = append(r.Users, c.Address)
	}
	if value, ok := r.Seeded(); ok {
		r.Value, r.Origin = value, FromSeed
		return r, ""
	}
	switch {
	case e.terraform:
		return r, r.Address + " is drawn by Terraform"
	case !e.derives():
		return r, r.Address + " depends on the stack, and --stack was not given"
	case len(users) == 0:
		// It could be meant as a secret, and there is no cluster to keep it with.
		return r, r.Address + " is part of no cluster or pool, so slipway does not derive it"
	case !e.owner.Named && !e.options.Simulated:
		e.refuse(diag.Error(r.Range, "A random value needs --stack",
			"slipway keeps no state, so it derives random values from the project and the stack's name. Choose a name that will outlast "+
				"this folder. Pass it to every command as --stack NAME, or commit a file "+settingsFile+` that says: stack = "NAME"`))
	}
	if held, ok := e.state.Find(r.Instance); ok {
		r.Value, ok = r.Stored(held.Attributes())
		if !ok {
			e.refuse(diag.Error(r.Range, "Cannot adopt "+r.Address,
				"Its value in Terraform's state does not fit the arguments here. Apply the files with Terraform first, or undo the edit."))
		}
		r.Origin, r.Keep = FromState, true
		return r, ""
	}
	if err := e.recall(&r, users); err != nil {
		if !e.strict() {
			return r, "the labels that may hold " + r.Address + " were not read: " + reason(err)
		}
		e.diags = append(e.diags, e.failedRead(hcl.Range{}, "the cluster labels that may keep random values", err)...)
	}
	return r, ""
}

// recall sets r to the value that its users' labels keep, or else derives it.
// It derives one even if the labels cannot be read, so that the error is the
// only one reported.
func (e *evaluation) recall(r *Random, users []*spec.Cluster) (err error) {
	addresses := append([]string{r.Address}, r.MovedFrom...)
	// A value that is used in several projects goes by the one that had it first.
	users = slices.SortedStableFunc(slices.Values(users), func(a, b *spec.Cluster) int { return cmp.Compare(a.ID.Project, b.ID.Project) })
	var home *spec.Cluster
	for _, c := range users {
		records := e.recordsOf(c)
		for _, address := range addresses {
			if value, ok := records.all.Random(r.Key(address)); ok {
				r.Value, r.Origin, r.Keep = value, FromLabels, true
				return nil
			}
		}
		if records.has(c) {
			home = cmp.Or(home, c)
		} else {
			err = cmp.Or(err, records.err)
		}
	}
	if h := e.options.Handover; h != nil && h.Released != nil {
		if value, ok := h.Released(e.owner)[r.Key(r.Address)]; ok {
			r.Value, r.Origin, r.Keep = value, FromLabels, true
			return err
		}
	}
	home = cmp.Or(home, users[0])
	firstAddress := addresses[len(addresses)-1]
	r.Value, r.Origin = r.Derive(home.ID.Project, e.derivationStack(), firstAddress), Derived
	// The moved block, or the first project, may be gone from the files at a later run.
	spansProjects := users[0].ID.Project != users[len(users)-1].ID.Project
	r.Keep = len(r.MovedFrom) > 0 || spansProjects
	return err
}

// keepRandoms hands each cluster the values that only its labels can preserve.
func (e *evaluation) keepRandoms() {
	for _, r := range e.randoms {
		for _, address := range r.Users {
			if c := e.fleet.byAddress[address]; c != nil && r.Keep {
				if c.Randoms == nil {
					c.Randoms = map[string]string{}
				}
				c.Randoms[r.Key(r.Address)] = r.Value
			}
		}
	}
}
