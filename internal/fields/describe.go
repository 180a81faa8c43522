package fields

// Argument describes one entry of the table, for documents and for tests
// against the provider's schema.
type Argument struct {
	// Path is dotted, such as "node_config.kubelet_config.pod_pids_limit".
	Path string
	// Type is "string", "bool", "number", "list", "map", "block" (at most one)
	// or "blocks". It is "" for a refused argument.
	Type     string
	Required bool
	// Output is true for an attribute that cannot be set.
	Output bool
	// Kept is true if removing the argument from a file changes nothing.
	Kept bool
	// InPlace is true if a change needs no replacement.
	InPlace        bool
	RecreatesNodes bool
	// Refused says why apply does not take the argument, or anything inside it.
	Refused string
}

// ClusterArguments lists the table of google_container_cluster. How the
// arguments of its pools change is in PoolArguments.
func ClusterArguments() []Argument { return clusterTable().describe() }

// PoolArguments lists the table of google_container_node_pool.
func PoolArguments() []Argument { return poolTable().describe() }

func (a *argument) describe() []Argument {
	types := [...]string{aString: "string", aBool: "bool", anInteger: "number", aNumber: "number",
		aList: "list", aMap: "map", aBlock: "block", manyBlocks: "blocks"}
	var list []Argument
	a.walk(func(a *argument) {
		if a.retired != nil {
			return
		}

		disruption, _ := a.statedEffect()
		list = append(list, Argument{
			Path: a.path, Type: types[a.kind], Required: a.is(required), Output: a.is(output), Kept: a.is(computed),
			InPlace: a.changesInPlace(), RecreatesNodes: a.changesInPlace() && disruption.RecreatesNodes(), Refused: a.refusal,
		})
	})
	return list
}
