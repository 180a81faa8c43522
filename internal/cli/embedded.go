package cli

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"slipway/internal/base/clock"
	"slipway/internal/sim"
)

// simSpeed makes a cluster take about three seconds: quick, yet slow enough to watch.
const simSpeed = 120

// simDir returns where the world of --sim is kept.
func (a *app) simDir() (string, error) {
	if dir := a.getenv("SLIPWAY_SIM_DIR"); dir != "" {
		return dir, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is nowhere to keep the simulated world (%w): set SLIPWAY_SIM_DIR", err)
	}
	return filepath.Join(cache, "slipway", "sim"), nil
}

// embedSim serves the simulator until the command ends, and says so on screen.
func (a *app) embedSim(flags cloudFlags) (endpoint string, c clock.Clock, err error) {
	scenario := flags.scenario
	if scenario == plainSim {
		scenario = ""
	}
	dir, err := a.simDir()
	if err != nil {
		return "", c, err
	}
	c.Speed, err = a.speedSetting(simSpeed)
	if err != nil {
		return "", c, err
	}
	// The log is dropped: nothing reads it, and a long run would fill memory.
	options := sim.Options{Scenario: scenario, Speed: c.Speed, Dir: dir, LastingEndpoints: flags.forKubectl, Log: func(sim.Request) {}}
	_, endpoint, err = a.serveSim("127.0.0.1:0", options)
	if err != nil {
		return "", c, err
	}
	fmt.Fprintln(a.Err, a.style(a.Err).Yellow(simBanner(options)))
	return endpoint, c, nil
}

func simBanner(options sim.Options) string {
	scenario := ""
	if options.Scenario != "" {
		scenario = ", scenario " + options.Scenario
	}
	return fmt.Sprintf("This is a simulated Google Cloud%s. Times are modelled, at %gx speed.", scenario, options.Speed)
}

// serveSim serves a simulator at address until the command ends, and returns it with its URL.
func (a *app) serveSim(address string, options sim.Options) (*sim.Cloud, string, error) {
	options.Kubernetes = true
	cloud, err := sim.New(options)
	if err != nil {
		return nil, "", err
	}
	// Closing only lets go of sockets; the world is saved as it changes.
	a.onExit(func() { _ = cloud.Close() })
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, "", fmt.Errorf("serving the simulator: %w", err)
	}
	server := &http.Server{Handler: cloud, ReadHeaderTimeout: time.Minute}
	a.onExit(func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // It returns when closed.
	return cloud, "http://" + listener.Addr().String(), nil
}
