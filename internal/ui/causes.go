package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"slipway/internal/base/text"
	"slipway/internal/explain"
)

// Causes shows why work failed and how to fix it, likeliest cause first. With
// no causes it says that slipway does not know.
func Causes(w io.Writer, style Style, causes []explain.Cause) {
	if len(causes) == 0 {
		fmt.Fprintln(w, "I do not know what caused this.")
		return
	}
	for i, c := range causes {
		if i > 0 {
			fmt.Fprintln(w)
		}
		label := causeLabel(style, c, i == 0)
		fmt.Fprintf(w, "%s %s %s\n", label, style.Bold(c.Title), style.Dim("["+string(c.Cause)+"]"))
		if c.Address != "" && !c.Suspected {
			fmt.Fprintln(w, "  "+style.Dim(c.Address))
		}
		fmt.Fprintln(w, style.Wrap(c.Message, "  "))
		if c.Evidence != "" && !c.Suspected {
			seen := "Seen: "
			if c.Line > 1 {
				seen = fmt.Sprintf("Seen at line %d: ", c.Line)
			}
			fmt.Fprintln(w, style.Dim(style.Wrap(seen+c.Evidence, "  ")))
		}
		remedy(w, style, c.Fix)
	}
}

func causeLabel(style Style, c explain.Cause, first bool) string {
	switch {
	case !c.Suspected:
		return style.Red("Cause:")
	case first:
		return style.Yellow("Perhaps:")
	}
	return style.Yellow("Or perhaps:")
}

// remedy shows a fix. Lines to paste are never wrapped.
func remedy(w io.Writer, style Style, fix string) {
	for line := range strings.SplitSeq("Fix: "+fix, "\n") {
		if strings.HasPrefix(line, "  ") {
			fmt.Fprintln(w, "  "+style.Cyan(line))
		} else {
			fmt.Fprintln(w, style.Wrap(line, "  "))
		}
	}
}

// CausesJSON prints an explain.Result or an explain.Diagnosis.
func CausesJSON[T explain.Result | explain.Diagnosis](w io.Writer, result T) error {
	return jsonDocument(w, result)
}

// Explanation shows what a log comes to.
func Explanation(w io.Writer, style Style, result explain.Result) {
	if result.Succeeded {
		fmt.Fprintln(w, "Nothing to explain: the log ends in success.")
		return
	}
	Causes(w, style, result.Causes)
	unexplained(w, style, result.Unexplained)
	if len(result.Causes) == 0 {
		fmt.Fprintf(w, "\nThe live project may say more:\n  %s\n", style.Cyan("slipway explain --cluster NAME --project PROJECT"))
	}
}

func unexplained(w io.Writer, style Style, errors []string) {
	if len(errors) > 0 {
		fmt.Fprintln(w, "\nNot recognised:")
	}
	for _, line := range errors {
		fmt.Fprintln(w, style.Wrap(line, "  "))
	}
}

// Diagnosis shows what the live project says of a cluster.
func Diagnosis(w io.Writer, style Style, d explain.Diagnosis) {
	status := "is " + cmp.Or(d.Status, "in a state that could not be read")
	if d.Status == explain.Gone {
		status = "no longer exists"
	}
	fmt.Fprintf(w, "Cluster %s in %s %s.\n", style.Bold(text.Line(d.Cluster.Cluster)), text.Line(d.Cluster.Location), status)
	for _, op := range d.Operations {
		what := text.Join(" of pool ", cmp.Or(op.Type, "An operation"), op.Pool)
		if op.Name != "" {
			what += " (" + op.Name + ")"
		}
		if op.Error == "" {
			what += " is still running."
		} else {
			what += " failed: " + op.Error
		}
		fmt.Fprintln(w, style.Wrap(what, "  "))
	}
	for _, note := range d.Notes {
		fmt.Fprintln(w, style.Wrap(note, "  "))
	}
	fmt.Fprintln(w)
	if !d.Troubled {
		fmt.Fprintln(w, "Nothing to explain: no failure is on record.")
		return
	}
	Causes(w, style, d.Causes)
	unexplained(w, style, d.Unexplained)
}
