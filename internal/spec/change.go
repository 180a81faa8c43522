package spec

// Change is one argument whose declared and observed values differ.
type Change struct {
	// Argument is the dotted path, such as "node_config.labels".
	Argument string `json:"argument"`
	// From and To are in HCL syntax, with sensitive values hidden.
	From string `json:"from"`
	To   string `json:"to"`
	// Replaces is true if GKE cannot make the change in place.
	Replaces bool `json:"forces_replacement,omitempty"`
	// RecreatesNodes is true if GKE makes it by replacing the nodes.
	RecreatesNodes bool `json:"recreates_nodes,omitempty"`
	// Disruption is what making it in place does to the running cluster. It
	// means nothing if Replaces is true.
	Disruption Disruption `json:"-"`
}
