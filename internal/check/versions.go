package check

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/spec"
)

// This file holds the rules about versions, channels and what versions dropped.

// The minor versions in which GKE changed.
const (
	basicAuthRemoved = 19
	dockerRemoved    = 24
	widerSkew        = 28
	// oldestSeen is older than anything that GKE served when this was written.
	// It only ever gives a warning, where the served versions cannot be read.
	oldestSeen = 29
)

// version is 1.X, 1.X.Y or 1.X.Y-gke.N.
type version string

var versionForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d{1,4}\.\d{1,4}(\.\d{1,4}(-.*)?)?$`)
})

func (v version) valid() bool { return versionForm().MatchString(string(v)) }

// minor needs a valid version.
func (v version) minor() int { return spec.VersionNumbers(string(v))[1] }

// compare is spec.CompareVersions, for which a malformed version equals any other.
func (v version) compare(other version) int {
	if !v.valid() || !other.valid() {
		return 0
	}
	return spec.CompareVersions(string(v), string(other))
}

// within returns the newest of served that the version stands for, or "".
func (v version) within(served []string) (newest version) {
	for _, s := range served {
		matches := s == string(v) || strings.HasPrefix(s, string(v)+".") || strings.HasPrefix(s, string(v)+"-") || v == "latest"
		if matches && version(s).valid() && (newest == "" || version(s).compare(newest) > 0) {
			newest = version(s)
		}
	}
	return newest
}

func isDefaultVersion(v string) bool { return v == "" || v == "-" }

// channel returns the declared release channel: "" if unset, and UNSPECIFIED for none.
func (c *cluster) channel() string {
	if c.api.ReleaseChannel != nil {
		return cmp.Or(c.api.ReleaseChannel.Channel, "UNSPECIFIED")
	}
	return ""
}

// served is what GKE offers a cluster.
type served struct {
	// masters is for the cluster's channel, and anywhere for all of them.
	masters, anywhere, nodes, images []string
	fallback                         version
	// scope names the channel, for a sentence.
	scope string
	// why says why masters is empty.
	why string
}

func (c *cluster) served() (s served) {
	config := c.local.ServerConfig(c.id.Project, c.id.Location)
	s = served{
		anywhere: config.Value.ValidMasterVersions, nodes: config.Value.ValidNodeVersions, images: config.Value.ValidImageTypes,
		fallback: version(config.Value.DefaultClusterVersion), scope: "in " + c.id.Location, why: cmp.Or(config.Why, "GKE's server config lists no versions for it"),
	}
	channel := c.channel()
	if live := c.kept(); channel == "" && live != nil && onChannel(live) {
		channel = live.ReleaseChannel.Channel
	}
	for _, offer := range config.Value.Channels {
		s.anywhere = slices.Concat(s.anywhere, offer.ValidVersions)
		if offer.Channel == channel {
			s.masters, s.fallback, s.scope = offer.ValidVersions, version(offer.DefaultVersion), "in the "+channel+" channel"
		}
	}
	switch {
	case len(config.Value.ValidMasterVersions) == 0:
	case channel == "UNSPECIFIED":
		s.masters = config.Value.ValidMasterVersions
	case channel == "" || len(config.Value.Channels) == 0:
		// With no channel declared, GKE picks one that has the version.
		s.masters = s.anywhere
	}
	return s
}

// masterVersion returns the version that the control plane will have, or says why it is unknown.
func (c *cluster) masterVersion() (version, string) {
	if why := cmp.Or(c.whyOpaque(), c.whyUnknown("min_master_version", "release_channel.channel")); why != "" {
		return "", why
	}
	written := version(c.api.InitialClusterVersion)
	if live := c.kept(); live != nil {
		if current := version(live.CurrentMasterVersion); current.valid() && written != "latest" && written.compare(current) <= 0 {
			return current, ""
		}
	}
	if !c.creating && !written.valid() && written != "latest" {
		return "", cmp.Or(c.live.Why, "the cluster's version is not known")
	}
	s := c.served()
	if isDefaultVersion(string(written)) {
		written = s.fallback
	}
	if resolved := cmp.Or(written.within(s.masters), written); resolved.valid() {
		return resolved, ""
	}
	return "", s.why
}

// suggest returns the served version that is closest to one that is not.
func (s served) suggest(v version, among []string) string {
	if v.valid() {
		if sameMinor := version(fmt.Sprintf("1.%d", v.minor())); sameMinor.within(among) != "" {
			return string(sameMinor)
		}
	}
	if s.fallback.valid() {
		return fmt.Sprintf("1.%d", s.fallback.minor())
	}
	return "latest"
}

// minors lists the minor versions among served ones.
func minors(served []string) (names []string) {
	var found []int
	for _, s := range served {
		if version(s).valid() {
			found = append(found, version(s).minor())
		}
	}
	slices.Sort(found)
	for _, minor := range slices.Compact(found) {
		names = append(names, fmt.Sprintf("1.%d", minor))
	}
	return names
}

// checkServed reports whether a written version passes as one of those offered.
func checkServed(c *cluster, s *subject, argument string, written version, offered func(served) []string) bool {
	if !s.knows(cause.VersionUnsupported, argument) || isDefaultVersion(string(written)) || written == "latest" {
		return true
	}
	if !written.valid() {
		fix := "Write it as 1.X, 1.X.Y, 1.X.Y-gke.N or latest."
		if bare := version(strings.TrimLeft(strings.TrimSpace(string(written)), "vV")); bare.valid() {
			fix = "Write it so:" + s.setText(argument, string(bare))
		}
		// A bare major version, or one with a loose end, may yet be taken as a prefix.
		loose := version(strings.TrimSuffix(string(written), ".")).valid() || written == "1"
		s.report(errorIf(!loose), cause.VersionUnsupported, argument, fmt.Sprintf("%q is not a version that GKE can read.", written), fix)
		return false
	}
	all := c.served()
	among := offered(all)
	switch {
	case len(among) == 0:
		s.skip(all.why, cause.VersionUnsupported)
		if written.minor() < oldestSeen {
			s.warn(cause.VersionUnsupported, argument, fmt.Sprintf("Version %s is far older than any that GKE is known to serve.", written),
				"Remove the argument to get the default, or use a version that this lists:"+gcloud("container", "get-server-config", "--location="+cmp.Or(c.id.Location, "LOCATION")))
		}
		return true
	case written.within(among) != "":
		return true
	}
	// A channel also takes a newer patch of one of its minor versions from a faster channel.
	newest := version(fmt.Sprintf("1.%d", written.minor())).within(among)
	early := newest != "" && written.compare(newest) > 0 && written.within(all.anywhere) != ""
	patches := ""
	if newest != "" {
		patches = fmt.Sprintf(" Its newest of that minor version is %s.", newest)
	}
	s.report(errorIf(!early), cause.VersionUnsupported, argument,
		fmt.Sprintf("GKE does not serve version %s %s. It serves %s.%s", written, all.scope, some(minors(among)), patches),
		"Name a minor version, which outlasts its patches, or remove the argument to get the default:"+s.setText(argument, all.suggest(written, among)))
	return false
}

func checkMasterVersion(c *cluster) {
	const argument = "min_master_version"
	written := version(c.api.InitialClusterVersion)
	if c.want.External || !c.touches(argument) {
		return
	}
	if live := c.kept(); live != nil && written.valid() {
		current := version(live.CurrentMasterVersion)
		if !current.valid() || written.compare(current) <= 0 {
			return // The argument is a floor.
		}
		if c.pass.stack.Terraform && written.minor() > current.minor()+1 {
			c.warn(cause.VersionSkew, argument, fmt.Sprintf("The control plane runs %s, and GKE upgrades it by one minor version at a time.", current),
				"Apply the next one first:"+c.setText(argument, fmt.Sprintf("1.%d", current.minor()+1)))
		}
	}
	checkServed(c, &c.subject, argument, written, func(s served) []string { return s.masters })
}

// checkChannelMove is for a cluster that changes its channel, which must have its minor version.
func checkChannelMove(c *cluster) {
	if c.kept() == nil || !c.touches("release_channel") || c.channel() == "" || c.channel() == "UNSPECIFIED" {
		return
	}
	master, why := c.masterVersion()
	offer := c.served()
	if why == "" && len(offer.masters) > 0 && !slices.Contains(minors(offer.masters), fmt.Sprintf("1.%d", master.minor())) {
		c.warn(cause.VersionUnsupported, "release_channel", fmt.Sprintf("The control plane runs %s, and GKE serves only %s %s.", master, some(minors(offer.masters)), offer.scope),
			"Stay on the present channel until the new one has this minor version, or upgrade to one that it has.")
	}
}

func checkNodeVersion(p *pool) {
	c, s, argument := p.cluster, &p.subject, "version"
	written := version(p.api.Version)
	if p.want.Kind == spec.Default {
		s, argument = &c.subject, "node_version"
		written = cmp.Or(version(c.text(argument)), written)
	}
	if p.managed || !p.touches("version", "node_version") && !s.touches(argument) || s.arg(argument) == nil {
		return
	}
	if p.live != nil && !p.creating && written.valid() && written.compare(version(p.live.Version)) <= 0 && !p.pass.stack.Terraform {
		return // slipway never lowers a version.
	}
	master, why := c.masterVersion()
	if written != version(c.api.InitialClusterVersion) && written.within([]string{string(master)}) == "" && !checkServed(c, s, argument, written, func(s served) []string {
		if len(s.nodes) == 0 {
			return nil
		}
		return slices.Concat(s.nodes, s.anywhere)
	}) {
		return
	}
	if !written.valid() || !s.unless(why, cause.VersionSkew) {
		return
	}
	behind, allowed := master.minor()-written.minor(), 3
	if master.minor() < widerSkew {
		allowed = 2
	}
	follow := "Remove the argument, so that the nodes follow the control plane"
	switch {
	case written.compare(master) > 0:
		// With neither a version nor a channel declared, the default is GKE's to choose.
		chosen := c.creating && isDefaultVersion(c.api.InitialClusterVersion) && c.channel() == "" && behind == 0
		s.report(errorIf(!chosen), cause.VersionSkew, argument, fmt.Sprintf("Nodes of version %s would be newer than the control plane, which will run %s.", written, master),
			follow+", or raise the cluster's version too:"+s.setText("min_master_version", string(written)))
	case behind > 2:
		s.report(errorIf(behind > allowed), cause.VersionSkew, argument,
			fmt.Sprintf("Nodes of version %s would be %d minor versions behind the control plane's %s, and GKE supports two.", written, behind, master),
			follow+", or raise it:"+s.setText(argument, fmt.Sprintf("1.%d", master.minor())))
	}
}

// dropped says whether the cluster's version lacks what went in a minor
// version, and whether that is sure. What asks for no old version gets a new one.
func (c *cluster) dropped(minor int) (gone, sure bool) {
	written := version(c.api.InitialClusterVersion)
	master, why := c.masterVersion()
	switch {
	case why == "" && master.minor() >= minor:
		return true, true
	case !written.valid():
		return why != "", true
	}
	offered := minors(c.served().anywhere)
	if len(offered) == 0 {
		return true, false
	}
	return version(offered[0]).minor() >= minor, true
}

func checkImage(p *pool) {
	const argument = "node_config.image_type"
	c, image := p.cluster, strings.ToUpper(p.config.ImageType)
	if !p.touches(argument) || !p.knows(cause.RemovedFeature, argument) || image == "" {
		return
	}
	offered := c.served().images
	unlisted := len(offered) > 0 && !slices.ContainsFunc(offered, func(name string) bool { return strings.EqualFold(name, image) })
	offers := ""
	if usable := slices.DeleteFunc(slices.Clone(offered), isDockerImage); len(usable) > 0 {
		offers = " It serves " + some(usable) + "."
	}
	switch {
	case isDockerImage(image):
		if gone, sure := c.dropped(dockerRemoved); gone || unlisted {
			p.report(errorIf(sure || unlisted), cause.RemovedFeature, argument,
				fmt.Sprintf("Image %s runs Docker, which GKE has refused since version 1.24.%s", image, offers),
				"Use the same image with containerd:"+p.setText(argument, strings.Replace(image, "CONTAINER_VM", "COS", 1)+"_CONTAINERD"))
		}
	case unlisted && !strings.HasPrefix(image, "CUSTOM"):
		p.fail(cause.FieldInvalid, argument, fmt.Sprintf("GKE has no image %q.%s%s", p.config.ImageType, text.DidYouMean(image, offered), offers),
			"Use one that it serves:"+p.setText(argument, cmp.Or(text.Nearest(image, offered), "COS_CONTAINERD")))
	case len(offered) == 0 && !strings.HasSuffix(image, "_CONTAINERD"):
		p.skip(c.served().why, cause.FieldInvalid)
	}
}

func isDockerImage(image string) bool {
	return slices.Contains([]string{"COS", "UBUNTU", "WINDOWS_LTSC", "WINDOWS_SAC", "CONTAINER_VM"}, image)
}

func checkRemovedFeatures(c *cluster) {
	if !c.creating {
		return
	}
	// Today's spellings have no place for these, so they are read as written.
	written := subject{Source: sourceOf(c.Instance), pass: c.pass, maybe: c.maybe, unseen: c.unseen}
	if written.text("master_auth.username") != "" {
		if gone, sure := c.dropped(basicAuthRemoved); gone {
			written.report(errorIf(sure), cause.RemovedFeature, "master_auth.username", "GKE has refused basic authentication since version 1.19.",
				"Remove username and password from master_auth, and get credentials for kubectl with `slipway kubeconfig`.")
		}
	}
	if written.is("pod_security_policy_config.enabled", true) {
		written.warn(cause.RemovedFeature, "pod_security_policy_config", "Kubernetes dropped PodSecurityPolicy in version 1.25, and GKE is likely to refuse it.",
			"Remove the block, and use Pod Security admission.")
	}
	for argument, legacy := range map[string]string{"logging_service": "logging.googleapis.com", "monitoring_service": "monitoring.googleapis.com"} {
		if c.text(argument) == legacy {
			c.warn(cause.RemovedFeature, argument, fmt.Sprintf("%q is legacy Stackdriver, which GKE dropped in version 1.15 and is likely to refuse.", legacy),
				"Use its successor:"+c.setText(argument, legacy+"/kubernetes"))
		}
	}
}

func checkManagement(p *pool) {
	c := p.cluster
	var off []string
	for _, name := range []string{"auto_upgrade", "auto_repair"} {
		if p.is("management."+name, false) && (p.touches("management."+name) || c.touches("release_channel") && !c.creating) {
			off = append(off, name)
		}
	}
	channel := c.channel()
	if len(off) == 0 || channel == "UNSPECIFIED" || !p.unless(cmp.Or(c.whyOpaque(), c.whyUnknown("release_channel.channel")), cause.ChannelNeedsAutoUpgrade) {
		return
	}
	if live := c.kept(); channel == "" && live != nil && !onChannel(live) {
		return
	}
	argument := "management." + off[0]
	message := fmt.Sprintf("On the %[2]s channel, GKE has refused pools with %[1]s off.", some(off), channel)
	if channel == "" {
		message = fmt.Sprintf("With no release_channel set, GKE puts the cluster on one, where it has refused pools with %s off.", some(off))
	}
	// GKE once refused auto_repair = false too, but today's takes it.
	sure := channel != "" && off[0] == "auto_upgrade"
	p.report(errorIf(sure), cause.ChannelNeedsAutoUpgrade, argument, message,
		"Turn it on, and hold upgrades back with a maintenance exclusion if you must:"+p.set(argument, cty.True))
}

func onChannel(live *container.Cluster) bool {
	return live.ReleaseChannel != nil && live.ReleaseChannel.Channel != "" && live.ReleaseChannel.Channel != "UNSPECIFIED"
}
