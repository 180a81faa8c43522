package eval_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"slipway/internal/testenv"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

type files map[string]string

func (f files) write(t testing.TB) string {
	t.Helper()
	return testenv.Dir(t, f)
}

// outcome is a folder that has been loaded and evaluated.
type outcome struct {
	*eval.Root
	*eval.Result
	t     testing.TB
	diags hcl.Diagnostics
}

var lenient = eval.Options{Lenient: true, Needed: func(typ string) bool { return typ == "cloud_cluster" }}

func read(t testing.TB, dir string, options eval.Options, resolve eval.Resolver) outcome {
	root, diags := eval.Load(dir, options)
	result, more := root.Eval(t.Context(), resolve)
	return outcome{root, result, t, append(diags, more...)}
}

func (f files) read(t testing.TB, options eval.Options) outcome {
	return read(t, f.write(t), options, nil)
}

// strict reads a one-file folder that must have no problems.
func strict(t testing.TB, source string) outcome {
	t.Helper()
	return files{"main.tf": source}.read(t, eval.Options{}).clean()
}

func (o outcome) clean() outcome {
	o.t.Helper()
	if len(o.diags) > 0 {
		o.t.Fatalf("unexpected problems:\n%s", strings.Join(o.problems(), "\n"))
	}
	return o
}

// problems returns the diagnostics as "main.tf:3 error Summary: Detail".
func (o outcome) problems() []string {
	var lines []string
	for _, d := range o.diags {
		at := "-"
		if d.Subject != nil {
			at = fmt.Sprintf("%s:%d", d.Subject.Filename, d.Subject.Start.Line)
		}
		severity := map[hcl.DiagnosticSeverity]string{hcl.DiagError: "error", hcl.DiagWarning: "warning"}[d.Severity]
		line := fmt.Sprintf("%s %s %s: %s", at, severity, d.Summary, d.Detail)
		lines = append(lines, filepath.ToSlash(strings.ReplaceAll(line, o.Dir+string(filepath.Separator), "")))
	}
	return lines
}

// wantProblems checks that there are exactly these problems, each given as
// fragments with " ... " between them.
func (o outcome) wantProblems(want ...string) {
	o.t.Helper()
	got := o.problems()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(want); i++ {
		for fragment := range strings.SplitSeq(want[i], " ... ") {
			ok = ok && strings.Contains(got[i], fragment)
		}
	}
	if !ok {
		o.t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (o outcome) instance(address string) *model.Instance {
	o.t.Helper()
	for _, instance := range o.Instances {
		if instance.Address == address {
			return instance
		}
	}
	o.t.Fatalf("no %s among %v; problems: %v", address, o.addresses(), o.problems())
	return nil
}

func (o outcome) addresses() []string {
	var addresses []string
	for _, instance := range o.Instances {
		addresses = append(addresses, instance.Address)
	}
	return addresses
}

func (o outcome) output(name string) string {
	o.t.Helper()
	for _, output := range o.Outputs {
		if output.Name == name {
			return spell(output.Value)
		}
	}
	o.t.Fatalf("no output %s; problems: %v", name, o.problems())
	return ""
}

// spell returns v as JSON, with "?" for an unknown.
func spell(v cty.Value) string {
	v, _ = v.UnmarkDeep()
	if !v.IsWhollyKnown() {
		return "?"
	}
	if v.IsNull() {
		return "null"
	}
	encoded, err := ctyjson.SimpleJSONValue{Value: v}.MarshalJSON()
	if err != nil {
		return err.Error()
	}
	return string(encoded)
}

// flat lists a value's leaves as "path=value", the same for blocks and objects.
func flat(v *model.Value) string {
	var leaves []string
	var walk func(string, *model.Value)
	walk = func(path string, v *model.Value) {
		for _, item := range v.List() {
			if len(item.Keys()) == 0 && item.Args == nil {
				leaves = append(leaves, strings.TrimPrefix(path, ".")+"="+strings.Trim(spell(item.Cty), `"`))
			}
			for _, key := range item.Keys() {
				walk(path+"."+key, item.Get(key))
			}
		}
	}
	walk("", v)
	return strings.Join(leaves, " ")
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		t.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

// sorted merges the diagnostics of Load and Eval by file and line.
func sorted(diags hcl.Diagnostics) hcl.Diagnostics {
	at := func(d *hcl.Diagnostic) string {
		if d.Subject == nil {
			return ""
		}
		return fmt.Sprintf("%s %09d", d.Subject.Filename, d.Subject.Start.Line)
	}
	slices.SortStableFunc(diags, func(a, b *hcl.Diagnostic) int { return strings.Compare(at(a), at(b)) })
	return diags
}
