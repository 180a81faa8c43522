package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/fields"
	"slipway/internal/spec"
)

// This file holds the rules about versions and release channels.

const (
	// From widerSkewSince on, Kubernetes lets nodes lag one minor version more than spec.MaxSkew, and GKE may too.
	widerSkewSince = 28
	// oldestSeenMinor is older than anything that GKE served when this was written.
	// It only ever gives a warning, where the served versions cannot be read.
	oldestSeenMinor = 29
)

// versionRequest is a version that a cluster or pool asks for.
type versionRequest struct {
	*subject
	cluster  *cluster
	argument string
	written  spec.Version
}

// passes reports whether the version may be one that GKE offers. If not, it has made a finding.
func (r versionRequest) passes(offeredOf func(served) []string) bool {
	if !r.canCheckArguments(cause.VersionUnsupported, r.argument) || isDefaultVersion(r.written) || r.written == latest {
		return true
	}
	if !r.written.Valid() {
		r.reportMalformed()
		return false
	}
	all := r.cluster.served()
	offered := offeredOf(all)
	if len(offered) == 0 {
		r.notChecked(all.whyEmpty, cause.VersionUnsupported)
		r.checkAge()
		return true
	}
	if newestMatch(r.written, offered) == "" {
		r.reportUnserved(all, offered)
		return false
	}
	return true
}

func (r versionRequest) reportMalformed() {
	written := string(r.written)
	fix := "Write it as 1.X, 1.X.Y, 1.X.Y-gke.N or latest."
	if bare := strings.TrimLeft(strings.TrimSpace(written), "vV"); spec.Version(bare).Valid() {
		fix = "Write it so:" + r.setText(r.argument, bare)
	}
	// A bare major version, or one that ends in a dot, may yet be taken as a prefix.
	mayBePrefix := written == "1" || spec.Version(strings.TrimSuffix(written, ".")).Valid()
	r.report(errorIf(!mayBePrefix), cause.VersionUnsupported, r.argument, fmt.Sprintf("%q is not a version that GKE can read.", written), fix)
}

// checkAge goes by the number alone, where the served versions are not known.
func (r versionRequest) checkAge() {
	if r.written.Minor() < oldestSeenMinor {
		r.warn(cause.VersionUnsupported, r.argument,
			fmt.Sprintf("Version %s is far older than any that GKE is known to serve.", r.written),
			"Remove the argument to get the default, or use a version that this lists:"+
				gcloud("container get-server-config", "--location="+cmp.Or(r.cluster.id.Location, "LOCATION")))
	}
}

func (r versionRequest) reportUnserved(all served, offered []string) {
	message := fmt.Sprintf("GKE does not serve version %s %s. It serves %s.", r.written, all.where, text.List(minorsOf(offered)))
	newestPatch := newestMatch(spec.MinorVersion(r.written.Minor()), offered)
	if newestPatch != "" {
		message += fmt.Sprintf(" Its newest of that minor version is %s.", newestPatch)
	}
	// A channel also takes a newer patch of one of its minor versions from a faster channel.
	fromFasterChannel := newestPatch != "" && r.written.Compare(newestPatch) > 0 && newestMatch(r.written, all.inAnyChannel) != ""
	r.report(errorIf(!fromFasterChannel), cause.VersionUnsupported, r.argument, message,
		"Name a minor version, which outlasts its patches, or remove the argument to get the default:"+
			r.setText(r.argument, string(all.closestTo(r.written, offered))))
}

func checkMasterVersion(c *cluster) {
	if c.want.DeclaredElsewhere || !c.sends(masterVersionArg) {
		return
	}
	if written, current := c.writtenVersion(), c.currentVersion(); c.liveIfKept() != nil && written.Valid() {
		if current == "" || written.Compare(current) <= 0 {
			return // The argument is only a floor.
		}
		c.checkMinorUpgrade(current, written)
	}
	versionRequest{&c.subject, c, masterVersionArg, c.writtenVersion()}.passes(func(s served) []string { return s.masters })
}

