package leftover

import (
	"context"
	"slices"

	"slipway/internal/cause/recognize"
	"slipway/internal/gcp"
)

// Blocked is a network or a subnet that cannot be deleted, with what is in the way.
//
// Leftovers are the blockers that deleted clusters left, with the leftovers that must
// go before them. Doubtful are all other blockers among the kinds that are read.
type Blocked struct {
	Network string `json:"network"`
	Report
}

// Blockers lists all that keeps networks or subnets from being deleted. Compute Engine names only one at a time.
func Blockers(ctx context.Context, client *gcp.Client, networks []recognize.Network) ([]Blocked, error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	var all []Blocked
	for _, network := range networks {
		s, err := takeSurvey(ctx, client, network.Project, nil)
		if err != nil {
			return all, err
		}
		all = append(all, Blocked{Network: network.Name, Report: s.blockersOf(network)})
	}
	return all, nil
}

func (s *survey) blockersOf(network recognize.Network) Report {
	whole := s.report()
	judged := map[key]Item{}
	for _, item := range slices.Concat(whole.Leftovers, whole.Doubtful) {
		judged[item.key] = item
	}

	report := emptyReport(s.project)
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
	return report
}
