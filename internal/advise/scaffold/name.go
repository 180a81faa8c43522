package scaffold

import (
	"context"
	"fmt"

	"slipway/internal/check/facts"
)

// defaultName is the cluster's name unless the user gives one.
const defaultName = "main"

// takenNames returns the names of the project's clusters, in any location.
func (p *project) takenNames(cloud facts.Cloud) map[string]bool {
	taken := map[string]bool{}
	if listing := cloud.Clusters(p.Project); listing.Known {
		for id := range listing.Value.Clusters {
			taken[id.Cluster] = true
		}
	}
	return taken
}

// freeName returns the default name, numbered if a cluster of the project has it.
func (p *project) freeName(cloud facts.Cloud) string {
	taken, name := p.takenNames(cloud), defaultName
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", defaultName, n)
	}
	return name
}

// checkNameFree refuses a name of the user's that a cluster of the project has.
func (p *project) checkNameFree(ctx context.Context) error {
	taken := false
	p.ask(ctx, func(cloud facts.Cloud) { taken = p.takenNames(cloud)[p.Name] })
	if taken {
		return fmt.Errorf("project %s already has a cluster called %s; choose another with --name", p.Project, p.Name)
	}
	return nil
}
