// Package wrapper runs the user's Terraform or OpenTofu, with slipway's checks
// before, its progress during, and its repairs and explanations after.
//
// Nothing sits between the provider and Google, and slipway itself sends GKE no
// write: it looks, mends the state with Terraform's own commands, and leaves
// every create and delete to a plan that the user approves.
package wrapper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"slipway/internal/base/environ"
	"slipway/internal/cause"
	"slipway/internal/gcp"
	"slipway/internal/health/probe"
	"slipway/internal/load"
	"slipway/internal/spec"
	"slipway/internal/track"
	"slipway/internal/ui"
	"slipway/internal/wrapper/changes"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/journal"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/process"
	"slipway/internal/wrapper/repair"
	"slipway/internal/wrapper/stateedit"
	"slipway/internal/wrapper/workdir"
)

// The programs that can be driven.
const (
	Terraform = "terraform"
	OpenTofu  = "tofu"
)

// Options is one command for Terraform.
type Options struct {
	// Tool is Terraform or OpenTofu.
	Tool string
	// Own are slipway's flags as typed, but for --adopt, and Args are the rest.
	Own, Args []string
	Environ   []string
	In        io.Reader
	Out, Err  io.Writer

	// Adopt is the user's word that what the journal cannot prove is theirs.
	Adopt bool
	Skip  []cause.ID
	// Journal is a directory or a gs:// location, or "" for the default.
	Journal string
	// Home returns the directory for journals and state backups.
	Home func() (string, error)
	// Timeout limits each of slipway's own waits. Zero is no limit.
	Timeout time.Duration
	// Wait is how deep verifying goes.
	Wait track.Wait

	Connector *gcp.Connector
}

// exit is an error that only sets the exit code: the reason has been given.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

const (
	// changesPending is for a plan under -detailed-exitcode.
	changesPending exit = 2
	// stillRunning is for work that goes on after we stopped waiting.
	stillRunning exit = 3
)

// run is one command in progress.
type run struct {
	Options
	binary     string
	line       *cmdline.Line
	dir        *workdir.Dir
	saved      workdir.PlanFile
	style      ui.Style
	supervisor *process.Supervisor
	scratch    *private.Scratch
	progress   *ui.Progress
	seen       sightings

	// defaultAccess is how the environment alone says to reach Google.
	defaultAccess func() *spec.Access

	journal *journal.Journal
	// journalErr is why the journal cannot be used.
	journalErr error
	entries    []journal.Entry
	// noted is the time on the entries of this run's last apply.
	noted time.Time
	// state is the last state pulled, and nil once it may have changed.
	state *stateedit.State

	// lastPlan is how the last plan that the user saw ended, if it succeeded.
	lastPlan *result
	// varFile holds the variables of the first plan.
	varFile      string
	noHelperVars bool
	// held is -json output not yet printed; announced is true once its version line has been.
	held      []byte
	announced bool

	consent changes.Consent
	// made holds the repairs made so far, by address.
	made map[string][]repair.Kind
	// touched holds what this run has created or repaired, by address.
	touched map[string]*subject
	// settled holds what has been given its time to settle.
	settled map[spec.ID]bool
	// applied is true once an apply has been started, and mending while repairs are under way.
	applied, mending bool
	// said holds what must be said only once.
	said map[string]bool
}

