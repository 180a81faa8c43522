package fields

import (
	"strconv"
	"strings"

	"slipway/internal/base/text"
)

// ignoredPaths returns ignore_changes as paths of the table, but for the
// entries that concern inline pools.
func (d *decoder) ignoredPaths() []string {
	var paths []string
	for _, steps := range d.instance.Lifecycle.IgnoreChanges {
		if len(steps) == 0 {
			continue
		}
		// Terraform applies default_labels and resource_labels through these two.
		if steps[0] == "effective_labels" || steps[0] == "terraform_labels" {
			steps = append([]string{"resource_labels"}, steps[1:]...)
		}
		if path := d.resolve(d.table, steps); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// inlineIgnored returns the ignored paths of the node_pool block at index.
func (d *decoder) inlineIgnored(index int) []string {
	var paths []string
	for _, steps := range d.instance.Lifecycle.IgnoreChanges {
		inside, concerned := insideInlinePool(steps, index)
		if !concerned {
			continue
		}
		if len(inside) == 0 {
			for _, a := range poolTable().children {
				paths = append(paths, a.path)
			}
		} else if path := d.resolve(poolTable(), inside); path != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

// insideInlinePool reports whether an entry of ignore_changes concerns the
// node_pool block at index, and returns its steps inside that block.
func insideInlinePool(steps []string, index int) (inside []string, concerned bool) {
	if len(steps) == 0 || steps[0] != "node_pool" {
		return nil, false
	}
	if len(steps) > 1 && isIndex(steps[1]) {
		return steps[2:], steps[1] == strconv.Itoa(index)
	}
	return steps[1:], true
}

func isIndex(step string) bool {
	_, err := strconv.Atoi(step)
	return err == nil || step == "*" || step == "#"
}

// resolve follows an entry of ignore_changes as far as changes are told apart:
// to a key of a map, and otherwise to a whole list. It returns "" for a name
// that the table lacks.
func (d *decoder) resolve(a *argument, steps []string) string {
	for i, step := range steps {
		switch {
		case a.kind == aMap && step != "%":
			return a.path + "." + strings.Join(steps[i:], ".")
		case a.kind != aBlock:
			return a.path
		case isIndex(step):
		case a.byName[step] != nil:
			a = a.byName[step]
		default:
			if hint := text.DidYouMean(step, a.names()); hint != "" && !a.mayBeNewer(step) {
				d.fail(nil, "Unsupported argument", "ignore_changes names %s, which %s does not have.%s",
					strings.Join(steps, "."), d.instance.Type, hint)
			}
			return ""
		}
	}
	return a.path
}
