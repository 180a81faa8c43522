package load

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/diag"
	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

func (q *query) versions(name string) (cty.Value, error) {
	if slices.Contains(q.sources[q.instance.Type].arguments, name) {
		return cty.NilVal, nil
	}
	body := q.instance.Body
	project, noProject := q.required("project", q.provider.project)
	location, noLocation := q.required("location", written(body.Get("zone")).or(written(body.Get("region"))).or(q.provider.location()))
	prefix, noPrefix := q.argument("version_prefix", setting{})
	if err := cmp.Or(noProject, noLocation, noPrefix); err != nil {
		return cty.NilVal, err
	}
	parent := spec.ID{Project: project, Location: path.Base(location)}.Parent()
	server, err := q.reads.versions.once(q, parent, func(ctx context.Context, c *gcp.Client) (*container.ServerConfig, error) {
		return c.GKE.Projects.Locations.GetServerConfig(parent).Context(ctx).Do()
	})
	if err != nil {
		return cty.NilVal, err
	}
	unserved := fmt.Sprintf("GKE serves no version in %s that starts with %q", location, prefix)
	// matching keeps GKE's order, which is newest first.
	matching := func(versions []string) ([]string, error) {
		versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !strings.HasPrefix(v, prefix) })
		if len(versions) > 0 {
			return versions, nil
		}
		if q.unserved[q.instance.Address] = true; q.overlookUnserved {
			return nil, unknownError(unserved)
		}
		return nil, nil
	}
	valid := func(versions []string) (cty.Value, error) {
		versions, err := matching(versions)
		if err != nil {
			return cty.NilVal, err
		}
		return stringList(versions), nil
	}
	latest := func(versions []string) (cty.Value, error) {
		versions, err := matching(versions)
		if len(versions) == 0 {
			return cty.NilVal, cmp.Or(err, fmt.Errorf("%s, so there is no %s; change version_prefix", unserved, name))
		}
		return cty.StringVal(versions[0]), nil
	}
	switch name {
	case "latest_master_version":
		return latest(server.ValidMasterVersions)
	case "latest_node_version":
		return latest(server.ValidNodeVersions)
	case "valid_master_versions":
		return valid(server.ValidMasterVersions)
	case "valid_node_versions":
		return valid(server.ValidNodeVersions)
	case "default_cluster_version":
		return expected("default version", server.DefaultClusterVersion)
	case "id":
		return cty.StringVal(parent), nil
	}
	byChannel := map[string]string{}
	for _, channel := range gcp.Present(server.Channels) {
		switch name {
		case "release_channel_default_version":
			byChannel[channel.Channel] = channel.DefaultVersion
		case "release_channel_upgrade_target_version":
			byChannel[channel.Channel] = channel.UpgradeTargetVersion
		case "release_channel_latest_version":
			if versions, err := matching(channel.ValidVersions); err != nil {
				return cty.NilVal, fmt.Errorf("%w in the %s channel", err, channel.Channel)
			} else if len(versions) > 0 {
				byChannel[channel.Channel] = versions[0]
			}
		}
	}
	return stringMap(byChannel), nil
}

// evaluateExisting is evaluate for Options.Existing. GKE retires versions, and
// files that built a cluster must still be able to show and destroy it. If they
// fail as they are, what a version_prefix no longer matches is taken as unknown,
// which is still an error anywhere but in a version argument or an output.
func (l *loader) evaluateExisting() *evaluation {
	e := l.evaluate()
	if !e.diags.HasErrors() || len(l.unserved) == 0 {
		return e
	}
	l.overlookUnserved = true
	return l.evaluate()
}

// dropUnservedVersions unsets the versions in a cluster's or pool's block that
// are unknown because of evaluateExisting.
func (e *evaluation) dropUnservedVersions(block *model.Value) {
	if !e.overlookUnserved || block == nil {
		return
	}
	unserved := func(ref model.Ref) bool { return e.unserved[ref.Address] }
	for _, name := range []string{"min_master_version", "node_version", "version"} {
		if v := block.Args[name]; v.Unknown() && !v.Failed && slices.ContainsFunc(v.Refs, unserved) {
			delete(block.Args, name)
			e.diags = append(e.diags, diag.Warning(v.Range, name+" is passed over", v.Why+". Change version_prefix before the next apply."))
		}
	}
	for _, pool := range block.Args["node_pool"].List() {
		e.dropUnservedVersions(pool)
	}
}
