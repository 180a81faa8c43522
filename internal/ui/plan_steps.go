package ui

import (
	"fmt"
	"io"

	"slipway/internal/base/text"
	"slipway/internal/plan"
)

// planSteps lists the steps of a pool, or with nil of the cluster itself, where
// they say more than the heading does: those of a roll, or of a long upgrade.
func planSteps(w io.Writer, style Style, c *plan.Cluster, pool *plan.Pool) {
	var lines []string
	unreachable := false
	for _, step := range c.Steps {
		// A pool that catches up with the control plane is shown as part of the cluster's upgrade.
		of := step.Pool
		if step.Kind == plan.UpdatePool && step.Purpose == plan.Preparing {
			of = nil
		}
		if words := describeStep(step); of == pool && words != "" {
			lines = append(lines, words)
			unreachable = unreachable || step.Kind == plan.RespectBudgets
		}
	}
	superseding := pool != nil && (len(pool.Supersedes) > 0 || pool.Bridge != "")
	if len(lines) < 2 && !superseding {
		return
	}
	for i, line := range lines {
		fmt.Fprintf(w, "      %s %s\n", style.Dim(fmt.Sprintf("%d.", i+1)), text.Line(line))
	}
	if unreachable {
		fmt.Fprintln(w, style.Wrap(style.Yellow("slipway cannot drain this cluster: ")+safe(c.Seen.Unreachable)+
			". GKE evicts the pods instead. It respects disruption budgets for up to an hour, then ends the pods that are left.", "      "))
	}
}

// describeStep returns a step as an instruction, or "" for one that is not worth a line.
func describeStep(step *plan.Step) string {
	name := step.ID.Pool
	switch step.Kind {
	case plan.CreatePool:
		return describeCreate(step)
	case plan.Drain:
		return "drain " + name + ", within its pods' disruption budgets"
	case plan.RespectBudgets:
		return "have GKE respect disruption budgets when it deletes " + name
	case plan.Uncordon:
		return "lift any cordons that an earlier drain left on " + name
	case plan.DeletePool:
		if step.Purpose == plan.TemporaryDefault || step.Purpose == plan.Rebuilding || step.Purpose == plan.Vacating {
			return ""
		}
		if step.Purpose == plan.ReplacingCreateFirst {
			return "delete " + name + ", once the new pool is ready"
		}
		return "delete " + name
	case plan.UpdateCluster, plan.UpdatePool:
		return describeUpdate(step)
	}
	return ""
}

func describeCreate(step *plan.Step) string {
	size := ", with " + text.Count(int(step.Request.InitialNodeCount), "node") + " in each zone"
	switch step.Purpose {
	case plan.Bridging:
		return "create the bridge " + step.ID.Pool + size + ", to hold the pods meanwhile"
	case plan.ReplacingCreateFirst:
		return "create the successor " + step.ID.Pool + size
	}
	return "create " + step.ID.Pool + size
}

func describeUpdate(step *plan.Step) string {
	switch {
	case step.Version != "":
		return "upgrade the control plane to " + string(step.Version)
	case step.Kind == plan.UpdateCluster:
		return "update the cluster as declared"
	case step.Purpose == plan.Preparing && len(step.Changes) > 0:
		return fmt.Sprintf("set %s of pool %s to %s", step.Changes[0].Argument, step.ID.Pool, step.Changes[0].To)
	}
	return "update " + step.ID.Pool
}
