// Command guards switches off each safety guard in turn, and shows that a test
// then fails. It exits with 1 if a guard survives, or is no longer in the code.
// Run it from the repository's root:
//
//	go run ./test/guards [-only REGEXP]
//
// It edits nothing in the tree. It builds the tests once, with an overlay in
// which every guard first asks whether it is the one that is switched off.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
)

func main() {
	only := flag.String("only", "", "try only the guards whose file or function matches this `REGEXP`")
	flag.Parse()
	if err := run(context.Background(), *only); err != nil {
		fmt.Fprintln(os.Stderr, "guards:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only string) error {
	chosen, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	listed := slices.DeleteFunc(guards(), func(g guard) bool { return !chosen.MatchString(g.file + " " + g.function) })
	switches, sources, err := instrument(".", listed)
	if err != nil {
		return err
	}
	if len(switches) == 0 {
		return fmt.Errorf("no guard matches %q", only)
	}
	scratch, err := os.MkdirTemp("", "slipway-guards-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	runner, err := newRunner(scratch, sources)
	if err != nil {
		return err
	}

	survivors := 0
	for _, s := range switches {
		failedTest, err := runner.firstFailure(ctx, s)
		if err != nil {
			return err
		}
		if failedTest == "" {
			survivors++
			fmt.Printf("SURVIVED %s\n", s.description)
		} else {
			fmt.Printf("caught   %s  [%s]\n", s.description, failedTest)
		}
	}
	fmt.Printf("%d of %d guards are tested.\n", len(switches)-survivors, len(switches))
	if survivors > 0 {
		return fmt.Errorf("%d can be switched off without a test failing", survivors)
	}
	return nil
}
