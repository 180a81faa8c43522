package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/api/container/v1"

	"slipway/internal/base/text"
	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

const (
	// supportNotice is how long before the end of support a warning is given.
	// It is also the longest that an emergency exclusion can put the upgrade off.
	supportNotice = 90 * 24 * time.Hour
	// advisoryLimit is how long a read may take that a run can do without.
	advisoryLimit = 3 * time.Second
	// readsAtOnce bounds the clusters that are asked at the same time.
	readsAtOnce = 32
)

// Support says how long GKE supports a cluster's version, and what follows it.
type Support struct {
	ID      spec.ID      `json:"id"`
	Version spec.Version `json:"version"`
	// Ends is the end of support on the cluster's channel. It is zero if GKE gives none.
	Ends time.Time `json:"ends,omitzero"`
	// Extended is true if that is the end of extended support.
	Extended bool `json:"extended,omitempty"`
	// Target is the version that GKE will upgrade the cluster to, or "".
	Target spec.Version `json:"upgrade_target,omitempty"`
	// Paused is true while GKE holds automatic upgrades back.
	Paused bool `json:"upgrades_paused,omitempty"`
	// Unread says why GKE did not tell, and is "" if it did.
	Unread string `json:"unread,omitempty"`

	cluster *plan.Cluster
}

// ReadSupport asks GKE about each cluster of the plan that exists.
func ReadSupport(ctx context.Context, connector *gcp.Connector, p *plan.Plan) []Support {
	ctx, cancel := context.WithTimeout(ctx, advisoryLimit)
	defer cancel()
	supports := []Support{}
	for _, c := range p.Clusters {
		if c.Seen.Cluster != nil {
			supports = append(supports, Support{ID: c.ID, Version: spec.Version(text.Line(c.Seen.Cluster.CurrentMasterVersion)), cluster: c})
		}
	}
	groups := alikeInSupport(supports)
	var reads errgroup.Group
	reads.SetLimit(readsAtOnce)
	for _, alike := range groups {
		reads.Go(func() error {
			asked := alike[0]
			if err := asked.read(ctx, connector); err != nil {
				asked.Unread = text.Line(gcp.Message(err))
			}
			for _, other := range alike[1:] {
				other.Ends, other.Extended, other.Target, other.Unread = asked.Ends, asked.Extended, asked.Target, asked.Unread
			}
			return nil
		})
	}
	_ = reads.Wait() // No read returns an error.
	return supports
}

// alikeInSupport groups the clusters for which one request is made. Each has its
// own, unless there are so many that asking for all would eat GKE's quota. Then
// those of one location, channel and version share one.
func alikeInSupport(supports []Support) map[string][]*Support {
	groups := map[string][]*Support{}
	for i := range supports {
		support := &supports[i]
		key := support.ID.Path()
		if len(supports) > readsAtOnce {
			key = fmt.Sprint(support.ID.Parent(), " ", support.channel(), " ", support.Version)
		}
		groups[key] = append(groups[key], support)
	}
	return groups
}

func (s *Support) channel() string {
	if channel := s.cluster.Seen.Cluster.ReleaseChannel; channel != nil {
		return channel.Channel
	}
	return ""
}

func (s *Support) read(ctx context.Context, connector *gcp.Connector) error {
	client, err := connector.Client(ctx, s.cluster.Seen.Access)
	if err != nil {
		return err
	}
	info, err := client.UpgradeInfo(ctx, s.ID)
	if err != nil {
		return err
	}
	s.Extended = s.channel() == "EXTENDED"
	s.Ends = supportEnd(info, s.Extended)
	s.Paused = slices.Contains(info.AutoUpgradeStatus, "UPGRADE_PAUSED")
	if target := spec.Version(text.Line(cmp.Or(info.MinorTargetVersion, info.PatchTargetVersion))); target.Compare(s.Version) > 0 {
		s.Target = target
	}
	return nil
}

// supportEnd reads the day that support ends. GKE writes a date, with or without a time.
func supportEnd(info *container.ClusterUpgradeInfo, extended bool) time.Time {
	written := info.EndOfStandardSupportTimestamp
	if extended {
		written = info.EndOfExtendedSupportTimestamp
	}
	day, _ := time.Parse(time.DateOnly, written[:min(len(written), len(time.DateOnly))]) // What cannot be read is not known.
	return day
}

// AddSupport adds to the report when support ends for each cluster that exists,
// with a warning where that is near and the plan does not move the cluster on.
func (r *Report) AddSupport(ctx context.Context, stack *spec.Stack, p *plan.Plan, options Options) {
	if options.Connector == nil || slices.Contains(options.Skip, cause.EndOfSupport) {
		return
	}
	r.Support = ReadSupport(ctx, options.Connector, p)
	var findings []found
	for _, support := range r.Support {
		if support.Unread != "" {
			r.AddUnchecked(options, cause.EndOfSupport, "GKE's upgrade information could not be read: "+support.Unread)
		}
		isNear := !support.Ends.IsZero() && support.Ends.Sub(p.World.At) < supportNotice
		if isNear && !support.isLeftBehind() {
			findings = append(findings, support.finding(p.World.At))
		}
	}
	r.addFound(stack, options, findings)
}

// isLeftBehind reports whether the plan ends the cluster's time on its minor version.
func (s *Support) isLeftBehind() bool {
	want := s.cluster.Want
	if want == nil || s.cluster.Action.Builds() {
		return true
	}
	return !want.DeclaredElsewhere && spec.Version(want.Final.InitialClusterVersion).Minor() > s.Version.Minor()
}

func (s *Support) finding(now time.Time) found {
	ends := "ends"
	if s.Ends.Before(now) {
		ends = "ended"
	}
	next := spec.MinorVersion(s.Version.Minor() + 1)
	fix := fmt.Sprintf("Upgrade at a time of your choosing, with min_master_version = %q.", next)
	if !s.Extended {
		fix += " The EXTENDED release channel, which costs more, supports a version for about ten months longer."
	}
	source := s.cluster.Want.Source
	return foundAt(source, source.Where("min_master_version"), Finding{
		Cause: cause.EndOfSupport, Severity: Warning, Address: source.Address, Fix: fix,
		Message: fmt.Sprintf("Cluster %s runs %s, for which support %s on %s. From then on GKE upgrades it to %s by force.",
			s.ID.Cluster, spec.MinorVersion(s.Version.Minor()), ends, s.Ends.Format(time.DateOnly), next),
	})
}
