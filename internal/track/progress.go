package track

import (
	"fmt"

	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

// createStages are a cluster create's metrics, in order. Each has a twin that ends in _TOTAL.
var createStages = []struct{ metric, name string }{
	{"CLUSTER_CONFIGURING", "configuring"},
	{"CLUSTER_DEPLOYING", "deploying"},
	{"CLUSTER_HEALTHCHECKING", "health-checking"},
}

// metrics holds an operation's counters by name.
type metrics map[string]int64

func metricsOf(op *container.Operation) metrics {
	all := metrics{}
	if op.Progress != nil {
		for _, metric := range gcp.Present(op.Progress.Metrics) {
			all[metric.Name] = metric.IntValue
		}
	}
	return all
}

// share returns how much of a total is done, from 0 to 1.
func (m metrics) share(done, total string) float64 {
	return min(1, max(0, float64(m[done])/float64(m[total])))
}

// Progress returns where an operation stands. percent is nil when GKE gives no
// measure; for a create it is the mean of the stages, as in Google's console.
func Progress(op *container.Operation) (stage string, percent *int) {
	m := metricsOf(op)
	if total := m["NODES_TOTAL"]; total > 0 {
		return fmt.Sprintf("replacing nodes (%d of %d done)", m["NODES_DONE"], total), new(int(100 * m.share("NODES_DONE", "NODES_TOTAL")))
	}
	if stage, done := m.createStage(); stage != "" {
		return stage, new(int(100 * done))
	}
	if op.Status == "PENDING" {
		return "queued", nil
	}
	return "", nil
}

// createStage returns the first stage of a create that is unfinished, or else
// the last, and how much of the whole is done. The stage is "" if none is measured.
func (m metrics) createStage() (stage string, done float64) {
	earlierFinished := true
	for _, s := range createStages {
		total := s.metric + "_TOTAL"
		if m[total] <= 0 {
			continue
		}
		share := m.share(s.metric, total)
		done += share
		if earlierFinished {
			stage, earlierFinished = s.name, share == 1
		}
	}
	return stage, done / float64(len(createStages))
}
