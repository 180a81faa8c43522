package survey

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/wrapper/cmdline"
)

// This file finds what a run created under a name that no plan knows.

// The provider adds the time and a counter to name_prefix. Since version 8 it
// allows a prefix longer than longestPrefix, and adds to that only the date and
// three digits of the counter.
var (
	longSuffix  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{14})\d{4}[0-9a-f]{8}$`) })
	shortSuffix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{6}[0-9a-f]{3}$`) })
)

const longestPrefix = 14

// isGenerated reports whether the provider could have made name from prefix.
func isGenerated(name, prefix string) bool {
	suffix, hasPrefix := strings.CutPrefix(name, prefix)
	if len(prefix) > longestPrefix {
		return hasPrefix && shortSuffix().MatchString(suffix)
	}
	return hasPrefix && longSuffix().MatchString(suffix)
}

// timeInName returns when the provider made name from prefix, or the zero Time if the name does not say.
func timeInName(name, prefix string) time.Time {
	match := longSuffix().FindStringSubmatch(strings.TrimPrefix(name, prefix))
	if prefix == "" || match == nil {
		return time.Time{}
	}
	named, _ := time.Parse("20060102150405", match[1])
	return named
}

// candidate is a cluster or pool that may be what a subject's create made.
type candidate struct {
	subject     *Subject
	id          spec.ID
	proven      bool
	misfits     bool
	differences int
}

// try judges a live cluster, or its pool, as a candidate for a subject.
func try(s *Subject, id spec.ID, live *container.Cluster, created time.Time) candidate {
	trial := s.Subject
	trial.At, trial.Created, trial.Differences = time.Now(), created, s.differences(live, id.Pool)
	return candidate{subject: s, id: id, proven: trial.Proven(), misfits: trial.Misfits(), differences: len(trial.Differences)}
}

// poolCreated returns when a pool was added to its cluster, or the zero Time.
func (c *Cloud) poolCreated(ctx context.Context, s *Subject, pool spec.ID) time.Time {
	if named := timeInName(pool.Pool, s.Prefix); !named.IsZero() {
		return named
	}
	client, err := c.Client(ctx, s)
	if err != nil {
		return time.Time{}
	}
	history, _ := client.Operations(ctx, pool.Project, time.Second)
	create := ownCreate(history.Of(pool.ClusterID()), pool.Pool)
	if create == nil {
		return time.Time{}
	}
	return gcp.Time(create.StartTime)
}

// nameGenerated finds the pools with generated names that the state has lost.
// Each goes to the subject that it fits best. A name that merely starts the same
// proves nothing, and is no obstacle to Terraform, so it counts only if the user
// has asked to take things over.
func (v *Surveyor) nameGenerated(ctx context.Context, found *Survey, suspects Subjects) {
	takingOver := v.Adopt || found.Line.Subcommand == cmdline.Repair
	unnamed := suspects.Where(func(s *Subject) bool { return s.State == nil && s.isUnnamedPool() })
	var mu sync.Mutex
	var candidates []candidate
	forEach(ctx, unnamed, func(ctx context.Context, s *Subject) {
		for _, c := range v.Cloud.generatedPools(ctx, s) {
			if c.proven || (takingOver && s.Pool != nil && !c.misfits) {
				mu.Lock()
				candidates = append(candidates, c)
				mu.Unlock()
			}
		}
	})
	slices.SortFunc(candidates, betterFirst)
	taken := found.storedIDs()
	for _, c := range candidates {
		if c.subject.isUnnamedPool() && !taken[c.id] {
			c.subject.ID, taken[c.id] = c.id, true
		}
	}
}

func (c *Cloud) generatedPools(ctx context.Context, s *Subject) []candidate {
	if c.locate(ctx, s) == nil || s.Live == nil {
		return nil
	}
	var candidates []candidate
	for _, pool := range gcp.Present(s.Live.NodePools) {
		if id := s.ID.WithPool(pool.Name); isGenerated(pool.Name, s.Prefix) {
			candidates = append(candidates, try(s, id, s.Live, c.poolCreated(ctx, s, id)))
		}
	}
	return candidates
}

func betterFirst(a, b candidate) int {
	switch {
	case a.proven && !b.proven:
		return -1
	case b.proven && !a.proven:
		return 1
	}
	return cmp.Or(a.differences-b.differences, cmp.Compare(a.id.Pool, b.id.Pool), cmp.Compare(a.subject.Address, b.subject.Address))
}

// findStrays looks for what an earlier run created under a name that came from
// another resource, such as a random_id, which the state has lost too. Nothing
// can be imported for a name that is unknown, but a duplicate can be prevented.
func (v *Surveyor) findStrays(ctx context.Context, found *Survey) {
	taken := found.storedIDs()
	for _, s := range found.Subjects {
		taken[s.ID] = true
	}
	unnamed := found.Subjects.Where(func(s *Subject) bool {
		searchable := s.ID.Project != "" && (!s.IsPool || s.ID.Cluster != "")
		mayBeLost := s.State == nil && s.Action == model.Create && s.Lags()
		return mayBeLost && !s.Findable() && searchable
	})
	forEach(ctx, unnamed, func(ctx context.Context, s *Subject) {
		s.Strays = nil
		for _, c := range v.Cloud.allOfItsKind(ctx, s) {
			if c.proven && !taken[c.id] {
				s.Strays = append(s.Strays, c.id)
			}
		}
		slices.SortFunc(s.Strays, func(a, b spec.ID) int { return strings.Compare(a.Path(), b.Path()) })
	})
}

// allOfItsKind returns the dated clusters of a subject's location, or the dated pools of its cluster.
func (c *Cloud) allOfItsKind(ctx context.Context, s *Subject) []candidate {
	client, err := c.Client(ctx, s)
	if err != nil {
		return nil
	}
	listing, err := client.Clusters(ctx, s.ID.Project)
	if err != nil {
		return nil
	}
	var candidates []candidate
	add := func(id spec.ID, live *container.Cluster, created time.Time) {
		if !created.IsZero() && (s.ID.Location == "" || id.Location == s.ID.Location) {
			candidates = append(candidates, try(s, id, live, created))
		}
	}
	for id, live := range listing.Clusters {
		switch {
		case !s.IsPool:
			add(id, live, gcp.Time(live.CreateTime))
		case id.Cluster == s.ID.Cluster:
			for _, pool := range gcp.Present(live.NodePools) {
				add(id.WithPool(pool.Name), live, c.poolCreated(ctx, s, id.WithPool(pool.Name)))
			}
		}
	}
	return candidates
}
