//go:build unix

package wrapper_test

import (
	"strings"
	"testing"
)

func TestASlowReaderGetsAllOfTheOutput(t *testing.T) {
	s := newStage(t, gkeFolder, otherChange)
	// That is more than one pipe holds and less than two, so the stand-in ends while its output waits.
	s.Set(`ON_APPLY=yes 123456789 | head -n 11000; echo last; touch ended`)
	const line = `"$0" tofu destroy -auto-approve | { until [ -f ended ]; do sleep 0.1; done; sleep 3; cat; }`
	result := s.Spawn(s.Command(s.dir, "sh", "-c", line, s.tofu().Path)).Wait()
	if want := strings.Repeat("123456789\n", 11000) + "last\n"; result.Stdout != want {
		t.Errorf("got %d bytes of %d\n%s", len(result.Stdout), len(want), result.Stderr)
	}
}

func TestAPlansWarningsComeOnceAtTheEndOfItsApply(t *testing.T) {
	plain := func(summary string) string { return "\nWarning: " + summary + "\n\nDetail.\n" }
	boxed := func(summary string) string {
		return "\x1b[33m╷\x1b[0m\n│ Warning: " + summary + "\n│\n│ Detail.\n╵\n"
	}
	asJSON := func(summary string) string {
		return `{"type":"diagnostic","diagnostic":{"severity":"warning","summary":"Warning: ` + summary + `"}}` + "\n"
	}
	const refresh, create = "a.b: Refreshing state... [id=1]\n", "a.b: Creating...\n"
	const complete = "\nApply complete! Resources: 1 added.\n\nOutputs:\n\nx = <<EOT\nWarning: old\nEOT\n"
	for flag, c := range map[string]struct {
		warning func(string) string
		end     string
	}{
		"-no-color": {plain, complete}, "-lock=true": {boxed, complete},
		"-json": {asJSON, `{"type":"change_summary","changes":{"operation":"apply"}}` + "\n"},
	} {
		t.Run(flag, func(t *testing.T) {
			s := newStage(t, gkeFolder, otherChange)
			w := c.warning
			s.write("planned", w("old")+refresh+w("unused")+w("old")+w("Check block assertion known after apply"))
			s.write("applied", create+w("old")+w("late")+c.end)
			s.Set("ON_PLAN=cat planned; exit 2", "ON_APPLY=cat applied")
			if got, want := s.run("apply", "-auto-approve", flag).Stdout, refresh+create+w("unused")+w("old")+w("late")+c.end; got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
			if flag != "-json" {
				asked := s.run("apply", flag).Stdout
				if before, _, _ := strings.Cut(asked, "Do you want"); !strings.HasPrefix(before, refresh+w("unused")+w("old")) {
					t.Errorf("the warnings do not come once, before the question:\n%s", asked)
				}
			}
			s.Set("ON_PLAN=cat planned; exit 1")
			if got := s.run("apply", "-auto-approve", flag).Stdout; !strings.Contains(got, w("unused")) {
				t.Errorf("a plan that failed lost its warnings:\n%s", got)
			}
		})
	}
}