func (c *cluster) checkMinorUpgrade(from, to spec.Version) {
	switch emulated := c.emulatedVersion(); {
	case emulated != "" && to.Minor() > from.Minor():
		c.fail(cause.VersionSkew, masterVersionArg,
			fmt.Sprintf("The control plane runs %s but still emulates %s, and GKE starts no other minor upgrade until that ends.", from, emulated),
			c.completeUpgrade())
	case c.underTerraform() && to.Minor() > from.Minor()+1:
		c.warn(cause.VersionSkew, masterVersionArg,
			fmt.Sprintf("The control plane runs %s, and GKE upgrades it by one minor version at a time.", from),
			"Apply the next one first:"+c.setText(masterVersionArg, string(spec.MinorVersion(from.Minor()+1))))
	}
}

// completeUpgrade returns the fix for what must wait until the control plane no longer emulates an older version.
func (c *cluster) completeUpgrade() string {
	return "Wait for GKE to complete the upgrade, or complete it now, after which it cannot be rolled back:" +
		"\n  " + (&fields.EmulationError{Cluster: c.id}).Command()
}

// checkChannelMove is for a cluster that changes its channel, which must have its minor version.
func checkChannelMove(c *cluster) {
	channel := c.declaredChannel()
	if c.liveIfKept() == nil || !c.sends("release_channel") || channel == "" || channel == noChannel {
		return
	}
	master, whyUnknown := c.masterVersion()
	offer := c.served()
	minors := minorsOf(offer.masters)
	if whyUnknown == "" && len(minors) > 0 && !slices.Contains(minors, string(spec.MinorVersion(master.Minor()))) {
		c.warn(cause.VersionUnsupported, "release_channel",
			fmt.Sprintf("The control plane runs %s, and GKE serves only %s %s.", master, text.List(minors), offer.where),
			"Stay on the present channel until the new one has this minor version, or upgrade to one that it has.")
	}
}

// requestedVersion returns the version that the pool asks GKE for in this run, if it asks for one.
func (p *pool) requestedVersion() (versionRequest, bool) {
	c := p.cluster
	r := versionRequest{&p.subject, c, "version", spec.Version(p.api.Version)}
	if p.want.Kind == spec.Default {
		r = versionRequest{&c.subject, c, "node_version", cmp.Or(spec.Version(c.text("node_version")), r.written)}
	}
	sent := p.sends("version", "node_version") || r.sends(r.argument)
	if p.byAutopilot || !sent || r.arg(r.argument) == nil {
		return r, false
	}
	// slipway never lowers a version.
	lowers := !p.creating && p.live != nil && r.written.Valid() && r.written.Compare(spec.Version(p.live.Version)) <= 0
	return r, !lowers || p.underTerraform()
}

func checkNodeVersion(p *pool) {
	r, requested := p.requestedVersion()
	if !requested {
		return
	}
	c := p.cluster
	master, whyUnknown := c.masterVersion()
	sameAsMaster := r.written == c.writtenVersion() || newestMatch(r.written, []string{string(master)}) != ""
	if !sameAsMaster && !r.passes(served.nodeVersions) {
		return
	}
	if r.written.Valid() && r.canCheck(whyUnknown, cause.VersionSkew) {
		r.checkSkew(master)
	}
}