// Run carries out the command and returns its exit code. A command that slipway
// has no part in replaces this process, where the system allows that.
func Run(ctx context.Context, o Options) (int, error) {
	r := &run{Options: o, made: map[string][]repair.Kind{}, touched: map[string]*subject{}, said: map[string]bool{}, settled: map[spec.ID]bool{}}
	r.seen.watchers, r.seen.evidence = map[*gcp.Client]*track.Watcher{}, map[spec.ID][]probe.Item{}
	r.style = ui.StyleFor(o.Err, o.Environ)
	r.line = cmdline.Parse(o.Args, r.getenv)
	if r.line.Bool("no-color", false) {
		r.style.Color = false
	}
	r.defaultAccess = sync.OnceValue(func() *spec.Access { return load.EnvAccess(r.Environ) })
	var err error
	if r.binary, err = process.Find(r.Tool, r.getenv("PATH")); err != nil {
		return 1, err
	}
	if r.Connector.Simulated {
		if err := r.confine(); err != nil {
			return 1, err
		}
	}
	if r.line.Subcommand == cmdline.Repair && r.line.Refused != "" {
		return 1, errors.New(r.line.Refused)
	}
	guarded, err := r.guards()
	switch {
	case err != nil:
		return 1, err
	case !guarded:
		return r.passThrough(ctx)
	}

	r.supervisor, ctx = process.Supervise(ctx)
	defer r.supervisor.Close()
	if r.scratch, err = private.NewScratch(os.TempDir()); err != nil {
		return 1, err
	}
	defer r.scratch.Remove()
	r.progress = ui.NewProgress(o.Err, ui.ProgressOptions{Style: r.style, Clock: o.Connector.Clock, Plain: true, Prefix: prefix})
	defer r.progress.Close()

	switch err = r.openJournal(ctx); {
	case err != nil:
	case r.line.Subcommand == cmdline.Taint:
		err = r.taint(ctx)
	case r.line.Subcommand == cmdline.Plan:
		err = r.plan(ctx)
	case r.line.Subcommand == cmdline.Repair:
		err = r.repair(ctx)
	default:
		err = r.apply(ctx)
	}
	return r.conclude(ctx, err)
}

// guards reports whether slipway has a part in the command.
func (r *run) guards() (bool, error) {
	l := r.line
	mending := l.Subcommand == cmdline.Repair
	switch {
	case l.Help, l.Refused != "", l.RefreshOnly(), l.Value("invoke") != "":
		return false, nil
	case l.Subcommand == cmdline.Taint && !spec.IsGKE(stateedit.ParseAddress(l.Operand).Type):
		return false, nil
	case !slices.Contains([]string{cmdline.Plan, cmdline.Apply, cmdline.Destroy, cmdline.Taint, cmdline.Repair}, l.Subcommand):
		return false, nil
	}
	var err error
	if r.dir, err = workdir.Open(filepath.Clean(l.Dir), l.Value("state"), r.getenv); err != nil {
		if mending {
			return false, err
		}
		return false, nil // Terraform will say what is wrong with the folder.
	}

	gke := mending || r.dir.MentionsGKE()
	if l.Subcommand == cmdline.Apply && l.Operand != "" {
		path := r.dir.Resolve(l.Operand)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			return false, nil //nolint:nilerr // Terraform will say that this is no plan.
		}
		r.saved = workdir.ReadPlanFile(path)
		gke = r.saved.MentionsGKE
	}
	var obstacle string
	switch {
	case !gke:
		return false, nil
	case r.dir.RunsElsewhere():
		obstacle = fmt.Sprintf("the %s backend may run plans on its own machines; if this workspace runs them here, set TF_FORCE_LOCAL_BACKEND=1", r.dir.Backend)
	case l.Value("state-out") != "" && l.Value("state-out") != l.Value("state"):
		obstacle = "-state-out writes a different state from the one that is read"
	default:
		return true, nil
	}
	if mending {
		return false, errors.New("nothing can be repaired, because " + obstacle)
	}
	if l.Subcommand != cmdline.Taint {
		r.say("Running %s without checks or repairs, because %s.", r.product(), obstacle)
	}
	return false, nil
}

func (r *run) passThrough(ctx context.Context) (int, error) {
	// A simulator, or streams that are not the process's own, need us to stay.
	if !r.Connector.Simulated && r.In == io.Reader(os.Stdin) && r.Out == io.Writer(os.Stdout) && r.Err == io.Writer(os.Stderr) {
		return process.Become(r.binary, r.Args, r.Environ)
	}
	return process.Attend(ctx, r.binary, r.Args, r.Environ, r.In, r.Out, r.Err)
}

// product is the name that the tool calls itself.
func (r *run) product() string {
	if r.Tool == OpenTofu {
		return "OpenTofu"
	}
	return "Terraform"
}

// conclude turns what ended a run into its exit code.
func (r *run) conclude(ctx context.Context, err error) (int, error) {
	r.release()
	if err == nil {
		return 0, nil
	}
	if code, ok := errors.AsType[exit](err); ok {
		return int(code), nil
	}
	if failed, ok := errors.AsType[*failure](err); ok {
		r.explainFailure(ctx, failed)
		if failed.command != "" {
			return 1, nil
		}
		return failed.code, nil
	}
	r.diagnostic(gcp.Message(err))
	return 1, err
}

func (r *run) getenv(name string) string { return environ.Get(r.Environ, name) }
