//go:build unix

package wrapper_test

import "testing"

func TestAProvisionersOwnStalePlanIsNotRunAgain(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	s.Set(`ON_APPLY=printf 'Error: local-exec provisioner error\n\nexit status 1. Output:\nError: Saved plan is stale\n' >&2; exit 1`)
	if result := s.run("apply", "-auto-approve"); result.Code != 1 || s.subcommands() != "plan show apply" {
		t.Errorf("calls %q\n%v", s.subcommands(), result)
	}
}