// checkSkew compares the nodes' version with the control plane's.
func (r versionRequest) checkSkew(master spec.Version) {
	const follow = "Remove the argument, so that the nodes follow the control plane"
	c, behind := r.cluster, master.Minor()-r.written.Minor()
	switch emulated := c.emulatedVersion(); {
	case emulated != "" && r.written.Minor() > emulated.Minor():
		r.fail(cause.VersionSkew, r.argument,
			fmt.Sprintf("The control plane still emulates %s, and nodes of version %s would be newer than that.", emulated, r.written),
			c.completeUpgrade())
	case r.written.Compare(master) > 0:
		// With neither a version nor a channel declared, GKE may choose another patch.
		gkeChooses := c.creating && isDefaultVersion(c.writtenVersion()) && c.declaredChannel() == "" && behind == 0
		r.report(errorIf(!gkeChooses), cause.VersionSkew, r.argument,
			fmt.Sprintf("Nodes of version %s would be newer than the control plane, which will run %s.", r.written, master),
			follow+", or raise the cluster's version too:"+r.setText(masterVersionArg, string(r.written)))
	case behind > spec.MaxSkew:
		mayBeAllowed := behind == spec.MaxSkew+1 && master.Minor() >= widerSkewSince
		r.report(errorIf(!mayBeAllowed), cause.VersionSkew, r.argument,
			fmt.Sprintf("Nodes of version %s would be %d minor versions behind the control plane's %s, and GKE supports two.",
				r.written, behind, master),
			follow+", or raise it:"+r.setText(r.argument, string(cmp.Or(emulated, spec.MinorVersion(master.Minor())))))
	}
}

// checkManagement is for a pool that turns off what a release channel keeps on.
func checkManagement(p *pool) {
	c := p.cluster
	off, channel := p.managementTurnedOff(), c.declaredChannel()
	if len(off) == 0 || channel == noChannel || c.api.EnableKubernetesAlpha {
		return
	}
	if !p.canCheck(c.whySettingUnknown(channelArg), cause.ChannelNeedsAutoUpgrade) {
		return
	}
	if channel == "" && c.liveIfKept() != nil && liveChannel(c.liveIfKept()) == "" {
		return
	}
	message := fmt.Sprintf("On the %s channel, GKE has refused pools with %s off.", channel, text.List(off))
	if channel == "" {
		message = fmt.Sprintf("With no release_channel set, GKE puts the cluster on one, where it has refused pools with %s off.", text.List(off))
	}
	// GKE once refused auto_repair = false too, but today's takes it.
	argument := "management." + off[0]
	p.report(errorIf(channel != "" && off[0] == "auto_upgrade"), cause.ChannelNeedsAutoUpgrade, argument, message,
		"Turn it on, and hold upgrades back with a maintenance exclusion if you must:"+p.set(argument, cty.True))
}

// checkAlphaManagement is for a pool of an alpha cluster, which GKE neither upgrades nor repairs.
func checkAlphaManagement(p *pool) {
	if !p.cluster.api.EnableKubernetesAlpha {
		return
	}
	for _, argument := range []string{"management.auto_upgrade", "management.auto_repair"} {
		if p.isTrue(argument) && p.sends(argument) {
			p.fail(cause.FieldInvalid, argument,
				"GKE refuses "+p.nameOf(argument)+" in a cluster with enable_kubernetes_alpha.", "Turn it off:"+p.set(argument, cty.False))
		}
	}
}

// managementTurnedOff lists the settings under management that are sent as false.
func (p *pool) managementTurnedOff() (off []string) {
	names := []string{"auto_upgrade", "auto_repair"}
	if p.mayHaveExpiringNodes() {
		names = []string{"auto_upgrade"} // Google itself creates such pools with auto-repair off.
	}
	changesChannel := !p.cluster.creating && p.cluster.sends("release_channel")
	for _, name := range names {
		if argument := "management." + name; p.isFalse(argument) && (p.sends(argument) || changesChannel) {
			off = append(off, name)
		}
	}
	return off
}

// mayHaveExpiringNodes reports whether the pool may use flex-start or queued provisioning, whose nodes expire.
func (p *pool) mayHaveExpiringNodes() bool {
	const flexStart, queued = "node_config.flex_start", "queued_provisioning.enabled"
	return p.isTrue(flexStart) || p.isTrue(queued) || p.whyUnknown(flexStart, queued) != ""
}
