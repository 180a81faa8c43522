package leftover

import (
	"context"
	"slices"

	"slipway/internal/gcp"
)

// Blockers lists what keeps a network or a subnet from being deleted, of which
// Compute Engine names only one at a time.
//
// Its Leftovers are the blockers that deleted clusters left, with the leftovers that
// must go before them. Its Doubtful are all other blockers among the kinds that are read.
func Blockers(ctx context.Context, client *gcp.Client, project, network string) (Report, error) {
	s, err := takeSurvey(ctx, client, project, nil)
	if err != nil {
		return emptyReport(project), err
	}
	whole := s.report()
	judged := map[key]Item{}
	for _, item := range slices.Concat(whole.Leftovers, whole.Doubtful) {
		judged[item.key] = item
	}

	report := emptyReport(project)
	report.Unread = whole.Unread
	// Going backwards, a resource is met after all that it uses.
	mustGo := map[key]bool{}
	for _, m := range slices.Backward(s.members()) {
		usesBlocker := slices.ContainsFunc(m.uses(), func(used key) bool { return mustGo[used] })
		if !m.isIn(network) && !usesBlocker {
			continue
		}
		mustGo[m.key()] = true
		item, isJudged := judged[m.key()]
		if !isJudged {
			item = m.item("")
			item.Doubt = "no deleted cluster left it"
		}
		if item.Command != "" {
			report.Leftovers = append(report.Leftovers, item)
		} else {
			report.Doubtful = append(report.Doubtful, item)
		}
	}
	slices.Reverse(report.Leftovers)
	slices.Reverse(report.Doubtful)
	return report, nil
}
