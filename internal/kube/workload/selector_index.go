package workload

import (
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// anyNamespace stands for every namespace. None can have this name.
const anyNamespace = "*"

// selectorIndex finds the items whose selectors match a pod without trying each of them.
// It files an item under labels of which all its pods have one. An item that
// needs no particular label is filed under its namespace alone.
type selectorIndex[T any] map[namespacedLabel][]selecting[T]

type selecting[T any] struct {
	selector labels.Selector
	item     T
}

type namespacedLabel struct {
	namespace, key, value string
}

func (x selectorIndex[T]) add(namespace string, selector labels.Selector, item T) {
	for _, label := range x.labelsFor(namespace, selector) {
		x[label] = append(x[label], selecting[T]{selector, item})
	}
}

// labelsFor chooses the requirement of a selector under which the fewest items
// are filed so far. Many may share a label such as the name of their release.
func (x selectorIndex[T]) labelsFor(namespace string, selector labels.Selector) []namespacedLabel {
	chosen := []namespacedLabel{{namespace: namespace}}
	fewest := -1
	requirements, _ := selector.Requirements()
	for _, requirement := range requirements {
		if requirement.Operator() != selection.Equals && requirement.Operator() != selection.In {
			continue
		}
		var candidates []namespacedLabel
		filed := 0
		for value := range requirement.Values() {
			label := namespacedLabel{namespace, requirement.Key(), value}
			candidates = append(candidates, label)
			filed += len(x[label])
		}
		if fewest < 0 || filed < fewest {
			chosen, fewest = candidates, filed
		}
	}
	return chosen
}

// matching returns the items of a namespace that select a pod's labels, in no particular order.
func (x selectorIndex[T]) matching(namespace string, podLabels labels.Set) []T {
	var items []T
	try := func(label namespacedLabel) {
		for _, filed := range x[label] {
			if filed.selector.Matches(podLabels) {
				items = append(items, filed.item)
			}
		}
	}
	try(namespacedLabel{namespace: namespace})
	for key, value := range podLabels {
		try(namespacedLabel{namespace, key, value})
	}
	return items
}
