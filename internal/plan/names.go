package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/base/lazy"
	"slipway/internal/fields"
	"slipway/internal/owner"
	"slipway/internal/spec"
)

// A pool with no name of its own is called PREFIX + TAG + GENERATION. The tag
// comes from its address, so that any run finds it again. The generation lets a
// successor exist beside it. Users' clusters hold these names: keep the form.
const (
	defaultPrefix  = "pool-"
	tagSize        = 6
	generationSize = 2
	generationBase = 36
	generations    = generationBase * generationBase
)

// PoolAddress returns what --replace calls a pool. One that is written inside
// its cluster is CLUSTER_ADDRESS/NAME.
func PoolAddress(pool *spec.Pool) string { return addressAt(pool, pool.Address) }

func addressAt(pool *spec.Pool, resource string) string {
	if pool.Kind == spec.Separate {
		return resource
	}
	return resource + "/" + cmp.Or(pool.API.Name, pool.NamePrefix, defaultPrefix)
}

// poolAddresses returns a pool's address, then those that it may have had.
func poolAddresses(pool *spec.Pool) []string {
	addresses := pool.Addresses()
	for i, resource := range addresses {
		addresses[i] = addressAt(pool, resource)
	}
	return addresses
}

// stems returns the PREFIX + TAG of a generated pool's names: for its address,
// then for those that it was moved from.
func stems(cluster *spec.Cluster, pool *spec.Pool) []string {
	// Blocks of one cluster that share a prefix differ only in their order.
	position := 0
	if pool.Kind == spec.Inline {
		for _, earlier := range cluster.Pools[:slices.Index(cluster.Pools, pool)] {
			if earlier.Kind == spec.Inline && earlier.Generated && earlier.NamePrefix == pool.NamePrefix {
				position++
			}
		}
	}
	var stems []string
	for _, address := range pool.Addresses() {
		stems = append(stems, cmp.Or(pool.NamePrefix, defaultPrefix)+owner.Digest(tagSize, address, strconv.Itoa(position)))
	}
	return stems
}

// generation returns the generation in a name, and whether the name has one of the stems.
func generation(name string, stems []string) (int, bool) {
	for _, stem := range stems {
		if suffix, found := strings.CutPrefix(name, stem); found && len(suffix) == generationSize {
			number, err := strconv.ParseUint(suffix, generationBase, 16)
			return int(number), err == nil
		}
	}
	return 0, false
}

// namedByUs reports whether name is one that slipway gives the declared pool.
func namedByUs(cluster *spec.Cluster, pool *spec.Pool, name string) bool {
	if !pool.Generated {
		return name == pool.API.Name
	}
	_, ours := generation(name, stems(cluster, pool))
	return ours
}

// nextName returns the name for a pool that is to follow those that exist.
func nextName(cluster *spec.Cluster, pool *spec.Pool, existing []*container.NodePool) string {
	if !pool.Generated {
		return pool.API.Name
	}
	own, next := stems(cluster, pool), 0
	for _, live := range existing {
		if number, ours := generation(live.Name, own); ours {
			next = max(next, number+1)
		}
	}
	digits := strconv.FormatInt(int64(next%generations), generationBase)
	return own[0] + strings.Repeat("0", generationSize-len(digits)) + digits
}

// terraformSuffix matches the timestamp and counter that Terraform adds to a prefix, in its short and long forms.
var terraformSuffix = lazy.Regexp(`^\d{6}([0-9a-f]{3}|[0-9a-f]{20})$`)

// NamedByTerraform reports whether Terraform could have given pool that name.
func NamedByTerraform(pool *spec.Pool, name string) bool {
	suffix, found := strings.CutPrefix(name, cmp.Or(pool.NamePrefix, "terraform-"))
	return found && terraformSuffix().MatchString(suffix)
}

// PoolName returns the name that a declared pool has, or will be given. live may be nil.
func PoolName(want *spec.Cluster, pool *spec.Pool, live *container.Cluster) string {
	if !pool.Generated {
		return pool.API.Name
	}
	if existing := Match(want, live)[pool]; len(existing) > 0 {
		return existing[len(existing)-1].Name
	}
	return nextName(want, pool, nil)
}

