package wrapper

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"slipway/internal/load"
	"slipway/internal/sim"
	"slipway/internal/wrapper/cmdline"
	"slipway/internal/wrapper/workdir"
)

// simWorkspace holds the state of runs against the embedded simulator.
const simWorkspace = "sim"

// nowhere is a proxy that refuses every connection.
const nowhere = "http://127.0.0.1:1"

// confine points Terraform at the embedded simulator, and away from anything
// real. A real state refreshed against the simulator would lose every resource,
// so the run gets a workspace of its own; and providers for what the simulator
// does not serve must fail rather than build it.
func (r *run) confine() error {
	if r.line.Help || slices.Contains([]string{"init", "get", "providers", "fmt", "validate", "version", "workspace"}, r.line.Subcommand) {
		return nil
	}
	dir, err := workdir.Open(filepath.Clean(r.line.Dir), "", r.getenv)
	switch {
	case err != nil:
		return err
	case dir.Backend != "local":
		return fmt.Errorf("--sim works only with a local state, and this folder uses the %s backend; try it on a copy without the backend block", dir.Backend)
	case r.line.Subcommand == cmdline.Apply && r.line.Operand != "" && workdir.ReadPlanFile(dir.Resolve(r.line.Operand)).Workspace != simWorkspace:
		return fmt.Errorf("%s was not planned with --sim, so it would write to a real state", r.line.Operand)
	case slices.ContainsFunc(slices.Concat(r.Args, r.line.AllFlags()), func(word string) bool {
		return strings.HasPrefix(strings.TrimLeft(word, "-"), "state=") || word == "-state"
	}):
		return errors.New("--sim keeps a state of its own, so it cannot be used with -state")
	}

	ours := append(sim.Environ(r.Connector.Endpoint, r.Connector.Clock.Speed), "TF_WORKSPACE="+simWorkspace, "CHECKPOINT_DISABLE=1")
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy"} {
		ours = append(ours, name+"="+nowhere)
	}
	ours = append(ours, "NO_PROXY=127.0.0.1,localhost", "no_proxy=127.0.0.1,localhost")
	if load.EnvProject(r.Environ) == "" {
		ours = append(ours, "GOOGLE_PROJECT="+load.DemoProject)
	}
	r.Environ = append(slices.DeleteFunc(slices.Clone(r.Environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(sim.CredentialVariables, name) || slices.ContainsFunc(ours, func(our string) bool { return strings.HasPrefix(our, name+"=") })
	}), ours...)
	r.say("Using the workspace %q, so that no real state is touched.", simWorkspace)
	return nil
}
