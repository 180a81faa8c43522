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

// versions returns an attribute of google_container_engine_versions.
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
	filter := versionFilter{query: q, location: location, prefix: prefix}
	switch name {
	case "latest_master_version":
		return filter.latest(name, server.ValidMasterVersions)
	case "latest_node_version":
		return filter.latest(name, server.ValidNodeVersions)
	case "valid_master_versions":
		return filter.list(server.ValidMasterVersions)
	case "valid_node_versions":
		return filter.list(server.ValidNodeVersions)
	case "default_cluster_version":
		return expected("default version", server.DefaultClusterVersion)
	case "id":
		return cty.StringVal(parent), nil
	}
	return filter.byChannel(name, gcp.Present(server.Channels))
}

// versionFilter applies a version_prefix.
type versionFilter struct {
	*query
	location, prefix string
}

func (f versionFilter) noneServed() string {
	return fmt.Sprintf("GKE serves no version in %s that starts with %q", f.location, f.prefix)
}

// matching keeps GKE's order, which is newest first.
func (f versionFilter) matching(versions []string) ([]string, error) {
	versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !strings.HasPrefix(v, f.prefix) })
	if len(versions) > 0 {
		return versions, nil
	}
	f.unserved[f.instance.Address] = true
	if f.overlookUnserved {
		return nil, unknownError(f.noneServed())
	}
	return nil, nil
}

func (f versionFilter) list(versions []string) (cty.Value, error) {
	versions, err := f.matching(versions)
	if err != nil {
		return cty.NilVal, err
	}
	return model.StringList(versions), nil
}

func (f versionFilter) latest(attribute string, versions []string) (cty.Value, error) {
	versions, err := f.matching(versions)
	if len(versions) == 0 {
		return cty.NilVal, cmp.Or(err, fmt.Errorf("%s, so there is no %s; change version_prefix", f.noneServed(), attribute))
	}
	return cty.StringVal(versions[0]), nil
}

// byChannel returns one of the release_channel_* attributes.
func (f versionFilter) byChannel(attribute string, channels []*container.ReleaseChannelConfig) (cty.Value, error) {
	byChannel := map[string]string{}
	for _, channel := range channels {
		switch attribute {
		case "release_channel_default_version":
			byChannel[channel.Channel] = channel.DefaultVersion
		case "release_channel_upgrade_target_version":
			byChannel[channel.Channel] = channel.UpgradeTargetVersion
		case "release_channel_latest_version":
			versions, err := f.matching(channel.ValidVersions)
			if err != nil {
				return cty.NilVal, fmt.Errorf("%w in the %s channel", err, channel.Channel)
			}
			if len(versions) > 0 {
				byChannel[channel.Channel] = versions[0]
			}
		}
	}
	return model.StringMap(byChannel), nil
}

// dropUnservedVersions unsets the versions in a cluster's or pool's block that
// are unknown because of overlookUnserved.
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
