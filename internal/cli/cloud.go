package cli

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"slipway/internal/gcp"
	"slipway/internal/sim"
)

// plainSim is the value of a --sim that names no scenario.
const plainSim = "default"

// cloudFlags chooses between Google and the embedded simulator.
type cloudFlags struct {
	cmd      *cobra.Command
	scenario string
	// forKubectl is set by a command that only writes endpoints down, for use after it has ended.
	forKubectl bool
}

func (f *cloudFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	cmd.Flags().StringVar(&f.scenario, "sim", "",
		"use the embedded simulator in place of Google; --sim=SCENARIO adds a fault (see slipway sim --list)")
	cmd.Flags().Lookup("sim").NoOptDefVal = plainSim
}

// simulated is true for --sim= too, so that an empty variable never means Google.
func (f *cloudFlags) simulated() bool {
	return f.scenario != "" || (f.cmd != nil && f.cmd.Flags().Changed("sim"))
}

// connector returns the way to Google, or to the simulator, which it starts.
func (a *app) connector(flags cloudFlags) (*gcp.Connector, error) {
	options := gcp.Options{UserAgent: "slipway/" + version(), Transport: a.Network, Log: a.debug}
	var err error
	switch endpoint := a.getenv("SLIPWAY_ENDPOINT"); {
	case flags.simulated():
		options.Simulated = true
		options.Endpoint, options.Clock, err = a.embedSim(flags)
	case gcp.IsLoopback(endpoint):
		// Only a simulator on this machine can run faster than real time.
		options.Endpoint = endpoint
		options.Clock.Speed, err = a.speedSetting(0)
	default:
		options.Endpoint = endpoint
	}
	if err != nil {
		return nil, err
	}
	return gcp.NewConnector(options), nil
}

// speedSetting returns how fast the user says that a simulator runs, or usual.
func (a *app) speedSetting(usual float64) (float64, error) {
	setting := a.getenv("SLIPWAY_SIM_SPEED")
	if setting == "" {
		return usual, nil
	}
	speed, err := strconv.ParseFloat(setting, 64)
	if err != nil || speed <= 0 || math.IsNaN(speed) || math.IsInf(speed, 0) {
		return 0, fmt.Errorf("SLIPWAY_SIM_SPEED is %q, which is not a positive number", setting)
	}
	return speed, nil
}

// detachedScenario returns the word after a bare --sim if it names scenarios and no folder, or "".
func detachedScenario(args []string) string {
	at := slices.IndexFunc(args, func(arg string) bool { return arg == "--sim" || arg == "-sim" })
	if at < 0 || at == len(args)-1 || isDirectory(args[at+1]) {
		return ""
	}
	for name := range strings.SplitSeq(args[at+1], ",") {
		if !slices.ContainsFunc(sim.Scenarios(), func(s sim.Scenario) bool { return s.Name == name }) {
			return ""
		}
	}
	return args[at+1]
}
