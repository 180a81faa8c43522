package wrapper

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
	"slipway/internal/health"
	"slipway/internal/spec"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/stateedit"
)

// madeUpName matches what the provider adds to name_prefix: the time, and a counter.
var madeUpName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{14})\d{4}[0-9a-f]{8}$`) })

// madeUp returns the pools whose names the provider made up from prefix, and when it did.
func madeUp(cluster *container.Cluster, prefix string) map[string]time.Time {
	names := map[string]time.Time{}
	for _, pool := range gcp.Present(cluster.NodePools) {
		suffix, ours := strings.CutPrefix(pool.Name, prefix)
		if match := madeUpName().FindStringSubmatch(suffix); ours && match != nil {
			names[pool.Name], _ = time.Parse("20060102150405", match[1])
		}
	}
	return names
}

// nameGenerated finds the pools with made-up names that the state has lost.
// Each goes to the subject that it fits best.
func (r *run) nameGenerated(ctx context.Context, suspects subjects, current *stateedit.State) {
	unnamed := suspects.where(func(s *subject) bool { return s.State == nil && s.isPool && s.ID.Pool == "" })
	each(ctx, unnamed, func(ctx context.Context, s *subject) { r.find(ctx, s) })
	type match struct {
		*subject
		name    string
		misfits int
	}
	const notProven = 1000
	var matches []match
	for _, s := range unnamed.where(func(s *subject) bool { return s.live != nil }) {
		for name, named := range madeUp(s.live, s.prefix) {
			trial := s.Subject
			trial.Created = named
			differences := s.differences(name)
			switch {
			case trial.Proven():
				matches = append(matches, match{s, name, len(differences)})
			case s.pool != nil && !forcesReplacement(differences):
				matches = append(matches, match{s, name, notProven + len(differences)})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Or(a.misfits-b.misfits, cmp.Compare(a.name, b.name)) })
	taken := current.IDs()
	for _, m := range matches {
		if id := m.ID.WithPool(m.name); m.ID.Pool == "" && !taken[id] {
			m.ID, taken[id] = id, true
		}
	}
}

// findStrays looks for what an earlier run created under a name that came from
// another resource, such as a random_id, which the state has lost too. Nothing
// can be imported for a name that is unknown, but a duplicate can be prevented.
func (r *run) findStrays(ctx context.Context, found subjects, current *stateedit.State) {
	taken := current.IDs()
	for _, s := range found {
		taken[s.ID] = true
	}
	unnamed := found.where(func(s *subject) bool {
		return s.State == nil && s.Action != "" && s.Lags() && !s.findable() && s.ID.Project != "" && (!s.isPool || s.ID.Cluster != "")
	})
	each(ctx, unnamed, func(ctx context.Context, s *subject) {
		s.strays = nil
		listing, err := r.listing(ctx, s)
		if err != nil {
			return
		}
		consider := func(id spec.ID, created time.Time, differences []spec.Change) {
			if !taken[id] && !created.IsZero() && !forcesReplacement(differences) &&
				slices.ContainsFunc(s.Entries, func(e journal.Entry) bool { return e.Concerns(s.Address, id) && e.Proves(created) }) {
				s.strays = append(s.strays, id)
			}
		}
		for id, cluster := range listing.Clusters {
			trial := *s
			if trial.live = cluster; !s.isPool {
				consider(id, gcp.Time(cluster.CreateTime), trial.differences(""))
			} else if id.Cluster == s.ID.Cluster {
				client, _ := r.client(ctx, s) // The listing has had it.
				history, _ := client.Operations(ctx, id.Project, time.Second)
				for _, pool := range gcp.Present(cluster.NodePools) {
					if birth := health.Birth(history.Of(id), pool.Name); birth != nil && birth.OperationType == gcp.CreatePool {
						consider(id.WithPool(pool.Name), gcp.Time(birth.StartTime), trial.differences(pool.Name))
					}
				}
			}
		}
		slices.SortFunc(s.strays, func(a, b spec.ID) int { return strings.Compare(a.Path(), b.Path()) })
	})
}
