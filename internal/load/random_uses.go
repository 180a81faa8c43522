package load

import (
	"slices"
	"strings"

	"slipway/internal/base/lazy"
	"slipway/internal/spec"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
	"slipway/internal/tf/random"
)

// randomUse is one place where a random value ends up.
type randomUse struct {
	// path leads from a cluster or pool to the argument or map key that holds the value.
	path      []string
	sensitive bool
}

// namesSomething reports whether the use is in the name of a cluster or pool.
func (u randomUse) namesSomething() bool {
	return slices.Contains([]string{"name", "name_prefix", "cluster", "node_pool.name", "node_pool.name_prefix"}, u.String())
}

// isFreeForm reports whether the argument can hold anything, and often holds secrets.
func (u randomUse) isFreeForm() bool {
	return slices.Contains(u.path, "metadata") || slices.Contains(u.path, "keepers")
}

func (u randomUse) String() string { return strings.Join(u.path, ".") }

// randomUsage is what is made of one random resource.
type randomUsage struct {
	// clusters are those that are made of it, or whose pools are.
	clusters []*spec.Cluster
	uses     []randomUse
}

var secretWord = lazy.Regexp(`(?i)passw|passphrase|secret|token|credential|(api|access|private|auth|signing|encryption)[_-]?key|` +
	`(^|[^a-z])(pass|pwd|pw|psk)($|[^a-z])`)

// whySecret says why the value of a random resource may be a secret, or returns "".
// A value that is part of a name is public, and may be used in any other plain way.
func (usage randomUsage) whySecret(instance *model.Instance) string {
	for _, argument := range []string{"prefix", "input"} {
		if v := instance.Body.Get(argument); v != nil && v.Sensitive {
			return "its " + argument + " is sensitive"
		}
	}
	others := slices.DeleteFunc(slices.Clone(usage.uses), randomUse.namesSomething)
	isPublic := len(others) < len(usage.uses)
	steps := model.SplitAddress(instance.Address)
	if !isPublic && secretWord().MatchString(steps[len(steps)-1].Name) {
		return "its name says so"
	}
	for _, use := range others {
		switch {
		case use.sensitive:
			return "it goes into " + use.path[0] + " as part of a sensitive value"
		case secretWord().MatchString(use.String()):
			return "it goes into " + use.String()
		case use.isFreeForm() && !isPublic:
			return "it goes into " + use.String() + ", and into no name"
		}
	}
	return ""
}

// findRandomUsage evaluates the folder with its random values unknown, to learn
// where each ends up. A value is derived from the project of its clusters and
// not from the environment's, which may differ from one machine to the next.
func (l *loader) findRandomUsage() {
	hasRandoms := slices.ContainsFunc(l.root.Blocks, func(b eval.Block) bool { return !b.Data && random.Derivable(b.Type) })
	if !hasRandoms || !l.derives() {
		return
	}
	e := l.evaluate()
	l.randomUsage = map[string]randomUsage{}
	var using []*spec.Cluster
	for _, c := range e.stack.Clusters {
		tracer := &usageTracer{instances: e.instances, usage: l.randomUsage, cluster: c, seen: map[string]bool{}}
		tracer.traceResource(c.Body)
		for _, pool := range c.Pools {
			if pool.Kind == spec.Separate {
				tracer.traceResource(pool.Body)
			}
		}
		if tracer.foundRandom {
			using = append(using, c)
		}
	}
	l.prefetch(using)
}

// usageTracer follows the references of one cluster and its pools back to random resources.
type usageTracer struct {
	instances map[string]*model.Instance
	usage     map[string]randomUsage
	cluster   *spec.Cluster
	// seen holds the addresses that the cluster is known to depend on.
	seen        map[string]bool
	foundRandom bool
}

func (t *usageTracer) traceResource(body *model.Value) {
	t.addCluster(body)
	forEachUnknown(body, nil, func(v *model.Value, path []string) {
		t.addUse(v, randomUse{path: path, sensitive: v.Sensitive})
	})
}

// sources returns the random resources and data sources that v is made of.
func (t *usageTracer) sources(v *model.Value) []*model.Instance {
	var found []*model.Instance
	for _, ref := range v.AllRefs() {
		if source := t.instances[ref.Address]; source != nil && !spec.IsGKE(source.Type) {
			found = append(found, source)
		}
	}
	return found
}

// addCluster notes that the cluster depends on all that v is made of.
func (t *usageTracer) addCluster(v *model.Value) {
	for _, source := range t.sources(v) {
		if t.seen[source.Address] {
			continue
		}
		t.seen[source.Address] = true
		usage := t.usage[source.Address]
		usage.clusters = append(usage.clusters, t.cluster)
		t.usage[source.Address] = usage
		t.foundRandom = t.foundRandom || random.Derivable(source.Type)
		t.addCluster(source.Body)
	}
}

// addUse notes a use for all that v is made of.
func (t *usageTracer) addUse(v *model.Value, use randomUse) {
	for _, source := range t.sources(v) {
		usage := t.usage[source.Address]
		isKnown := slices.ContainsFunc(usage.uses, func(known randomUse) bool {
			return known.sensitive == use.sensitive && slices.Equal(known.path, use.path)
		})
		if isKnown {
			continue
		}
		usage.uses = append(usage.uses, use)
		t.usage[source.Address] = usage
		forEachUnknown(source.Body, nil, func(argument *model.Value, path []string) {
			inherited := randomUse{path: use.path, sensitive: use.sensitive || argument.Sensitive}
			if slices.Contains(path, "keepers") {
				// A keeper decides when a value is drawn, but is no part of it.
				inherited.path = path
			}
			t.addUse(argument, inherited)
		})
	}
}

// forEachUnknown visits the innermost parts of v that are unknown. The path has no indexes.
func forEachUnknown(v *model.Value, path []string, visit func(*model.Value, []string)) {
	for _, item := range v.List() {
		switch {
		case item.Unknown():
			visit(item, path)
		case item != v:
			forEachUnknown(item, path, visit)
		default:
			for _, key := range item.Keys() {
				forEachUnknown(item.Get(key), append(slices.Clip(path), key), visit)
			}
		}
	}
}
