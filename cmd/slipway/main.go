// Command slipway gets GKE clusters from Terraform files to running and
// verified, or says at once why it cannot.
package main

import (
	"context"
	"os"

	"slipway/internal/base/memory"
	"slipway/internal/cli"
)

func main() {
	memory.Pace()
	os.Exit(cli.Run(context.Background(), cli.Process{
		Args: cli.Arguments(os.Args), Environ: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr, Interrupts: cli.Signals,
	}))
}
