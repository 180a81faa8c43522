package funcs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Locate returns the file that a path names for a process that runs in dir. If
// dir is reached through a link, ".." is the parent of the link's target.
func Locate(dir, path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return path
	}
	if strings.HasPrefix(filepath.Clean(path), "..") {
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
	}
	return filepath.Join(dir, path)
}

// folder is where relative paths start.
type folder string

func (f folder) locate(path string) string {
	if expanded, err := filesystem.PathExpandFunc.Call([]cty.Value{cty.StringVal(path)}); err == nil {
		path = expanded.AsString()
	}
	return Locate(string(f), path)
}

func (f folder) exists(args []cty.Value) (cty.Value, error) {
	return filesystem.MakeFileExistsFunc(".").Call([]cty.Value{cty.StringVal(f.locate(args[0].AsString()))})
}

// set implements fileset. The version in go-cty-funcs treats the folder's own name as
// part of the pattern, and so finds nothing in a folder such as "infra [prod]".
func (f folder) set(args []cty.Value) (cty.Value, error) {
	base, pattern := doublestar.SplitPattern(path.Join(".", filepath.ToSlash(args[1].AsString())))
	from := args[0].AsString()
	dir := os.DirFS(Locate(string(f), path.Join(from, base)))
	if relative, err := filepath.Rel(from, path.Join(from, base)); err == nil {
		base = filepath.ToSlash(relative)
	}
	matches, err := doublestar.Glob(dir, pattern)
	if err != nil {
		return cty.NilVal, function.NewArgError(1, err)
	}
	files := cty.NewValueSet(cty.String)
	for _, match := range matches {
		if info, err := fs.Stat(dir, match); err == nil && info.Mode().IsRegular() {
			files.Add(cty.StringVal(path.Join(base, match)))
		}
	}
	return cty.SetValFromValueSet(files), nil
}

func (f folder) abspath(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(string(f), path)
	}
	path, err := filepath.Abs(path)
	return filepath.ToSlash(path), err
}

const maxPathLength = 1024

// read returns a file's exact bytes, as Terraform does.
func (f folder) read(path string) ([]byte, error) {
	// A key is often passed where the path of its file was meant.
	if len(path) > maxPathLength || strings.HasPrefix(path, "{") {
		return nil, errors.New("this is not a path, and may be a file's content")
	}
	path = f.locate(path)
	switch err := checkFile(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("no file exists at %s", path)
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return os.ReadFile(path)
}

func (f folder) text(path string) (string, error) { return asText(f.read(path)) }

func (f folder) template(path string) (name, source string, err error) {
	source, err = f.text(path)
	return f.locate(path), source, err
}

func (f folder) digest(reduce func([]byte) []byte, spell func([]byte) string) function.Function {
	return fromString(func(path string) (string, error) {
		data, err := f.read(path)
		return spell(reduce(data)), err
	})
}

// templates renders the templates of one evaluation.
type templates struct {
	evaluate Evaluator
	depth    int
}

// Evaluator evaluates a template with the given variables, and no others.
type Evaluator func(template hclsyntax.Expression, variables map[string]cty.Value) (cty.Value, hcl.Diagnostics)

// function returns templatefile or templatestring. load turns the first
// argument into the template's name and source.
func (t *templates) function(load func(string) (name, source string, err error)) function.Function {
	const maxDepth = 16
	return raw(func(args []cty.Value) (cty.Value, error) {
		variables, marks := args[1].Unmark()
		if !mayBeMapping(variables) {
			return cty.NilVal, function.NewArgErrorf(1, "a map or an object is required")
		}
		name, source, err := load(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		if !variables.IsKnown() {
			return cty.DynamicVal.WithMarks(marks), nil
		}
		if shape := MeasureTemplate([]byte(source)); shape.TooDeep || shape.Tokens > MaxTokens || t.depth == maxDepth {
			return cty.NilVal, ErrTooLarge
		}
		template, diags := hclsyntax.ParseTemplate([]byte(source), name, hcl.InitialPos)
		if diags.HasErrors() {
			return cty.NilVal, diags
		}
		t.depth++
		defer func() { t.depth-- }()
		v, diags := t.evaluate(template, variables.AsValueMap())
		if diags.HasErrors() {
			return cty.NilVal, diags[:1]
		}
		return v.WithMarks(marks), nil
	}, nil, function.Parameter{Name: "template", Type: cty.String}, anything("vars"))
}
