package fields

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// Cluster decodes a google_container_cluster, with its default, throwaway and
// inline pools. The result is never nil, and its ID holds only what is written.
// Errors are real mistakes in either mode; each warning's Extra is a Note.
func Cluster(instance *model.Instance, mode Mode) (*spec.Cluster, hcl.Diagnostics) {
	d := &decoder{instance: instance, table: clusterTable(), mode: mode, autopilot: isOn(instance.Body.Get("enable_autopilot"))}
	final := providerDefaults(d.autopilot)
	args := d.decode(final)
	d.translateRetired(args, final)
	d.networking(args, final)
	d.services(args, final)
	d.fleet(args.Get("fleet"), final)
	d.maintenance(args.Get("maintenance_policy"))
	d.upgradeStrategy(args.Get("cluster_autoscaling", "auto_provisioning_defaults", "upgrade_settings"))
	sendAsProviderDoes(final)
	tidyCluster(final)

	cluster := &spec.Cluster{
		Source:             spec.Source{Instance: instance, Args: args, Ignored: d.ignoredPaths()},
		ID:                 spec.ID{Project: written(args, "project"), Location: written(args, "location"), Cluster: final.Name},
		DeletionProtection: !whenOff(args.Get("deletion_protection")),
		Timeouts:           timeouts(args),
	}
	cluster.Abandon, cluster.PreventDestroy = deletionPolicy(instance, args)
	if !d.autopilot {
		d.movePools(cluster, final)
	} else if final.NodeConfig != nil {
		d.finishNodeConfig(final.NodeConfig, args.Get("node_config"))
	}
	cluster.Final, cluster.API = final, forCreate(final, mode)
	return cluster, d.diags
}

// providerDefaults returns what the provider sends for a cluster with no arguments.
func providerDefaults(autopilot bool) *container.Cluster {
	return &container.Cluster{
		NetworkConfig: &container.NetworkConfig{EnableIntraNodeVisibility: autopilot},
		ControlPlaneEndpointsConfig: &container.ControlPlaneEndpointsConfig{
			DnsEndpointConfig: &container.DNSEndpointConfig{
				ForceSendFields: []string{"AllowExternalTraffic", "EnableK8sCertsViaDns", "EnableK8sTokensViaDns"},
			},
			IpEndpointsConfig: &container.IPEndpointsConfig{
				Enabled: true, EnablePublicEndpoint: true, ForceSendFields: []string{"GlobalAccess"},
			},
		},
	}
}

// sendAsProviderDoes adds and drops the fields that the provider does.
func sendAsProviderDoes(c *container.Cluster) {
	if private := c.PrivateClusterConfig; private != nil {
		private.EnablePrivateNodes = c.NetworkConfig.DefaultEnablePrivateNodes
	}
	if admission := orZero(c.Autopilot).PrivilegedAdmissionConfig; admission != nil {
		if len(admission.AllowlistPaths) == 0 || slices.Equal(admission.AllowlistPaths, []string{anyPartner}) {
			c.Autopilot.PrivilegedAdmissionConfig = nil
		}
	}
	if defaults := orZero(c.Autoscaling).AutoprovisioningNodePoolDefaults; defaults != nil && defaults.UpgradeSettings == nil {
		defaults.UpgradeSettings = &container.UpgradeSettings{}
	}
}

// written returns the string at path, or "" if it is absent or unknown.
func written(args *model.Value, path ...string) string {
	s, _ := args.Get(path...).Text()
	return s
}

// movePools moves the pools out of the decoded cluster, into cluster.Pools and
// cluster.RemovedDefaultPool.
func (d *decoder) movePools(cluster *spec.Cluster, final *container.Cluster) {
	args := cluster.Args
	version := args.Get("node_version")
	var versionTaken bool
	if inline := args.Get("node_pool"); inline != nil {
		d.inlineOnly(args)
		versionTaken = d.addInlinePools(cluster, final, inline.Items)
	} else {
		d.addPool(cluster, spec.Default, defaultPoolSource(cluster.Source), &container.NodePool{
			Name: spec.DefaultPoolName, InitialNodeCount: final.InitialNodeCount,
			Config: final.NodeConfig, Version: final.CurrentNodeVersion,
		})
		versionTaken = cluster.RemovedDefaultPool == nil
	}
	if version != nil && !version.Unknown() && !versionTaken {
		d.note(NoEffect, version, "Argument has no effect", "node_version is for the default pool alone. Set version on each pool instead.")
	}
	final.NodePools, final.NodeConfig, final.InitialNodeCount, final.CurrentNodeVersion = nil, nil, 0, ""
}

// addInlinePools adds the pools of node_pool blocks. It reports whether one of
// them took the cluster's node_version.
func (d *decoder) addInlinePools(cluster *spec.Cluster, final *container.Cluster, blocks []*model.Value) (versionTaken bool) {
	version := cluster.Args.Get("node_version")
	decoded := final.NodePools // It has an element for each block that is known.
	byName := map[string]*model.Value{}
	for i, block := range blocks {
		if block.Unknown() {
			continue
		}
		pool := decoded[0]
		decoded = decoded[1:]
		if first := byName[pool.Name]; first != nil && pool.Name != "" {
			d.fail(block.Get("name"), "Duplicate pool", "Another node_pool%s has the same name.", line(first))
		}
		byName[pool.Name] = block
		if version != nil && pool.Name == spec.DefaultPoolName && block.Args["version"] == nil {
			block.Args["version"], pool.Version, versionTaken = version, final.CurrentNodeVersion, true
		}
		d.addPool(cluster, spec.Inline, spec.Source{Instance: d.instance, Args: block, Ignored: d.inlineIgnored(i)}, pool)
	}
	return versionTaken
}

