package fields

import (
	"reflect"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// Pool decodes a google_container_node_pool, as Cluster does a cluster. Its
// cluster, location and project are left in Args.
func Pool(instance *model.Instance, mode Mode) (*spec.Pool, hcl.Diagnostics) {
	d := &decoder{instance: instance, table: poolTable(), mode: mode}
	final := &container.NodePool{}
	args := d.decode(final)
	pool := d.finishPool(spec.Separate, final, spec.Source{Instance: instance, Args: args, Ignored: d.ignoredPaths()})
	pool.Abandon, pool.PreventDestroy = deletionPolicy(instance, args)
	pool.Timeouts = timeouts(args)
	return pool, d.diags
}

// finishPool does for every kind of pool what takes more than one argument.
func (d *decoder) finishPool(kind spec.PoolKind, final *container.NodePool, source spec.Source) *spec.Pool {
	args := source.Args
	pool := &spec.Pool{Source: source, Kind: kind, Final: final, NamePrefix: written(args, "name_prefix")}
	name := args.Get("name")
	// A plan shows a name that the provider will generate as unknown.
	hasNoName := name == nil || (name.Unknown() && pool.NamePrefix != "")
	pool.Generated = kind != spec.Default && hasNoName

	// Both counts may be written if one of them is 0.
	if count, known := args.Get("node_count").Int(); known && (count > 0 || final.InitialNodeCount == 0) {
		pool.NodeCount, final.InitialNodeCount = &count, count
		poolTable().byName["initial_node_count"].field.forceSend(reflect.ValueOf(final))
	}
	if final.Config == nil {
		final.Config = &container.NodeConfig{}
	}
	d.finishNodeConfig(final.Config, args.Get("node_config"))
	if v := args.Get("network_config", "pod_ipv4_cidr_block"); isNonZero(v) && args.Get("network_config", "create_pod_range") == nil {
		d.note(NoEffect, v, "Argument has no effect", "GKE uses network_config.pod_ipv4_cidr_block only with create_pod_range = true.")
	}
	d.upgradeStrategy(args.Get("upgrade_settings"))
	tidyUpgrade(final.UpgradeSettings)
	pool.API = poolForCreate(final)
	return pool
}

func (d *decoder) finishNodeConfig(config *container.NodeConfig, args *model.Value) {
	if scopes := args.Get("oauth_scopes"); !isNonZero(scopes) && !scopes.Unknown() {
		config.OauthScopes = DefaultScopes()
		if scopes != nil {
			d.note(NoEffect, scopes, "Argument has no effect", "An empty oauth_scopes is the same as none: the nodes get GKE's six default scopes.")
			delete(args.Args, "oauth_scopes")
		}
	}
	seen := map[[3]string]bool{}
	config.Taints = slices.DeleteFunc(config.Taints, func(taint *container.NodeTaint) bool {
		id := [3]string{taint.Key, taint.Value, taint.Effect}
		twice := seen[id]
		seen[id] = true
		return twice
	})
	for name, inBlock := range map[string]string{"disk_size_gb": "size_gb", "disk_type": "disk_type"} {
		if a, b := args.Get(name), args.Get("boot_disk", inBlock); differ(a, b) {
			d.conflict("node_config."+name, a, "boot_disk."+inBlock, b, "They describe the same disk: keep one.")
		}
	}
}

// differ reports whether two scalars are both known, and not the same.
func differ(a, b *model.Value) bool {
	first, firstKnown := a.Text()
	second, secondKnown := b.Text()
	return firstKnown && secondKnown && first != second
}

func timeouts(args *model.Value) spec.Timeouts {
	limit := func(name string) time.Duration {
		d, _ := time.ParseDuration(written(args, "timeouts", name)) // Decoding reported a bad one.
		return max(d, 0)
	}
	return spec.Timeouts{Create: limit("create"), Update: limit("update"), Delete: limit("delete")}
}
