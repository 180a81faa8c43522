package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"slipway/internal/base/text"
	"slipway/internal/sim"
)

type simFlags struct {
	options                    sim.Options
	listen                     string
	list, reset, keep, verbose bool
}

func (a *app) simCommand() *cobra.Command {
	var flags simFlags
	cmd := &cobra.Command{
		Use:   "sim",
		Short: "Serve a simulated Google Cloud on loopback",
		Long: `Serve a simulated Google Cloud on loopback until interrupted, and print the shell
lines that point slipway, Terraform and gcloud at it. Its world starts empty and
ends with it, unless --keep has it serve the world that --sim keeps.`,
		Example: `  slipway sim > sim.env &          then, in any shell: . ./sim.env
  slipway sim --scenario stockout  serve a cloud whose first create meets a stockout
  slipway sim --list               show the scenarios
  slipway sim --reset              forget what was made with --sim`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case flags.list:
				return listScenarios(a.Out)
			case flags.reset:
				return a.resetSim()
			}
			return a.runSim(cmd.Context(), flags)
		},
	}
	f := cmd.Flags()
	f.StringVar(&flags.options.Scenario, "scenario", "", "misbehave as this `SCENARIO` does; several may be joined by commas")
	f.Float64Var(&flags.options.Speed, "speed", simSpeed, "modelled seconds in each real one")
	f.DurationVar(&flags.options.Latency, "latency", 0, "real delay before each reply, such as 50ms")
	f.StringVar(&flags.listen, "listen", "127.0.0.1:0", "the loopback `ADDRESS` to serve at; port 0 picks a free one")
	f.BoolVar(&flags.keep, "keep", false, "serve the world of --sim, which lasts between commands")
	f.BoolVar(&flags.verbose, "verbose", false, "print each request")
	f.BoolVar(&flags.list, "list", false, "list the scenarios and exit")
	f.BoolVar(&flags.reset, "reset", false, "forget the world of --sim and exit")
	cmd.MarkFlagsMutuallyExclusive("list", "reset")
	return cmd
}

func listScenarios(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, s := range sim.Scenarios() {
		fmt.Fprintf(table, "%s\t%s\n", s.Name, s.Description)
	}
	return table.Flush()
}

func (a *app) resetSim() error {
	dir, err := a.simDir()
	if err != nil {
		return err
	}
	if err := sim.Reset(dir); err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.Out, "The simulated world is empty again.")
	return err
}

func (a *app) runSim(ctx context.Context, flags simFlags) error {
	options := flags.options
	if options.Speed == 0 {
		return errors.New("--speed must be more than 0; 1 is real time")
	}
	address, err := loopbackAddress(flags.listen)
	if err != nil {
		return err
	}
	if flags.keep {
		options.Dir, err = a.simDir()
		if err != nil {
			return err
		}
	}
	options.Log = func(r sim.Request) {
		if flags.verbose {
			fmt.Fprintln(a.Err, r.Status, text.Line(r.String()))
		}
	}
	ctx = a.interruptible(ctx)
	cloud, base, err := a.serveSim(address, options)
	if err != nil {
		return err
	}

	// One write, so that whoever sees the first line can read them all.
	script := "unset " + strings.Join(sim.CredentialVariables, " ") + "\n"
	for _, assignment := range sim.Environ(base, options.Speed) {
		name, value, _ := strings.Cut(assignment, "=")
		script += "export " + name + "=" + text.Command(value) + "\n"
	}
	if _, err := io.WriteString(a.Out, script); err != nil {
		return err
	}
	fmt.Fprintf(a.Err, "%s\nServing at %s until interrupted.\n", simBanner(options), base)
	if flags.keep {
		keepClaimingEndpoints(ctx, cloud)
	}
	<-ctx.Done()
	return nil
}

// keepClaimingEndpoints lets kubectl reach a kept world's clusters while other commands come and go.
func keepClaimingEndpoints(ctx context.Context, cloud *sim.Cloud) {
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			_ = cloud.ClaimEndpoints() // A world that cannot be read is reported to each request.
		}
	}
}

// loopbackAddress returns HOST:PORT if HOST is on loopback. No host means 127.0.0.1.
func loopbackAddress(listen string) (string, error) {
	host, port, err := net.SplitHostPort(listen)
	if err != nil {
		return "", fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:8080, not %q", listen)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if ip, err := netip.ParseAddr(host); err != nil || !ip.IsLoopback() {
		return "", fmt.Errorf("the simulator has no authentication and serves only on loopback, which %q is not", host)
	}
	return net.JoinHostPort(host, port), nil
}
