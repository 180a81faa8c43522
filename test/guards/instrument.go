package main

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
)

// A guard says where a safety check is, and which tests must notice its loss.
type guard struct {
	file, function string
	// condition is a boolean expression of the function, which is made to be
	// forcedTo. With neither it nor returns, each condition of the function's
	// ifs and switches is made false in turn.
	condition string
	forcedTo  bool
	// returns makes the whole function return these values at once.
	returns string
	tests   []tests
}

// tests are those of a package whose names match a pattern.
type tests struct{ dir, pattern string }

// A guardSwitch turns off one condition, or one function.
type guardSwitch struct {
	// number starts at 1. With 0, nothing is off.
	number      int
	description string
	tests       []tests
}

// source is a Go file, with what is to be inserted into it.
type source struct {
	content []byte
	parsed  *ast.File
	file    *token.File
	// insertions holds text by the offset that it goes before.
	insertions map[int]string
}

// instrument finds the guards under root. It returns their switches, and the files that hold them by path.
func instrument(root string, guards []guard) ([]guardSwitch, map[string]*source, error) {
	var switches []guardSwitch
	var missing []error
	sources := map[string]*source{}
	for _, g := range guards {
		if sources[g.file] == nil {
			parsed, err := parse(filepath.Join(root, g.file))
			if err != nil {
				missing = append(missing, err)
				continue
			}
			sources[g.file] = parsed
		}
		added := sources[g.file].addSwitches(g, len(switches)+1)
		if len(added) == 0 {
			missing = append(missing, fmt.Errorf("%s no longer has the guard %s %s", g.file, g.function, g.condition))
		}
		switches = append(switches, added...)
	}
	return switches, sources, errors.Join(missing...)
}

func parse(path string) (*source, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	parsed, err := parser.ParseFile(files, path, content, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &source{content: content, parsed: parsed, file: files.File(parsed.Pos()), insertions: map[int]string{}}, nil
}

// addSwitches gives a guard its switches, numbered from first.
func (s *source) addSwitches(g guard, first int) []guardSwitch {
	body := s.bodyOf(g.function)
	if body == nil {
		return nil
	}
	var switches []guardSwitch
	add := func(at token.Pos, effect string) int {
		description := fmt.Sprintf("%s:%d %s: %s", g.file, s.file.Line(at), g.function, effect)
		switches = append(switches, guardSwitch{number: first + len(switches), description: description, tests: g.tests})
		return first + len(switches) - 1
	}
	if g.returns != "" {
		number := add(body.Lbrace, "returns "+g.returns)
		s.insert(body.Lbrace+1, fmt.Sprintf("if switchedOffGuard == %d { return %s };", number, g.returns))
		return switches
	}
	wrapper := "(switchedOffGuard != %d && ("
	if g.forcedTo {
		wrapper = "(switchedOffGuard == %d || ("
	}
	for _, condition := range conditionsOf(body, g.condition) {
		number := add(condition.Pos(), fmt.Sprintf("%s is %t", types.ExprString(condition), g.forcedTo))
		s.insert(condition.Pos(), fmt.Sprintf(wrapper, number))
		s.insert(condition.End(), "))")
	}
	return switches
}

func (s *source) insert(at token.Pos, text string) { s.insertions[s.file.Offset(at)] += text }

func (s *source) bodyOf(function string) *ast.BlockStmt {
	for _, declaration := range s.parsed.Decls {
		if declared, ok := declaration.(*ast.FuncDecl); ok && declared.Name.Name == function {
			return declared.Body
		}
	}
	return nil
}

// conditionsOf returns the expressions that are spelt as wanted or, with "", the conditions of all ifs and switches.
func conditionsOf(body *ast.BlockStmt, wanted string) []ast.Expr {
	var found, assigned []ast.Expr
	for node := range ast.Preorder(body) {
		if assignment, ok := node.(*ast.AssignStmt); ok {
			assigned = append(assigned, assignment.Lhs...)
		}
		if wanted == "" {
			found = append(found, branchConditions(node)...)
		} else if expression, ok := node.(ast.Expr); ok && types.ExprString(expression) == wanted {
			found = append(found, expression)
		}
	}
	return slices.DeleteFunc(found, func(expression ast.Expr) bool { return slices.Contains(assigned, expression) })
}

func branchConditions(node ast.Node) []ast.Expr {
	if statement, ok := node.(*ast.IfStmt); ok {
		return []ast.Expr{statement.Cond}
	}
	var conditions []ast.Expr
	if statement, ok := node.(*ast.SwitchStmt); ok && statement.Tag == nil {
		for _, clause := range statement.Body.List {
			conditions = append(conditions, clause.(*ast.CaseClause).List...)
		}
	}
	return conditions
}

// instrumented returns the file with its switches in it. Every line keeps its number.
func (s *source) instrumented() []byte {
	content := slices.Clone(s.content)
	for offset := len(content); offset >= 0; offset-- {
		content = slices.Insert(content, offset, []byte(s.insertions[offset])...)
	}
	return content
}
