package impact

import (
	"slices"

	"slipway/internal/base/text"
)

// Summary is the impact on one Terraform address, as programs read it.
type Summary struct {
	Address string `json:"address"`
	Effect  Effect `json:"effect"`
	// Nodes counts the running nodes that go or are recreated.
	Nodes   Count    `json:"nodes"`
	Because []string `json:"because"`
	// Uncertain is true if the nodes only may be recreated.
	Uncertain bool `json:"uncertain,omitempty"`
	// InWindow is true if they wait for the maintenance window.
	InWindow bool  `json:"in_maintenance_window,omitempty"`
	Rounds   int64 `json:"rounds,omitempty"`
}

// Summaries returns one summary for each address, the gravest first. A cluster
// shares its address with the pools that are written inside it.
func (i Impact) Summaries() []Summary {
	var addresses []string
	byAddress := map[string][]*Entry{}
	for _, entry := range i.Entries {
		if byAddress[entry.Address] == nil {
			addresses = append(addresses, entry.Address)
		}
		byAddress[entry.Address] = append(byAddress[entry.Address], entry)
	}
	summaries := []Summary{}
	for _, address := range addresses {
		summaries = append(summaries, summarize(byAddress[address]))
	}
	return summaries
}

// summarize joins the entries of one address, of which the first is the gravest.
func summarize(entries []*Entry) Summary {
	gravest := entries[0]
	summary := Summary{Address: text.Line(gravest.Address), Effect: gravest.Effect, Because: []string{}, Uncertain: true, InWindow: true}
	counted := map[string]bool{}
	for _, entry := range entries {
		for _, pool := range entry.Pools {
			if pool.Going.IsZero() || counted[pool.Name()] {
				continue
			}
			counted[pool.Name()] = true
			summary.Nodes = summary.Nodes.plus(pool.Going)
			summary.Rounds += pool.Rounds.N
		}
		if entry.Effect != gravest.Effect {
			continue
		}
		summary.Uncertain = summary.Uncertain && entry.Uncertain
		summary.InWindow = summary.InWindow && entry.Window != nil
		for _, argument := range entry.Because {
			if name := text.Line(argument.Name); !slices.Contains(summary.Because, name) {
				summary.Because = append(summary.Because, name)
			}
		}
	}
	return summary
}
