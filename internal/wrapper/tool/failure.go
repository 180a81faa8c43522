package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/health/probe"
)

// Failure is a command that ended with an exit code other than 0. Terraform has
// no codes for its errors, so the methods here go by its words.
type Failure struct {
	Code int
	// Text is the end of what it said on standard error or in JSON diagnostics.
	Text string
	// Hidden names the command if the user has not seen it or its errors.
	Hidden string
}

func (f *Failure) Error() string { return fmt.Sprintf("%s exited with code %d", f.Hidden, f.Code) }

// AsFailure returns the *Failure in err, or nil.
func AsFailure(err error) *Failure {
	failure, _ := errors.AsType[*Failure](err)
	return failure
}

// Reason returns an error in one line, with Terraform's words if it has them.
func Reason(err error) string {
	if failure := AsFailure(err); failure != nil {
		return failure.Error() + ": " + probe.Brief(failure.Unwrapped())
	}
	return gcp.Message(err)
}

// Unwrapped returns Text in one line, without the rule that Terraform draws down its side.
func (f *Failure) Unwrapped() string { return text.Line(strings.ReplaceAll(f.Text, "│", "")) }

// Says reports whether Terraform's errors have any of the phrases. It is false for a nil Failure.
func (f *Failure) Says(phrases ...string) bool {
	if f == nil {
		return false
	}
	said := f.Unwrapped()
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(said, phrase) })
}

// Mentions reports whether Terraform's errors name the resource at address.
func (f *Failure) Mentions(address string) bool {
	quoted, _ := json.Marshal(address)
	return f.Says("with "+address+",", string(quoted))
}

// Locked reports whether Terraform could not get the state's lock.
func (f *Failure) Locked() bool {
	return f.Says("Error acquiring the state lock", "Error locking state")
}

// LockID returns the ID of the lock that someone else holds, or "".
func (f *Failure) LockID() string {
	match := regexp.MustCompile(`\bID: +([\w.:/-]+)`).FindStringSubmatch(ansi.Strip(strings.ReplaceAll(f.Text, `\n`, " ")))
	if match == nil {
		return ""
	}
	return match[1]
}

// Stale reports whether a saved plan was refused because another run has written the state since.
func (f *Failure) Stale() bool {
	// A provisioner's error quotes its command's output, which may be another Terraform's.
	return f.Says("Saved plan is stale", "Saved plan does not match the given state") && !f.Says("provisioner error")
}

// firstSignalCode is the exit code by which a shell reports signal 1.
const firstSignalCode = 129

// Killed reports whether a signal ended it.
func (f *Failure) Killed() bool { return f != nil && f.Code >= firstSignalCode }

// Halted reports whether someone stopped it.
func (f *Failure) Halted() bool {
	return f.Killed() || f.Says("execution halted", "operation canceled")
}