// Match finds the live pools of each declared one, oldest first. There is more
// than one only while a pool with a generated name is being replaced.
func Match(want *spec.Cluster, live *container.Cluster) map[*spec.Pool][]*container.NodePool {
	m := &matcher{matched: map[*spec.Pool][]*container.NodePool{}}
	if live == nil {
		return m.matched
	}
	m.free = slices.Clone(live.NodePools)
	var generated []*spec.Pool
	for _, pool := range want.Pools {
		if pool.Generated {
			generated = append(generated, pool)
		} else {
			m.take(pool, func(name string) bool { return name == pool.API.Name })
		}
	}
	if len(generated) == 0 {
		return m.matched
	}
	record := recordOf(live)
	for _, pool := range generated {
		m.takeGenerations(want, pool, record)
	}
	for _, pool := range generated {
		if len(m.matched[pool]) == 0 {
			m.guess(want, pool, record)
		}
	}
	return m.matched
}

// declarations returns the declaration that each live pool belongs to, by name. want may be nil.
func declarations(want *spec.Cluster, live *container.Cluster) map[string]*spec.Pool {
	declared := map[string]*spec.Pool{}
	if want == nil {
		return declared
	}
	for pool, existing := range Match(want, live) {
		for _, generation := range existing {
			declared[generation.Name] = pool
		}
	}
	return declared
}

// A matcher gives each live pool to at most one declaration.
type matcher struct {
	free    []*container.NodePool
	matched map[*spec.Pool][]*container.NodePool
}

// take gives pool the free pools whose names fit.
func (m *matcher) take(pool *spec.Pool, fits func(name string) bool) {
	var rest []*container.NodePool
	for _, candidate := range m.free {
		if fits(candidate.Name) {
			m.matched[pool] = append(m.matched[pool], candidate)
		} else {
			rest = append(rest, candidate)
		}
	}
	m.free = rest
}

// takeGenerations gives a generated pool the one that was adopted for it, then those that slipway named.
func (m *matcher) takeGenerations(cluster *spec.Cluster, pool *spec.Pool, record owner.Record) {
	own, addresses := stems(cluster, pool), poolAddresses(pool)
	age := func(name string) int {
		if number, ours := generation(name, own); ours {
			return number
		}
		return -1
	}
	// Blocks of one cluster that share a prefix share an address, and each gets one adopted pool.
	adopted := slices.DeleteFunc(slices.Clone(m.free), func(live *container.NodePool) bool { return !record.Adopted(live.Name, addresses...) })
	oldest, _ := closest(pool, adopted)
	m.take(pool, func(name string) bool { return age(name) >= 0 || (oldest != nil && name == oldest.Name) })
	slices.SortFunc(m.matched[pool], func(a, b *container.NodePool) int { return cmp.Compare(age(a.Name), age(b.Name)) })
}

// guess gives a generated pool the one that Terraform seems to have made for it.
// A name proves nothing, so this is done only where no record could say: on a
// cluster that slipway does not manage, and on one that release 0.1.0 labelled.
func (m *matcher) guess(cluster *spec.Cluster, pool *spec.Pool, record owner.Record) {
	managed := record.Stack != ""
	if managed && !record.FirstFormat() {
		return
	}
	candidates := slices.DeleteFunc(slices.Clone(m.free), func(live *container.NodePool) bool { return !NamedByTerraform(pool, live.Name) })
	best, differences := closest(pool, candidates)
	if best == nil {
		return
	}
	if managed {
		keys := fields.PoolKeys(pool)
		newlyDeclared := !cluster.DeclaredElsewhere && len(keys) > 0 && !slices.ContainsFunc(keys, record.Was(PoolKey(pool)))
		ambiguous := len(candidates) > 1 && differences > 0
		if ambiguous || (newlyDeclared && differences > 0) {
			return
		}
	}
	m.take(pool, func(name string) bool { return name == best.Name })
}

// closest returns the candidate that differs least from pool, or nil, and in how many arguments it does.
func closest(pool *spec.Pool, candidates []*container.NodePool) (best *container.NodePool, differences int) {
	for _, candidate := range candidates {
		count := len(fields.DiffPool(pool, candidate, nil, nil))
		if best == nil || count < differences {
			best, differences = candidate, count
		}
	}
	return best, differences
}