// defaultPoolSource returns the arguments of a cluster that describe its
// default pool, under the names that they have in a pool.
func defaultPoolSource(cluster spec.Source) spec.Source {
	source := spec.Source{Instance: cluster.Instance, Args: &model.Value{Range: cluster.Args.Range, Args: map[string]*model.Value{}}}
	names := []struct{ inCluster, inPool string }{
		{"node_config", "node_config"}, {"initial_node_count", "initial_node_count"}, {"node_version", "version"},
	}
	for _, name := range names {
		if v := cluster.Args.Args[name.inCluster]; v != nil {
			source.Args.Args[name.inPool] = v
		}
		for _, path := range cluster.Ignored {
			if rest, ok := strings.CutPrefix(path, name.inCluster); ok {
				source.Ignored = append(source.Ignored, name.inPool+rest)
			}
		}
	}
	return source
}

func (d *decoder) addPool(cluster *spec.Cluster, kind spec.PoolKind, source spec.Source, api *container.NodePool) {
	pool := d.finishPool(kind, api, source)
	pool.Abandon, pool.PreventDestroy, pool.Timeouts = cluster.Abandon, cluster.PreventDestroy, cluster.Timeouts
	if api.Name == spec.DefaultPoolName && isOn(cluster.Args.Get("remove_default_node_pool")) {
		cluster.RemovedDefaultPool = pool
	} else {
		cluster.Pools = append(cluster.Pools, pool)
	}
}

// Complete fills in what depends on the cluster's ID and on its provider. It
// may be called again.
func Complete(cluster *spec.Cluster) {
	if cluster == nil || cluster.API == nil {
		return
	}
	id := cluster.ID
	region := "regions/" + spec.Region(id.Location) + "/subnetworks"
	for _, c := range []*container.Cluster{cluster.API, cluster.Final} {
		if c == nil {
			continue
		}
		if id.Project != "" && id.Location != "" {
			c.Network = computePath(c.Network, id.Project, "global/networks")
			c.Subnetwork = computePath(c.Subnetwork, id.Project, region)
			for _, ranges := range orZero(c.IpAllocationPolicy).AdditionalIpRangesConfigs {
				ranges.Subnetwork = computePath(ranges.Subnetwork, id.Project, region)
			}
		}
		if len(c.Locations) > 0 && spec.IsZone(id.Location) && !slices.Contains(c.Locations, id.Location) {
			c.Locations = append([]string{id.Location}, c.Locations...)
		}
		if labels := defaultLabels(cluster.Instance); len(labels) > 0 {
			maps.Copy(labels, c.ResourceLabels)
			c.ResourceLabels = labels
		}
	}
}

// computePath returns the relative path of a network or subnet that is given by
// name, by a shorter path or by URL.
func computePath(link, project, collection string) string {
	if i := strings.Index(link, "projects/"); i >= 0 {
		return link[i:]
	}
	switch steps := strings.Split(link, "/"); {
	case link == "":
		return ""
	case len(steps) == 1:
		return "projects/" + project + "/" + collection + "/" + link
	case steps[0] == "global" || steps[0] == "regions":
		return "projects/" + project + "/" + link
	case len(steps) == 2 && collection == "global/networks":
		return "projects/" + steps[0] + "/" + collection + "/" + steps[1]
	case len(steps) == 3:
		return "projects/" + steps[0] + "/regions/" + steps[1] + "/subnetworks/" + steps[2]
	}
	return link
}

func providerBody(instance *model.Instance) *model.Value {
	if instance == nil || instance.Provider == nil {
		return nil
	}
	return instance.Provider.Body
}

func defaultLabels(instance *model.Instance) map[string]string {
	declared := providerBody(instance).Get("default_labels")
	labels := map[string]string{}
	for _, key := range declared.Keys() {
		if label, known := declared.Get(key).Text(); known {
			labels[key] = label
		}
	}
	return labels
}

// deletionPolicy reads deletion_policy, which the provider block may give too.
func deletionPolicy(instance *model.Instance, args *model.Value) (abandon, prevent bool) {
	policy := strings.ToUpper(cmp.Or(written(args, "deletion_policy"), written(providerBody(instance), "deletion_policy")))
	return policy == "ABANDON", policy == "PREVENT" || instance.Lifecycle.PreventDestroy
}

// translateRetired rewrites the retired arguments that have a present-day equivalent.
func (d *decoder) translateRetired(args *model.Value, final *container.Cluster) {
	root := reflect.ValueOf(final)
	if v := d.instance.Body.Get("enable_binary_authorization"); isOn(v) && args.Args["binary_authorization"] == nil {
		args.Args["binary_authorization"] = d.blocks(d.table.byName["binary_authorization"], &model.Value{
			Range: v.Range,
			Args:  map[string]*model.Value{"evaluation_mode": literal(v, "PROJECT_SINGLETON_POLICY_ENFORCE")},
		}, root)
	}
	if v := d.instance.Body.Get("ip_allocation_policy", "use_ip_aliases"); whenOff(v) && args.Args["networking_mode"] == nil {
		args.Args["networking_mode"] = literal(v, "ROUTES")
	}
}
