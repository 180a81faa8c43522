package sim

import (
	"encoding/json"
	"strconv"
	"time"

	"google.golang.org/api/container/v1"
)

// render returns the operation as GKE reports it at now.
func (op *operation) render(projectNumber int64, now time.Time) json.RawMessage {
	if !op.Done {
		return encode(op.view(projectNumber, now))
	}
	op.rendering.Do(func() { op.rendered = encode(op.view(projectNumber, now)) })
	return op.rendered
}

func (op *operation) view(projectNumber int64, now time.Time) *container.Operation {
	base := gkeBase + op.locationPath(strconv.FormatInt(projectNumber, 10))
	v := &container.Operation{
		Name: op.ID, OperationType: op.Type, Zone: op.Location, Status: "RUNNING", StartTime: timestamp(op.Start),
		SelfLink: base + "/operations/" + op.ID, TargetLink: base + "/clusters/" + op.Name,
	}
	if op.Pool != "" {
		v.TargetLink += "/nodePools/" + op.Pool
	}
	if !op.Done && !now.After(op.Start) {
		if op.Pool != "" {
			v.Status = "PENDING"
		}
		return v
	}

	o, fraction := op.Outcome, 1.0
	if !op.Done {
		fraction = float64(now.Sub(op.Start)) / float64(op.End.Sub(op.Start))
	}
	if o.leaves() == Broken && o.Unregistered == "" {
		fraction = min(fraction, 0.5) // It never gets as far as the health checks.
	}
	v.Progress, v.Detail = op.progress(fraction)
	if !op.Done {
		return v
	}
	v.Status, v.EndTime, v.Detail = "DONE", timestamp(op.End), o.Message
	if o.Message != "" {
		v.StatusMessage, v.Error = o.Message, &container.Status{Code: o.code().number, Message: o.Message}
		if op.Pool == "" {
			v.ClusterConditions = o.conditions()
		} else {
			v.NodepoolConditions = o.conditions()
		}
	}
	return v
}

// progress returns the metrics and the stage's text when a fraction of the time has passed.
func (op *operation) progress(fraction float64) (*container.OperationProgress, string) {
	progress := &container.OperationProgress{}
	add := func(name string, value int64) {
		progress.Metrics = append(progress.Metrics, &container.Metric{Name: name, IntValue: value, ForceSendFields: []string{"IntValue"}})
	}
	switch {
	case op.Type == createClusterOp:
		detail := ""
		for _, stage := range []struct {
			name, detail   string
			from, to       float64
			reaches, total int64
		}{
			{"CLUSTER_CONFIGURING", "Cluster is being configured", 0, 0.1, 8, 8},
			{"CLUSTER_DEPLOYING", "Cluster is being deployed", 0.1, 0.6, 12, 12},
			// Real creates succeed with the health checks at 1 of 2.
			{"CLUSTER_HEALTHCHECKING", "Cluster is being health-checked", 0.6, 0.8, 1, 2},
		} {
			share := min(max((fraction-stage.from)/(stage.to-stage.from), 0), 1)
			add(stage.name, int64(share*float64(stage.reaches)))
			add(stage.name+"_TOTAL", stage.total)
			if fraction >= stage.from {
				detail = stage.detail
			}
		}
		return progress, detail
	case op.Type == upgradeNodesOp, op.Type == updateClusterOp && op.Pool != "":
		done := int64(fraction * float64(op.Nodes))
		add("NODES_TOTAL", op.Nodes)
		add("NODES_FAILED", 0)
		add("NODES_COMPLETE", done)
		add("NODES_DONE", done)
		add("NODE_PDB_DELAY_SECONDS", 0)
		return progress, ""
	}
	return nil, ""
}
