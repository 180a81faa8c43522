package repair

import (
	"fmt"
	"strings"

	"slipway/internal/spec"
	"slipway/internal/wrapper/stateedit"
)

// Unrecorded returns the arguments in declared that an imported resource lacks
// because GKE does not keep them. Without them the next plan would replace it,
// remove a pool that is wanted, or refuse to destroy what is not protected.
// Both maps are attributes in JSON form; declared omits what is unknown.
func Unrecorded(s Subject, declared, imported map[string]any) []stateedit.Setting {
	var settings []stateedit.Setting
	restore := func(path string, fits func(want any) bool) {
		want, _ := stateedit.Lookup(declared, path)
		have, exists := stateedit.Lookup(imported, path)
		switch want.(type) {
		case string, bool:
			if exists && want != have && (have != nil || want != "" && want != false) && fits(want) {
				settings = append(settings, stateedit.Setting{Path: path, Value: want})
			}
		}
	}
	always := func(any) bool { return true }
	pool := func(at string) {
		restore(at+"name_prefix", func(want any) bool {
			name, _ := stateedit.Lookup(imported, at+"name")
			return strings.HasPrefix(fmt.Sprint(name), fmt.Sprint(want))
		})
		restore(at+"network_config.0.create_pod_range", always)
	}

	restore("deletion_policy", always)
	if s.ID.Pool != "" {
		pool("")
		// A pool may name its cluster by id, and an import always writes the name.
		restore("cluster", func(want any) bool {
			id, ok := spec.ParseID(fmt.Sprint(want))
			return ok && id.Cluster == s.ID.Cluster && id.Location == s.ID.Location
		})
		return settings
	}
	restore("deletion_protection", always)
	// While the default pool is there, the plan's change to true is what removes it.
	restore("remove_default_node_pool", func(any) bool { return !s.DefaultPool })
	inline, _ := declared["node_pool"].([]any)
	for i := range inline {
		pool(fmt.Sprintf("node_pool.%d.", i))
	}
	return settings
}
