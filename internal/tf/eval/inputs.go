package eval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

// input is the value given for a variable of the root module.
type input struct {
	// Either text is to be read as the variable's type requires, or expr is set.
	text string
	expr hclsyntax.Expression
	// source names the flag, the environment variable or the file.
	source string
}

func (v *variable) required() bool { return v.defaultValue == cty.NilVal && !v.broken }

// accept converts a value to the variable's type. source starts a sentence.
func (v *variable) accept(value cty.Value, at hcl.Range, source string) (cty.Value, hcl.Diagnostics) {
	problem := func(format string, args ...any) (cty.Value, hcl.Diagnostics) {
		return cty.NilVal, hcl.Diagnostics{errorAt(at, "Invalid value for var."+v.name, "%s %s", source, fmt.Sprintf(format, args...))}
	}
	if value.IsNull() && v.notNull {
		if v.defaultValue == cty.NilVal {
			return problem("is null, but the variable has nullable = false.")
		}
		return v.defaultValue, nil
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	converted, err := funcs.Convert(withMissingAttributes(value, v.typ), v.typ)
	switch {
	case errors.Is(err, funcs.ErrTooLarge):
		return cty.NilVal, hcl.Diagnostics{sizeError(at)}
	case err != nil && (v.sensitive || value.HasMarkDeep(model.Sensitive)):
		// The error could quote a key.
		return problem("is not a valid %s.", v.typ.FriendlyNameForConstraint())
	case err != nil:
		return problem("does not suit the type declared at %s: %s.", diag.Place(v.at), describeMismatch(err))
	case v.typ == cty.Number && model.Size(converted) > model.MaxSize:
		return problem("is out of range.")
	}
	return converted, nil
}

// describeMismatch puts the path to the element at fault before a conversion error.
func describeMismatch(err error) string {
	var where strings.Builder
	if pathErr, ok := err.(cty.PathError); ok { //nolint:errorlint // convert returns it bare
		for _, step := range pathErr.Path {
			switch step := step.(type) {
			case cty.GetAttrStep:
				where.WriteString("." + step.Name)
			case cty.IndexStep:
				if key, err := convert.Convert(step.Key, cty.String); err == nil && key.IsKnown() && !key.IsMarked() && !key.IsNull() {
					where.WriteString("[" + key.AsString() + "]")
				}
			}
		}
	}
	if where.Len() == 0 {
		return err.Error()
	}
	return fmt.Sprintf("at %s, %s", where.String(), err)
}

// gatherInputs takes each value from the last source that has one: the
// environment, terraform.tfvars, terraform.tfvars.json, the *.auto.tfvars files
// by name, and then the flags in order. It reports whether all could be read.
func (l *loader) gatherInputs() (given map[string]input, complete bool) {
	options := l.root.options
	given = map[string]input{}
	if options.Values != nil {
		for name, value := range options.Values {
			given[name] = input{expr: &hclsyntax.LiteralValueExpr{Val: value}, source: "the plan"}
		}
		return given, true
	}
	for _, entry := range options.Environ {
		if assignment, ok := strings.CutPrefix(entry, "TF_VAR_"); ok {
			name, value, _ := strings.Cut(assignment, "=")
			given[name] = input{text: value, source: "TF_VAR_" + name}
		}
	}
	complete = true
	for _, path := range automaticValueFiles(l.root.Dir) {
		complete = l.readValues(path, given, l.report) && complete
	}
	for _, flag := range options.Vars {
		if flag.File == "" {
			l.readAssignment(flag.Assignment, given)
		} else {
			complete = l.readValues(flag.File, given, l.fail) && complete
		}
	}
	return given, complete
}

// readAssignment adds the value of a --var flag to given.
func (l *loader) readAssignment(assignment string, given map[string]input) {
	m := l.root.tree.module
	name, value, ok := strings.Cut(assignment, "=")
	name = strings.TrimSpace(name)
	switch {
	case !ok:
		l.fail(errorAt(hcl.Range{}, "Invalid --var", "Write it as --var NAME=VALUE."))
	case m.variables.by[name] == nil && !m.unparsed.mayDeclare(name):
		l.fail(errorAt(hcl.Range{}, "Value for undeclared variable",
			"--var sets %q, but no variable block declares it.%s", name, text.DidYouMean(name, m.variables.names)))
	default:
		given[name] = input{text: value, source: "--var " + name}
	}
}

// readInputs gives each variable of the root module its value.
func (l *loader) readInputs() {
	root, variables := l.root, &l.root.tree.variables
	given, complete := l.gatherInputs()
	root.inputs = make(map[string]cty.Value, len(variables.names))
	for _, name := range variables.names {
		v := variables.by[name]
		in, isGiven := given[name]
		value, why := cty.NilVal, "var."+name+" has no value"
		switch {
		case v.broken:
			why = "the declaration of var." + name + " has an error"
		case isGiven:
			var diags hcl.Diagnostics
			value, diags = in.value(v)
			if diags.HasErrors() {
				l.report(diags...)
				why = "the value of var." + name + " is not valid"
			}
		case !complete && root.options.Lenient:
			why = "a file that may set var." + name + " does not parse"
		case !v.required():
			value = v.defaultValue
		case complete && !root.options.Lenient:
			l.fail(errorAt(v.at, "No value for var."+name,
				"The variable has no default. Set it in terraform.tfvars, with --var %s=VALUE, or with TF_VAR_%s.", name, name))
		}
		if value == cty.NilVal {
			value = cty.UnknownVal(v.typ.WithoutOptionalAttributesDeep()).Mark(&origin{why: why, failed: !root.options.Lenient})
		}
		root.inputs[name] = value
	}
}

func automaticValueFiles(dir string) []string {
	var first, then []string
	entries, _ := os.ReadDir(dir) // The folder has just been read.
	for _, entry := range entries {
		switch name := strings.TrimSuffix(entry.Name(), ".json"); {
		case entry.IsDir():
		case name == "terraform.tfvars":
			first = append(first, filepath.Join(dir, entry.Name()))
		case strings.HasSuffix(name, ".auto.tfvars") && !strings.HasPrefix(name, "._") && !strings.HasPrefix(name, ".#"):
			then = append(then, filepath.Join(dir, entry.Name()))
		}
	}
	return append(first, then...)
}

// readValues adds the values in a file to given, and reports whether it could.
func (l *loader) readValues(path string, given map[string]input, report func(...*hcl.Diagnostic)) bool {
	source, err := funcs.ReadStream(path)
	if err != nil {
		report(errorAt(hcl.Range{}, "Cannot read "+path, "%s.", reason(err)))
		return false
	}
	source, admitted := l.admit(path, source)
	if !admitted {
		return false
	}
	p := piece{source: source, start: hcl.InitialPos}
	if isJSON(path) {
		p = parseJSONValues(source, path)
	} else {
		p.parse(path)
	}
	if p.diags.HasErrors() {
		report(l.syntaxErrorInValues(p.diags[0], path, source))
		return false
	}
	blocksAsArguments(p.body)
	for _, block := range p.body.Blocks {
		report(errorAt(block.DefRange(), "Block in a file of values",
			"This file can only set variables, as NAME = VALUE. Blocks belong in a .tf file."))
	}
	m := l.root.tree.module
	for _, attribute := range inOrder(p.body) {
		name := attribute.Name
		v := m.variables.by[name]
		if v == nil && !m.unparsed.mayDeclare(name) {
			l.report(warningAt(attribute.NameRange, "Value for undeclared variable",
				"No variable block declares %q, so its value is not used.%s", name, m.suggest(name, m.variables.names)))
		}
		if v == nil || v.sensitive || v.broken {
			maskSource(attribute.Expr.Range().SliceBytes(source))
		}
		given[name] = input{expr: attribute.Expr, source: path}
	}
	l.root.Files[path] = &hcl.File{Body: hcl.EmptyBody(), Bytes: source}
	return true
}

// syntaxErrorInValues makes a parser's error fit to be shown. The file is kept
// for an excerpt only if it can hold no secret.
func (l *loader) syntaxErrorInValues(problem *hcl.Diagnostic, path string, source []byte) *hcl.Diagnostic {
	if !l.hasSecrets() {
		l.root.Files[path] = &hcl.File{Body: hcl.EmptyBody(), Bytes: source}
	} else if !isLimitError(problem) {
		// The parser's details can quote the text that it stumbled on.
		problem.Detail = "The line is not shown, because the file may hold sensitive values."
	}
	nameStrayText(problem, source)
	return problem
}

// maskSource overwrites source, keeping its lines.
func maskSource(source []byte) {
	for i, c := range source {
		if c != '\n' {
			source[i] = '*'
		}
	}
}

// hasSecrets reports whether any module may have a sensitive variable.
func (l *loader) hasSecrets() bool {
	for _, m := range l.modules {
		for _, v := range m.variables.by {
			if v.sensitive || v.broken {
				return true
			}
		}
		if m.unparsed.mayDeclare("sensitive") {
			return true
		}
	}
	return false
}

// value returns the input as a value of the variable's type.
func (in input) value(v *variable) (cty.Value, hcl.Diagnostics) {
	at := v.at
	if in.expr != nil {
		at = in.expr.Range()
	}
	value, diags := in.evaluate(v)
	if diags.HasErrors() && isLimitError(diags[0]) {
		return cty.NilVal, diags
	}
	if diags.HasErrors() {
		return cty.NilVal, hcl.Diagnostics{errorAt(at, "Invalid value for var."+v.name,
			`The value from %s is not a constant (%s). Put text in double quotes, as in "a", ["a", "b"] or {a = "b"}.`,
			in.source, strings.ToLower(diags[0].Summary))}
	}
	return v.accept(value, at, "The value from "+in.source)
}

func (in input) evaluate(v *variable) (cty.Value, hcl.Diagnostics) {
	if in.expr != nil {
		return constant(in.expr)
	}
	if v.takesPlainText {
		return cty.StringVal(in.text), nil
	}
	expr, diags := parseExpression(in.text, in.source, hcl.InitialPos)
	if diags.HasErrors() {
		return cty.NilVal, diags
	}
	return constant(expr)
}
