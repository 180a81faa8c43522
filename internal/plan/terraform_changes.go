package plan

import (
	"slices"
	"strconv"
	"strings"

	"slipway/internal/fields"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// This file words a Terraform plan's changes as the field table does. The plan
// says which paths change. The table, given the stored resource in place of a
// live one, says which arguments those are and what they do to nodes.

// wasStored stands in for slipway's record: all that the state holds was declared.
func wasStored(string) bool { return true }

func clusterChanges(c *Cluster, pools []*spec.Pool) []spec.Change {
	planned := c.Want.Planned
	edit := edit{resourceType: spec.ClusterType, before: planned.Before, after: c.Want.Body, source: c.Want.Source}
	hasDefaultPool := slices.ContainsFunc(pools, func(pool *spec.Pool) bool { return pool.Kind == spec.Default })
	paths := slices.DeleteFunc(changedPaths("", edit.before, edit.after), func(path string) bool {
		return overlap(path, "node_pool") || (hasDefaultPool && isOfDefaultPool(path))
	})
	return edit.changes(paths, fields.DiffCluster(c.Want, c.Before.Final, wasStored))
}

func poolChanges(pool *Pool, before, after *model.Value) []spec.Change {
	edit := edit{resourceType: spec.PoolType, before: before, after: after, source: pool.Want.Source}
	known := fields.DiffPool(pool.Want, pool.Before.Final, pool.Before.NodeCount, wasStored)
	return edit.changes(changedPaths("", before, after), known)
}

// An edit is a resource, or a pool inside one, before and after a plan.
type edit struct {
	resourceType  string
	before, after *model.Value
	source        spec.Source
}

// changes returns a change for each of paths, in the words of known where that has them.
func (e edit) changes(paths []string, known []spec.Change) []spec.Change {
	var forcing []string
	for _, path := range e.source.Planned.ForcedBy {
		forcing = append(forcing, withoutIndexes(path))
	}
	changes := slices.DeleteFunc(known, func(change spec.Change) bool { return !overlapsAny(change.Argument, paths) })
	if e.source.Planned.Action == model.Replace {
		// Whatever GKE decides becomes unknown in a replacement, and is no change.
		paths = forcing
	} else {
		paths = slices.DeleteFunc(paths, e.computed)
	}
	for _, path := range paths {
		if !slices.ContainsFunc(changes, func(change spec.Change) bool { return overlap(change.Argument, path) }) {
			changes = append(changes, e.rawChange(path))
		}
	}
	for i := range changes {
		changes[i].Replaces = overlapsAny(changes[i].Argument, forcing)
		changes[i].RecreatesNodes = changes[i].RecreatesNodes && !changes[i].Replaces
	}
	return changes
}

// computed reports whether path is an attribute that the provider or GKE works out.
func (e edit) computed(path string) bool {
	names := strings.Split(path, ".")
	if slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "effective_") || name == "terraform_labels" }) {
		return true
	}
	return e.after.Get(names...).Unknown() && e.source.Args.Get(names...) == nil
}

// rawChange describes a change that the field table could not compare.
func (e edit) rawChange(path string) spec.Change {
	names := strings.Split(path, ".")
	before, after := e.before.Get(names...), e.after.Get(names...)
	change := spec.Change{Argument: path, From: brief(before), To: brief(after), Disruption: fields.DisruptionOf(e.resourceType, path)}
	change.RecreatesNodes = change.Disruption.RecreatesNodes()
	if isSensitive(before) || isSensitive(after) {
		change.From, change.To = "(sensitive value)", "(sensitive value)"
	}
	return change
}

func isSensitive(value *model.Value) bool { return value != nil && value.Sensitive }

// brief returns a single value in quotes, and a word for anything else.
func brief(value *model.Value) string {
	text, single := value.Text()
	switch {
	case single:
		return strconv.Quote(text)
	case value.Absent():
		return "null"
	case value.Unknown():
		return "(known after apply)"
	}
	return "(several values)"
}

// changedPaths lists the dotted paths, at or below path, whose values differ.
func changedPaths(path string, before, after *model.Value) []string {
	was, now := before.List(), after.List()
	if after.Unknown() || len(was) != len(now) {
		return []string{path}
	}
	var changed []string
	for i := range now {
		keys := slices.Concat(was[i].Keys(), now[i].Keys())
		differs := now[i].Unknown() || was[i].TextOrEmpty() != now[i].TextOrEmpty()
		if len(keys) == 0 && differs {
			return []string{path}
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			changed = append(changed, changedPaths(strings.TrimPrefix(path+"."+key, "."), was[i].Get(key), now[i].Get(key))...)
		}
	}
	return changed
}

// withoutIndexes turns "node_config.0.spot" into "node_config.spot".
func withoutIndexes(path string) string {
	names := slices.DeleteFunc(strings.Split(path, "."), func(name string) bool {
		_, err := strconv.Atoi(name)
		return err == nil
	})
	return strings.Join(names, ".")
}

// overlap reports whether two dotted paths are the same, or one lies inside the other.
func overlap(a, b string) bool {
	return a == b || strings.HasPrefix(a, b+".") || strings.HasPrefix(b, a+".")
}

func overlapsAny(path string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return overlap(path, other) })
}
