package wrapper

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slipway/internal/load"
	"slipway/internal/sim"
	"slipway/internal/wrapper/private"
	"slipway/internal/wrapper/survey"
	"slipway/internal/wrapper/workdir"
)

const (
	// simWorkspace holds the state of runs against the embedded simulator.
	simWorkspace = "sim"
	// refusingProxy refuses every connection.
	refusingProxy = "http://127.0.0.1:1"
)

// simulatedEnviron points Terraform at the embedded simulator, and away from
// anything real. A real state refreshed against the simulator would lose every
// resource, so the run gets a workspace of its own. Providers for what the
// simulator does not serve must fail, and not build it.
func (r *request) simulatedEnviron() ([]string, error) {
	stateless := []string{"init", "get", "providers", "fmt", "validate", "version", "workspace"}
	if r.line.Help || slices.Contains(stateless, r.line.Subcommand) {
		return r.Environ, nil
	}
	if err := r.refuseRealState(); err != nil {
		return nil, err
	}
	ours := append(sim.Environ(r.Connector.Endpoint, r.Connector.Clock.Speed), "TF_WORKSPACE="+simWorkspace, "CHECKPOINT_DISABLE=1")
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"} {
		ours = append(ours, name+"="+refusingProxy)
	}
	ours = append(ours, "NO_PROXY=127.0.0.1,localhost", "no_proxy=127.0.0.1,localhost")
	if load.EnvProject(r.Environ) == "" {
		ours = append(ours, "GOOGLE_PROJECT="+load.DemoProject)
	}
	theirs := slices.DeleteFunc(slices.Clone(r.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		overridden := slices.ContainsFunc(ours, func(our string) bool { return strings.HasPrefix(our, name+"=") })
		return overridden || slices.Contains(sim.CredentialVariables, name)
	})
	r.console.Say("Using the workspace %q, so that no real state is touched.", simWorkspace)
	return append(theirs, ours...), nil
}

// refuseRealState returns an error if the command could reach a state outside simWorkspace.
func (r *request) refuseRealState() error {
	dir, err := workdir.Open(filepath.Clean(r.line.Dir), "", r.getenv)
	if err != nil {
		return err
	}
	namesState := slices.ContainsFunc(slices.Concat(r.Args, r.line.AllFlags()), func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return name == "-state" || name == "--state"
	})
	switch saved := r.line.SavedPlan(); {
	case dir.Backend != "local":
		return fmt.Errorf("--sim works only with a local state, and this folder uses the %s backend; "+
			"try it on a copy without the backend block", dir.Backend)
	case saved != "" && !r.isSimulatedPlan(dir.Resolve(saved)):
		return fmt.Errorf("%s was not planned with --sim, so it would write to a real state", saved)
	case namesState:
		return errors.New("--sim keeps a state of its own, so it cannot be used with -state")
	}
	return nil
}

// simulatedPlanMark is the file whose presence says that the plan at path was made
// under --sim. A plan names its own workspace, and no command shows which.
func (o Options) simulatedPlanMark(path string) (string, error) {
	home, err := o.Home()
	return filepath.Join(home, "simulated-plans", survey.Digest(path)), err
}

func (o Options) markSimulatedPlan(path string) error {
	mark, err := o.simulatedPlanMark(path)
	if err != nil {
		return err
	}
	return private.Write(mark, nil)
}

func (o Options) isSimulatedPlan(path string) bool {
	mark, err := o.simulatedPlanMark(path)
	if err == nil {
		_, err = os.Stat(mark)
	}
	return err == nil
}
