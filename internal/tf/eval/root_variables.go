package eval

// RootVariable is a variable that the root module declares.
type RootVariable struct {
	Name string
	// Sensitive is true for an ephemeral variable too.
	Sensitive bool
	// Unset is true if it has neither a default nor a valid value, so that
	// Terraform would prompt for one.
	Unset bool
}

// Variables lists the root module's variables.
func (r *Root) Variables() []RootVariable {
	if r.tree == nil {
		return nil
	}
	var variables []RootVariable
	for _, name := range r.tree.variables.names {
		declared := r.tree.variables.by[name]
		unset := declared.required() && !r.inputs[name].IsKnown()
		variables = append(variables, RootVariable{Name: name, Sensitive: declared.sensitive, Unset: unset})
	}
	return variables
}
