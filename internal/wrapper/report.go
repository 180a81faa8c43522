package wrapper

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/base/redact"
	"slipway/internal/base/text"
	"slipway/internal/explain"
	"slipway/internal/ui"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/repair"
)

// prefix tells slipway's lines from Terraform's. They all go to standard error.
const prefix = "slipway: "

func (r *run) say(format string, args ...any) {
	fmt.Fprintln(r.Err, prefix+text.Line(fmt.Sprintf(format, args...)))
}

func (r *run) warn(format string, args ...any) {
	fmt.Fprintln(r.Err, "\n"+prefix+r.style.Yellow("Warning:"), text.Line(fmt.Sprintf(format, args...)))
}

func (r *run) showCommand(command string) { fmt.Fprintln(r.Err, "    "+r.style.Cyan(command)) }

// first reports whether this is the first time that something comes up in the run.
func (r *run) first(key string) bool {
	said := r.said[key]
	r.said[key] = true
	return !said
}

func repairCount(found subjects) string {
	count := 0
	for _, s := range found {
		count += len(s.verdict.Repairs)
	}
	return text.Count(count, "repair")
}

// listed returns a few of the names, and how many more there are.
func listed(names []string) string {
	const most = 3
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (r *run) showRepairs(mending subjects, heading string) {
	if len(mending) == 0 {
		return
	}
	fmt.Fprintln(r.Err, "\n"+prefix+r.style.Bold(heading))
	for _, s := range mending {
		fmt.Fprintln(r.Err, "\n  "+r.style.Bold(s.label()))
		for _, kind := range s.verdict.Repairs {
			fmt.Fprintln(r.Err, r.style.Wrap(text.Line(repair.Describe(s.Subject, kind, r.moment())), "    "))
		}
		r.showFacts(repair.Evidence(s.Subject))
	}
	fmt.Fprintln(r.Err)
}

func (r *run) showFacts(facts []string) {
	for _, fact := range facts {
		fmt.Fprintln(r.Err, "      "+r.style.Dim(redact.String(text.Line(fact))))
	}
}

func (r *run) object(heading string, o objection) {
	fmt.Fprintln(r.Err, "\n"+prefix+heading, text.Line(o.reason))
	r.showFacts(o.facts)
	for _, remedy := range o.remedies {
		fmt.Fprintln(r.Err, r.style.Wrap(remedy.sentence, "  "))
		if remedy.command != "" {
			r.showCommand(remedy.command)
		}
	}
}

// stop ends a run that slipway will not let go on.
func (r *run) stop(objections ...objection) error {
	r.release()
	heading := "Stopped, with nothing changed:"
	if r.applied || len(r.made) > 0 {
		heading = "Stopped:"
	}
	for _, o := range objections {
		r.object(r.style.Red(heading), o)
		r.diagnostic("slipway stopped: " + text.Line(o.reason))
	}
	return exit(1)
}

// spell returns a slipway command for this folder.
func (r *run) spell(adopt bool, args ...string) string {
	words := append([]string{"slipway", r.Tool}, r.Own...)
	if adopt {
		words = append(words, "--adopt")
	}
	return text.Command(append(words, args...)...)
}

// command returns another subcommand for the same configuration and state.
func (r *run) command(adopt bool, subcommand string, args ...string) string {
	var words []string
	if r.line.Dir != "" {
		words = append(words, "-chdir="+r.line.Dir)
	}
	words = append(words, subcommand)
	if slices.Contains([]string{cmdline.Plan, cmdline.Apply, cmdline.Destroy, cmdline.Repair}, subcommand) {
		words = append(words, r.line.ScopeFlags()...)
	}
	return r.spell(adopt, append(words, args...)...)
}

// again returns the command that would carry on from here.
func (r *run) again(adopt bool) string {
	switch {
	case r.line.Subcommand == cmdline.Repair:
		return r.command(adopt, cmdline.Repair)
	case r.destroying():
		return r.command(adopt, cmdline.Destroy, r.line.TargetFlags()...)
	}
	return r.command(adopt, cmdline.Apply, r.line.TargetFlags()...)
}

func (r *run) replacing(s *subject) string {
	return r.command(r.Adopt, cmdline.Apply, "-replace="+s.Address)
}

// locked reports whether Terraform could not get the state's lock.
func (f *failure) locked() bool {
	return strings.Contains(f.errors, "Error acquiring the state lock") || strings.Contains(f.errors, "Error locking state")
}

// explainFailure says what can be said of a Terraform command that failed.
func (r *run) explainFailure(ctx context.Context, f *failure) {
	if f.command != "" && ctx.Err() == nil {
		fmt.Fprintf(r.Err, "\n%s%s\n%s\n", prefix, r.style.Red(f.Error()+":"), strings.TrimSpace(redact.String(text.Clean(f.errors))))
		r.diagnostic(f.Error())
	}
	switch {
	case ctx.Err() != nil:
	case f.locked():
		r.explainLock(f.errors)
	case !f.explained && (strings.Contains(f.errors, "google") || strings.Contains(f.errors, "Plugin did not respond")):
		if causes := explain.Text(f.errors); len(causes) > 0 {
			r.showCauses(causes)
		}
	}
	if f.command != "" && r.mending {
		r.say("The repair is unfinished, and nothing is lost. To take it up again:")
		r.showCommand(r.again(false))
	}
}

func (r *run) showCauses(causes []explain.Cause) {
	fmt.Fprintln(r.Err, "\n"+prefix+r.style.Bold("What went wrong:"))
	ui.Causes(r.Err, r.style, causes)
}

// explainLock prints the command that would force the lock. Only the user can
// know that its holder is dead.
func (r *run) explainLock(errors string) {
	o := objection{reason: "another run holds it, or was killed while holding it. slipway never forces a lock."}
	id := regexp.MustCompile(`\bID: +([\w.:/-]+)`).FindStringSubmatch(ansi.Strip(strings.ReplaceAll(errors, `\n`, " ")))
	switch {
	case r.dir.Backend == "local":
		o.reason = "a process that is still running holds it. The lock goes when that process ends."
	case id != nil:
		o.remedies = []remedy{{"If you are sure that no run is at work:", r.command(false, "force-unlock", id[1])}}
	}
	r.object(r.style.Red("The state is locked:"), o)
}
