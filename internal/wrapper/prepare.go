package wrapper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"slipway/internal/base/environ"
	"slipway/internal/base/redact"
	"slipway/internal/cause"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
	"slipway/internal/ui"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/console"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/process"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/tool"
	"slipway/internal/wrapper/workdir"
)

// request is the user's command, read but not yet acted on.
type request struct {
	Options
	line    *cmdline.Line
	program process.Program
	// unseen is the program for slipway's own calls. It has no Path if there is none that is safe.
	unseen  process.Program
	console *console.Console
	// dir is nil if the command needs none, or if it cannot be read.
	dir *workdir.Dir
}

func (o Options) getenv(name string) string { return environ.Get(o.Environ, name) }

func readRequest(options Options) (*request, error) {
	line := cmdline.Parse(options.Args, options.getenv)
	r := &request{Options: options, line: line, console: newConsole(options, line)}
	path := options.getenv("PATH")
	if options.Linked {
		path = process.PastLink(options.Tool, path)
	}
	var err error
	r.program, err = process.Find(options.Tool, path)
	if err != nil {
		return nil, err
	}
	if options.Connector.Simulated {
		r.Environ, err = r.simulatedEnviron()
		if err != nil {
			return nil, err
		}
	}
	if line.Subcommand == cmdline.Repair && line.Refused != "" {
		return nil, errors.New(line.Refused)
	}
	if !mayTouchGKE(line) {
		return r, nil
	}
	r.unseen = r.program.ForHiddenCalls(r.Environ)
	r.dir, err = workdir.Open(filepath.Clean(line.Dir), line.Value("state"), r.getenv)
	if err != nil && line.Subcommand == cmdline.Repair {
		return nil, err
	}
	return r, nil // Terraform will say what is wrong with a folder that cannot be read.
}

func newConsole(options Options, line *cmdline.Line) *console.Console {
	c := &console.Console{In: options.In, Out: options.Out, Err: options.Err, JSON: line.JSON(), NoColor: line.Bool("no-color", false)}
	c.Style = ui.StyleFor(options.Err, options.Environ)
	c.Style.Color = c.Style.Color && !c.NoColor
	return c
}

// mayTouchGKE reports whether a line could change a cluster or pool, or what the state says of one.
func mayTouchGKE(line *cmdline.Line) bool {
	if line.Help || line.Refused != "" || line.RefreshOnly() || line.Value("invoke") != "" {
		return false
	}
	switch line.Subcommand {
	case cmdline.Plan, cmdline.Apply, cmdline.Destroy, cmdline.Repair:
		return true
	case cmdline.Taint, cmdline.StateRemove:
		return !line.Bool("dry-run", false) && slices.ContainsFunc(line.Operands, mayHoldGKE)
	}
	return false
}

// mayHoldGKE reports whether an address is that of a cluster, a pool or a module.
func mayHoldGKE(address string) bool {
	kind := model.ParseAddress(address).Type
	return spec.IsGKE(kind) || kind == "module"
}

// concernsGKE reports whether slipway has any part in the command.
func (r *request) concernsGKE() bool {
	switch {
	case r.dir == nil:
		return false
	case r.line.Subcommand == cmdline.Repair, r.line.Subcommand == cmdline.StateRemove:
		return true
	case slices.ContainsFunc(r.line.InputFiles(), r.isMissing):
		return false // Terraform will say so.
	case r.line.SavedPlan() != "":
		// Terraform will say what is wrong with anything but a file. A plan needs no folder of its own.
		info, err := os.Stat(r.dir.Resolve(r.line.SavedPlan()))
		return err == nil && info.Mode().IsRegular() && (r.dir.MentionsGKE() || !r.dir.HasSources())
	}
	return r.dir.MentionsGKE()
}

func (r *request) isMissing(path string) bool {
	_, err := os.Stat(r.dir.Resolve(path))
	return errors.Is(err, fs.ErrNotExist)
}

// obstacle returns why slipway cannot do its part, or "".
func (r *request) obstacle() obstacle {
	stateOut := r.line.Value("state-out")
	streams := slices.DeleteFunc(r.line.InputFiles(), func(path string) bool { return !r.dir.IsStream(path) })
	switch {
	case r.dir.RunsElsewhere():
		return obstacle("the " + r.dir.Backend + " backend may run plans on its own machines; " +
			"if this workspace runs them here, set TF_FORCE_LOCAL_BACKEND=1")
	case r.unseen.Path == "" && r.line.Subcommand != cmdline.Taint && r.line.Subcommand != cmdline.StateRemove:
		return obstacle(r.program.Path + " is a script that may record the sensitive values which slipway reads; " +
			"to let it go around the script, link " + r.Tool + "-bin beside it to the real binary")
	case stateOut != "" && stateOut != r.line.Value("state"):
		return "-state-out writes a different state from the one that is read"
	case r.line.Value("out") != "" && r.dir.IsStream(r.line.Value("out")):
		return "-out names a pipe, from which the plan cannot be read back"
	case slices.ContainsFunc(streams, r.line.EnvironmentNames):
		return "TF_CLI_ARGS names a pipe, which can be read only once"
	case slices.ContainsFunc(streams, func(path string) bool { return strings.HasSuffix(path, ".json") }):
		return "a JSON file of variables is a pipe, which can be read only once"
	case len(streams) > 0 && !private.InMemory():
		return "a file of variables is a pipe, and on this system a copy would have to go on the disk"
	case r.dir.EncryptsStateOnly() && !private.InMemory():
		return "the state is encrypted, and on this system a plan would hold it on the disk in the clear"
	}
	return ""
}

