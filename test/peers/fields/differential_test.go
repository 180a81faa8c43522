//go:build peers

package fields_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"slipway/internal/testenv"
)

// intended lists the settings that slipway means to differ in. Each is
// explained in docs/reference/arguments.md, and each must really occur.
var intended = []string{
	`^[^/]+\.resourceLabels\.slipway-`,
	`^[^/]+\.initialNodeCount$`,
	`^pools/(total|zonal)-limits\.(initialNodeCount|size)$`,
	`^pools/sized\.networkConfig\.networkPerformanceConfig\.`,
}

func TestSlipwayBuildsWhatTheProviderBuilds(t *testing.T) {
	t.Parallel()
	theirs, ours := newCloud(t), newCloud(t)
	constant := map[string]string{"provider.tf": fixture(t, "provider.tf"), "fixed.tf": fixture(t, "fixed.tf")}
	theirDir, ourDir := testenv.Dir(t, constant), testenv.Dir(t, constant)
	theirs.Init(theirDir, "tofu")

	occurred := map[string]bool{}
	for _, step := range []string{"set.tf", "changed.tf", "removed.tf", "changed.tf"} {
		for _, dir := range []string{theirDir, ourDir} {
			testenv.Write(t, filepath.Join(dir, "step.tf"), fixture(t, step))
		}
		deleted := len(theirs.Cloud.Deletions())
		provider := theirs.Spawn(theirs.Command(theirDir, "tofu", "apply", "-auto-approve", "-no-color", "-parallelism=64"))
		for _, result := range []testenv.Result{apply(ours, ourDir), provider.Wait()} {
			if result.Code != 0 {
				t.Fatalf("%s: %s", step, result.Stderr)
			}
		}
		if gone := theirs.Cloud.Deletions()[deleted:]; step != "set.tf" && len(gone) > 0 {
			t.Errorf("%s: the provider replaced what slipway updates: %+v", step, gone)
		}

		want, got := snapshot(t, theirs.Cloud), snapshot(t, ours.Cloud)
		for _, path := range unintended(differences(want, got), occurred) {
			t.Errorf("%s: %s is %s with the provider and %s with slipway", step, path, want[path], got[path])
		}
		t.Logf("%s: %d settings; %d writes by the provider, %d by slipway", step, len(want), len(theirs.Cloud.Writes()), len(ours.Cloud.Writes()))
		theirs.Cloud.ClearRequests()
		ours.Cloud.ClearRequests()

		if result := ours.Run(ourDir, "slipway", "plan", "--detailed-exitcode"); result.Code != 0 {
			t.Errorf("%s: the second plan is not empty: %s", step, result)
		}
	}
	for _, pattern := range intended {
		if !occurred[pattern] {
			t.Errorf("no difference matches %s", pattern)
		}
	}
}

// unintended returns the paths that match no intended difference. It notes in
// occurred the patterns that the others match.
func unintended(paths []string, occurred map[string]bool) []string {
	return slices.DeleteFunc(paths, func(path string) bool {
		i := slices.IndexFunc(intended, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(path) })
		if i >= 0 {
			occurred[intended[i]] = true
		}
		return i >= 0
	})
}
