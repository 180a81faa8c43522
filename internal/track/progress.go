package track

import (
	"google.golang.org/api/container/v1"

	"slipway/internal/gcp"
)

// createStages are a cluster create's metrics, in order. Each has a _TOTAL twin.
var createStages = []struct{ metric, name string }{
	{"CLUSTER_CONFIGURING", "configuring"},
	{"CLUSTER_DEPLOYING", "deploying"},
	{"CLUSTER_HEALTHCHECKING", "health-checking"},
}

// Progress returns where an operation stands. percent is nil when GKE gives no
// measure; for a create it is the mean of the stages, as in Google's console.
func Progress(op *container.Operation) (stage string, percent *int) {
	metrics := map[string]int64{}
	if op.Progress != nil {
		for _, metric := range gcp.Present(op.Progress.Metrics) {
			metrics[metric.Name] = metric.IntValue
		}
	}
	share := func(done, total string) float64 {
		return min(1, max(0, float64(metrics[done])/float64(metrics[total])))
	}
	if metrics["NODES_TOTAL"] > 0 {
		return "replacing nodes", new(int(100 * share("NODES_DONE", "NODES_TOTAL")))
	}
	sum, unfinished := 0.0, false
	for _, s := range createStages {
		if metrics[s.metric+"_TOTAL"] <= 0 {
			continue
		}
		done := share(s.metric, s.metric+"_TOTAL")
		if sum += done; !unfinished {
			stage, unfinished = s.name, done < 1
		}
	}
	switch {
	case stage != "":
		return stage, new(int(100 * sum / float64(len(createStages))))
	case op.Status == "PENDING":
		return "queued", nil
	}
	return "", nil
}