// stepAside runs the user's command without slipway, after one note.
func (r *request) stepAside(ctx context.Context, why obstacle) (int, error) {
	if err := noteObstacle(r.console, r.Options, r.line, why); err != nil {
		return 1, err
	}
	return r.handOver(ctx)
}

// noteObstacle says that slipway steps aside. That is an error for repair, which
// is slipway's own, and under --roll, where the bare command would cause an outage.
func noteObstacle(c *console.Console, options Options, line *cmdline.Line, why obstacle) error {
	if options.Roll && (line.Subcommand == cmdline.Apply || line.Subcommand == cmdline.Destroy) {
		return fmt.Errorf("nothing was changed: --roll cannot move pods here, because %s", string(why))
	}
	switch line.Subcommand {
	case cmdline.Repair:
		return fmt.Errorf("nothing can be repaired, because %s", string(why))
	case cmdline.Plan, cmdline.Apply, cmdline.Destroy:
		c.Say("Running %s without checks or repairs, because %s.", tool.Product(options.Tool), strings.TrimSuffix(string(why), "."))
	}
	return nil
}

// handOver runs the user's command in slipway's place.
func (r *request) handOver(ctx context.Context) (int, error) {
	ownStreams := r.In == io.Reader(os.Stdin) && r.Out == io.Writer(os.Stdout) && r.Err == io.Writer(os.Stderr)
	// The embedded simulator lives in this process.
	if ownStreams && !r.Connector.Simulated {
		return process.Become(r.program.Path, r.Args, r.Environ)
	}
	return process.Attend(ctx, r.program.Path, r.Args, r.Environ, r.In, r.Out, r.Err)
}

// prepare sets up a job. Its context ends at the first signal. finish undoes the set-up.
func (r *request) prepare(ctx context.Context) (j *job, supervised context.Context, finish func()) {
	supervisor, ctx := process.Supervise(ctx)
	scratch := private.NewScratch(os.TempDir())
	view := ui.ProgressOptions{Style: r.console.Style, Clock: r.Connector.Clock, Plain: true, Prefix: console.Prefix}
	// All that slipway says goes through masked. Terraform's own output is left as it is.
	masked := redact.NewWriter(r.Err, nil)
	r.console.Err = masked
	r.console.Out = masked.To(r.Out)
	r.Connector.Log.Resume(masked)
	progress := ui.NewProgress(masked, view)

	j = &job{options: r.Options, dir: r.dir, console: r.console}
	j.tool = &tool.Tool{
		Name: r.Tool, Program: r.program, Unseen: r.unseen, Dir: r.dir, Line: r.line, Environ: r.Environ,
		In: r.In, Out: r.Out, Err: r.Err, Supervisor: supervisor, Scratch: scratch, MustSplit: r.Roll,
		OnTerminal: ui.StyleFor(r.Out, nil).Terminal,
	}
	j.cloud = survey.NewCloud(r.Connector, r.Environ, progress.Emit, r.Timeout)
	j.journal = j.locateJournal(ctx)
	j.surveyor = &survey.Surveyor{
		Tool: j.tool, Journal: j.journal, Cloud: j.cloud, Adopt: r.Adopt, LeaveUnproven: slices.Contains(r.Skip, cause.AlreadyExists),
		AlwaysLoad: r.Roll, Hide: masked.Hide,
	}
	public := sync.OnceValue(j.publicVariables)
	j.commands = console.Commands{
		Tool: r.Tool, Own: r.Own, Adopt: r.Adopt, Line: r.line, Dir: r.dir, IsPublic: func(name string) bool { return public()[name] },
	}
	return j, ctx, func() {
		progress.Close()
		scratch.Remove()
		supervisor.Close()
	}
}

// readInputs reads what can be read only once, and the journal. One that cannot
// be read holds no proof, which stops nothing.
func (j *job) readInputs(ctx context.Context) error {
	if err := j.copyStreams(ctx); err != nil {
		return err
	}
	if j.promptsForSecret() {
		return obstacle("a secret that is typed at its prompt cannot be passed on from a plan to its apply")
	}
	if err := j.journal.Load(ctx); err != nil && ctx.Err() == nil {
		j.warnOfJournal(err)
	}
	return context.Cause(ctx)
}
