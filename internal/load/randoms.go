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
	// whose pools are; for an external cluster, that of its first pool.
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
	return l.strict() || !l.terraform && (l.owner.Named || l.options.Simulated)
}

// derivationStack returns the stack that values are derived from. Only the
// simulator derives them for a folder that names none, wherever that folder is.
func (l *loader) derivationStack() string {
	if l.owner.Named {
		return l.owner.Stack
	}
	return owner.SharedStack
}

// findUsers evaluates the folder with its random values unknown, to learn
// which clusters each goes into. A value is derived from their project and not
// from the environment's, which may differ from one machine to the next.
func (l *loader) findUsers() {
	if !l.derives() || !slices.ContainsFunc(l.root.Blocks, func(b eval.Block) bool { return !b.Data && random.Derivable(b.Type) }) {
		return
	}
	e := l.evaluate()
	l.users = map[string][]*spec.Cluster{}
	var using []*spec.Cluster
	for _, c := range e.stack.Clusters {
		seen := map[string]bool{}
		var follow func(v *model.Value)
		follow = func(v *model.Value) {
			for _, ref := range v.AllRefs() {
				used := e.instances[ref.Address]
				if used == nil || seen[ref.Address] || spec.IsGKE(used.Type) {
					continue
				}
				seen[ref.Address] = true
				l.users[ref.Address] = append(l.users[ref.Address], c)
				if random.Derivable(used.Type) {
					using = append(using, c)
				}
				follow(used.Body)
			}
		}
		follow(c.Body)
		for _, pool := range c.Pools {
			if pool.Kind == spec.Separate {
				follow(pool.Body)
			}
		}
	}
	l.prefetch(using)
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
	users := e.users[r.Address]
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
			"slipway keeps no state, so it derives random values from the project and the stack's name. Under the default "+
				"name, two teams with these files would derive the same cluster. Choose a name and pass it to every command: --stack NAME."))
	}
	if held, ok := e.state.Find(r.Instance); ok {
		if r.Value, ok = r.Stored(held.Attributes()); !ok {
			e.refuse(diag.Error(r.Range, "Cannot adopt "+r.Address,
				"Its value in Terraform's state does not fit the arguments here. Apply the files with Terraform first, or undo the edit."))
		}
		r.Origin, r.Keep = FromState, true
		return r, ""
	}
	if err := e.recall(&r, users); err != nil {
		why = "the labels that may hold " + r.Address + " were not read: " + reason(err)
		if !e.strict() {
			return r, why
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
	r.Value, r.Origin = r.Derive(home.ID.Project, e.derivationStack(), addresses[len(addresses)-1]), Derived
	r.Keep = len(addresses) > 1 || users[0].ID.Project != users[len(users)-1].ID.Project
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
