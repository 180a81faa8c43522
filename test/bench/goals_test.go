//go:build peers && unix

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"slipway/internal/testenv"
)

// Each benchmark in this file builds only what it measures, so that one can be
// run alone in seconds: -bench 'UnchangedPlan/written/100$' -peer=false.

// BenchmarkUnchangedPlan times a plan that finds nothing to do, beside OpenTofu's.
func BenchmarkUnchangedPlan(b *testing.B) {
	run := func(name string, files fleetFile, n int) {
		b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
			ours := builtBySlipway(b, files, n).median(b, "slipway", "plan", "-detailed-exitcode")
			report(b, "slipway", ours)
			if *peer {
				compare(b, ours, builtByTofu(b, files, n).median(b, "tofu", "plan", "-detailed-exitcode"))
			}
		})
	}
	for _, n := range sizes {
		run("written", fleet, n)
	}
	run("for_each", fleetByForEach, 100)
}

// BenchmarkUnchangedApply times an apply that finds nothing to do, beside the plan.
func BenchmarkUnchangedApply(b *testing.B) {
	forEachSize(b, func(b *testing.B, n int) {
		s := builtBySlipway(b, fleet, n)
		plan, apply := s.median(b, "slipway", "plan"), s.median(b, "slipway", "apply", "--wait", "vms")
		report(b, "slipway", apply)
		b.ReportMetric(apply.wall.Seconds()/plan.wall.Seconds(), "x-plan")
	})
}

// BenchmarkHandover exports a fleet and adopts it again. Each runs once.
func BenchmarkHandover(b *testing.B) {
	forEachSize(b, func(b *testing.B, n int) {
		s := builtBySlipway(b, fleet, n)
		report(b, "export", s.once(b, "slipway", "export", "--auto-approve"))
		// This is the folder as it was, without the files for Terraform.
		s.dir = testenv.Dir(b, map[string]string{"main.tf": fleet(n, providerPoll)})
		report(b, "adopt", s.once(b, "slipway", "adopt", "--auto-approve"))
	})
}

// BenchmarkBinary measures the stripped binary, as `go install` and as a release build it.
func BenchmarkBinary(b *testing.B) {
	release := filepath.Join(b.TempDir(), "slipway")
	build := exec.Command("go", "build", "-trimpath", "-tags=grpcnotrace", "-ldflags=-s -w", "-o", release, "./cmd/slipway")
	build.Dir, build.Env = testenv.Root(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	plainMB, releaseMB := megabytes(b, testenv.Binary(b)), megabytes(b, release)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(plainMB, "plain-MB")
	b.ReportMetric(releaseMB, "release-MB")
	// The linker keeps every exported method once any code looks methods up by
	// name, as text/template does. The build tag removes the only such code.
	if releaseMB > 0.9*plainMB {
		b.Error("the linker no longer drops unused methods: look for <ReflectMethod> in the output of -ldflags=-dumpdep")
	}
}

func megabytes(b *testing.B, path string) float64 {
	b.Helper()
	info, err := os.Stat(path)
	if err != nil {
		b.Fatal(err)
	}
	return float64(info.Size()) / 1e6
}
