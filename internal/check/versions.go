package check

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/api/container/v1"

	"slipway/internal/fields"
	"slipway/internal/spec"
)

// This file works out which versions GKE offers a cluster, and which it will run.

const (
	masterVersionArg = "min_master_version"
	channelArg       = "release_channel.channel"
	// noChannel is the name for not being on a release channel.
	noChannel = "UNSPECIFIED"

	latest spec.Version = "latest"
)

// isDefaultVersion reports whether a written version leaves the choice to GKE.
func isDefaultVersion(v spec.Version) bool { return v == "" || v == "-" }

// newestMatch returns the newest of the served versions that a written one stands for, or "".
func newestMatch(written spec.Version, served []string) (newest spec.Version) {
	prefix := string(written)
	for _, name := range served {
		matches := written == latest || name == prefix || strings.HasPrefix(name, prefix+".") || strings.HasPrefix(name, prefix+"-")
		if version := spec.Version(name); matches && version.Valid() && (newest == "" || version.Compare(newest) > 0) {
			newest = version
		}
	}
	return newest
}

// minorsOf lists the minor versions among served ones, oldest first.
func minorsOf(served []string) (names []string) {
	var minors []int
	for _, name := range served {
		if version := spec.Version(name); version.Valid() {
			minors = append(minors, version.Minor())
		}
	}
	slices.Sort(minors)
	for _, minor := range slices.Compact(minors) {
		names = append(names, string(spec.MinorVersion(minor)))
	}
	return names
}

// declaredChannel returns the cluster's release channel: "" if it is not set, and noChannel for none.
func (c *cluster) declaredChannel() string {
	if c.api.ReleaseChannel == nil {
		return ""
	}
	return cmp.Or(c.api.ReleaseChannel.Channel, noChannel)
}

// liveChannel returns the channel that a cluster, which may be nil, is on, or "".
func liveChannel(live *container.Cluster) string {
	if live == nil || live.ReleaseChannel == nil || live.ReleaseChannel.Channel == noChannel {
		return ""
	}
	return live.ReleaseChannel.Channel
}

// served is what GKE offers a cluster.
type served struct {
	// masters are the versions of the cluster's channel, and inAnyChannel those of all channels.
	masters, inAnyChannel []string
	nodes, images         []string
	defaultVersion        spec.Version
	// where names the channel or the location, for a sentence.
	where string
	// whyEmpty says why masters is empty, if it is.
	whyEmpty string
}

func (c *cluster) served() served {
	fact := c.local.ServerConfig(c.id.Project, c.id.Location)
	config := fact.Value
	s := served{
		inAnyChannel: config.ValidMasterVersions, nodes: config.ValidNodeVersions, images: config.ValidImageTypes,
		defaultVersion: spec.Version(config.DefaultClusterVersion), where: "in " + c.id.Location,
		whyEmpty: cmp.Or(fact.Why, "GKE's server config lists no versions for it"),
	}
	channel := cmp.Or(c.declaredChannel(), liveChannel(c.liveIfKept()))
	for _, offer := range config.Channels {
		s.inAnyChannel = slices.Concat(s.inAnyChannel, offer.ValidVersions)
		if offer.Channel == channel {
			s.masters, s.defaultVersion, s.where = offer.ValidVersions, spec.Version(offer.DefaultVersion), "in the "+channel+" channel"
		}
	}
	switch {
	case len(config.ValidMasterVersions) == 0:
	case channel == noChannel:
		s.masters = config.ValidMasterVersions
	case channel == "" || len(config.Channels) == 0:
		s.masters = s.inAnyChannel // With no channel declared, GKE picks one that has the version.
	}
	return s
}

// nodeVersions returns the versions that a pool may have, or none if they are not known.
func (s served) nodeVersions() []string {
	if len(s.nodes) == 0 {
		return nil
	}
	return slices.Concat(s.nodes, s.inAnyChannel)
}

// closestTo returns the version to suggest in place of one that is not among those offered.
func (s served) closestTo(written spec.Version, offered []string) spec.Version {
	if sameMinor := spec.MinorVersion(written.Minor()); newestMatch(sameMinor, offered) != "" {
		return sameMinor
	}
	if s.defaultVersion.Valid() {
		return spec.MinorVersion(s.defaultVersion.Minor())
	}
	return latest
}

func (c *cluster) writtenVersion() spec.Version { return spec.Version(c.api.InitialClusterVersion) }

// currentVersion returns the version of the control plane that stays, or "".
func (c *cluster) currentVersion() spec.Version {
	if live := c.liveIfKept(); live != nil && spec.Version(live.CurrentMasterVersion).Valid() {
		return spec.Version(live.CurrentMasterVersion)
	}
	return ""
}

// emulatedVersion returns the older minor version that the control plane still
// acts as, during the first part of a two-step upgrade. Otherwise it returns "".
func (c *cluster) emulatedVersion() spec.Version {
	if live := c.liveIfKept(); live != nil && fields.Emulates(live) {
		return spec.MinorVersion(fields.NodeVersionCap(live).Minor())
	}
	return ""
}

// masterVersion returns the version that the control plane will have, or says why it is unknown.
func (c *cluster) masterVersion() (version spec.Version, whyUnknown string) {
	if why := c.whySettingUnknown(masterVersionArg, channelArg); why != "" {
		return "", why
	}
	written, current := c.writtenVersion(), c.currentVersion()
	// The written version is only a floor.
	raises := written == latest || (written.Valid() && written.Compare(current) > 0)
	if current != "" && !raises {
		return current, ""
	}
	if !c.creating && !written.Valid() && written != latest {
		return "", cmp.Or(c.live.Why, "the cluster's version is not known")
	}
	s := c.served()
	if isDefaultVersion(written) {
		written = s.defaultVersion
	}
	if resolved := cmp.Or(newestMatch(written, s.masters), written); resolved.Valid() {
		return resolved, ""
	}
	return "", s.whyEmpty
}
