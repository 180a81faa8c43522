package leftover

import (
	"context"
	"maps"
	"slices"
	"time"

	"slipway/internal/gcp"
	"slipway/internal/plan"
	"slipway/internal/spec"
)

// timeLimit bounds each look that is only an aside to other work. It is wall time.
const timeLimit = 20 * time.Second

// Forecasts holds a forecast for each project in which a plan deletes clusters.
type Forecasts []*Forecast

// ForeseePlan reads what may outlive the clusters that a plan deletes. It makes no
// request if the plan deletes none, and leaves out a project that cannot be read.
func ForeseePlan(ctx context.Context, connector *gcp.Connector, p *plan.Plan) Forecasts {
	doomed := map[string][]spec.ID{}
	access := map[string]*spec.Access{}
	for _, step := range p.Steps() {
		// A cluster that is rebuilt never ran, so it has made nothing.
		if step.Kind == plan.DeleteCluster && step.Purpose != plan.Rebuilding {
			doomed[step.ID.Project] = append(doomed[step.ID.Project], step.ID)
			access[step.ID.Project] = step.Cluster.Seen.Access
		}
	}
	var forecasts Forecasts
	for _, project := range slices.Sorted(maps.Keys(doomed)) {
		client, err := connector.Client(ctx, access[project])
		if err != nil {
			continue
		}
		limited, cancel := context.WithTimeout(ctx, timeLimit)
		forecast, err := foresee(limited, client, project, doomed[project])
		cancel()
		if err == nil {
			forecasts = append(forecasts, forecast)
		}
	}
	return forecasts
}

// Outcomes returns, for each project that has any, what did outlive the clusters.
func (all Forecasts) Outcomes(ctx context.Context) (reports []Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	for _, forecast := range all {
		if forecast.Empty() {
			continue
		}
		report, err := forecast.outcome(ctx)
		if err != nil {
			return reports, err
		}
		if len(report.Leftovers)+len(report.Doubtful) > 0 {
			reports = append(reports, report)
		}
	}
	return reports, nil
}
