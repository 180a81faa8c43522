package fields

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// Mode says what to do about arguments that cannot be applied.
type Mode int

const (
	// Strict makes an unsupported argument or an unknown value an error.
	Strict Mode = iota
	// Lenient leaves them out: only real mistakes are errors.
	Lenient
)

// Note is the Extra of every warning from this package.
type Note string

// The kinds of warning.
const (
	// OldSpelling is understood, and the warning gives today's.
	OldSpelling Note = "old spelling"
	// Unchecked is an argument that Lenient mode does not understand.
	Unchecked Note = "unchecked"
	// NoEffect is an argument that changes nothing, in Terraform either.
	NoEffect Note = "no effect"
)

func (d *decoder) report(severity hcl.DiagnosticSeverity, v *model.Value, summary, detail string, extra any) {
	subject := d.instance.Range
	if v != nil && v.Range.Filename != "" {
		subject = v.Range
	}
	diagnostic := diag.New(severity, subject, summary, text.Line(detail))
	diagnostic.Extra = extra
	d.diags = append(d.diags, diagnostic)
}

// fail reports a mistake. A plan has none, since its provider accepted it.
func (d *decoder) fail(v *model.Value, summary, format string, args ...any) {
	if !d.planned() {
		d.report(hcl.DiagError, v, summary, fmt.Sprintf(format, args...), nil)
	}
}

func (d *decoder) note(kind Note, v *model.Value, summary, format string, args ...any) {
	if !d.planned() || kind == Unchecked {
		d.report(hcl.DiagWarning, v, summary, fmt.Sprintf(format, args...), kind)
	}
}

func (d *decoder) oldSpelling(v *model.Value, format string, args ...any) {
	d.note(OldSpelling, v, "Old spelling", format, args...)
}

// unsupported reports an argument that Terraform may take but slipway cannot.
func (d *decoder) unsupported(path string, v *model.Value, reason string) {
	switch {
	case d.planned() && !isNonZero(v):
	case d.mode == Strict:
		d.fail(v, "Unsupported argument", "slipway cannot apply %s. %s To keep it, use `slipway terraform apply`.", path, reason)
	default:
		d.note(Unchecked, v, "Argument not checked", "%s is not checked. %s", path, reason)
	}
}

// unrecognized reports a name that the block's table lacks.
func (d *decoder) unrecognized(block *argument, name string, v *model.Value) {
	const notInProvider = "It is not an argument of the google provider 7.33, which slipway follows."
	path := strings.TrimPrefix(block.path+"."+name, ".")
	if d.planned() || block.mayBeNewer(name) {
		d.unsupported(path, v, notInProvider)
		return
	}
	if hint := d.suggestArgument(block, name); hint != "" {
		d.fail(v, "Unsupported argument", "%s has no argument %s.%s", d.instance.Type, path, hint)
		return
	}
	d.unsupported(path, v, notInProvider)
}

// suggestArgument returns a sentence on what a misspelt or misplaced name may mean, or "".
func (d *decoder) suggestArgument(block *argument, name string) string {
	// A suggestion costs a pass over the table.
	const maxSuggestions = 200
	if len(d.diags) > maxSuggestions {
		return ""
	}
	names := block.names()
	if block == d.table {
		names = append(names, "lifecycle", "depends_on", "count", "for_each", "provider")
	}
	if hint := text.DidYouMean(name, names); hint != "" {
		return hint
	}
	if home := d.table.find(name); home != nil {
		return fmt.Sprintf(" Did you mean %q?", home.path)
	}
	return ""
}

// names lists the arguments that can be written in the block today.
func (a *argument) names() []string {
	var names []string
	for _, child := range a.children {
		if !child.is(output) && child.retired == nil {
			names = append(names, child.name)
		}
	}
	return names
}

// mayBeNewer reports whether name is that of an API field for which the block
// has no entry, so that a later provider probably has it.
func (a *argument) mayBeNewer(name string) bool {
	if !a.zero.IsValid() {
		return false
	}
	t := a.zero.Type()
	if a.kind == manyBlocks {
		t = t.Elem()
	}
	field, ok := fieldNamed(t, name)
	for _, child := range a.children {
		api, _, _ := strings.Cut(child.apiPath, ".")
		if ok && (strings.EqualFold(api, field.Name) || strings.EqualFold(strings.ReplaceAll(child.name, "_", ""), field.Name)) {
			return false
		}
	}
	return ok && name == strings.ToLower(name)
}

// find returns the only settable argument of that name in the table, if there
// is just one: where a misplaced argument belongs.
func (a *argument) find(name string) *argument {
	var found []*argument
	a.walk(func(candidate *argument) {
		if candidate.name == name && !candidate.is(output) && !strings.HasPrefix(candidate.path, "node_pool.") {
			found = append(found, candidate)
		}
	})
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// walk visits every argument below a, parents first.
func (a *argument) walk(visit func(*argument)) {
	for _, child := range a.children {
		visit(child)
		child.walk(visit)
	}
}

// invalid reports a value that parse refused.
func (d *decoder) invalid(a *argument, v *model.Value, err error) {
	detail := fmt.Sprintf("%s must be %s", a.path, err)
	if a.kind == aList || a.kind == aMap {
		detail = fmt.Sprintf("Each element of %s must be %s", a.path, err)
	}
	written, ok := v.Text()
	if !ok || v.Sensitive || a.is(secret) {
		d.fail(v, "Invalid value", "%s.", detail)
		return
	}
	if errors.Is(err, errDropped) && d.mode == Lenient {
		d.oldSpelling(v, "%s, not %q.", detail, written)
		return
	}
	hint := ""
	if strings.HasSuffix(written, "\r") {
		hint = " Terraform keeps the CR of a CRLF line ending in a heredoc: save the file with LF line endings."
	} else if errors.Is(err, errNotInEnum) {
		hint = text.DidYouMean(written, a.enum)
	}
	d.fail(v, "Invalid value", "%s, not %.80q.%s", detail, written, hint)
}

// unknown reports a value that cannot be worked out.
func (d *decoder) unknown(a *argument, v *model.Value) {
	if d.mode == Lenient || v.Failed {
		return
	}
	why := ""
	if v.Why != "" {
		why = ": " + strings.TrimSuffix(v.Why, ".")
	}
	d.fail(v, "Unknown value", "%s must be known before anything is built%s.", a.path, why)
}

// conflict reports two arguments that cannot stand together, naming both lines.
func (d *decoder) conflict(path string, v *model.Value, otherPath string, other *model.Value, advice string) {
	d.fail(v, "Conflicting arguments", "%s%s conflicts with %s%s. %s", path, line(v), otherPath, line(other), advice)
}

// line returns " (main.tf:12)", or "" if the place of v is not known.
func line(v *model.Value) string {
	if v == nil || v.Range.Filename == "" {
		return ""
	}
	return " (" + diag.Place(v.Range) + ")"
}
