package cmdline

import (
	"slices"
	"strings"
	"testing"
)

func parse(line string, environ ...string) *Line {
	return Parse(strings.Fields(line), func(name string) string {
		for _, entry := range environ {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	})
}

func TestEachFlagGoesToTheCommandThatTakesIt(t *testing.T) {
	for _, c := range []struct {
		line        string
		environ     []string
		plan, apply string
	}{
		{line: "apply -auto-approve -var a=1 -var-file=f -target x.y", plan: "-var|a=1|-var-file=f|-target|x.y", apply: "-auto-approve"},
		{line: "apply --auto-approve --refresh=false -replace=x.y", plan: "--refresh=false|-replace=x.y", apply: "--auto-approve"},
		{line: "apply -lock-timeout 5s -parallelism=2 -backup -", plan: "-lock-timeout|5s|-parallelism=2", apply: "-lock-timeout|5s|-parallelism=2|-backup|-"},
		{line: "destroy -input=false -no-color", plan: "-input=false|-no-color|-destroy", apply: "-input=false|-no-color"},
		{line: "apply -var -auto-approve", plan: "-var|-auto-approve"},
		{line: "apply -from-next-year=1", plan: "-from-next-year=1"},
		{
			line: "apply -var=c=3", environ: []string{"TF_CLI_ARGS=-no-color", `TF_CLI_ARGS_apply=-auto-approve -var 'a=x y'`, "TF_CLI_ARGS_plan=-destroy"},
			plan: "-var|a=x y|-no-color|-var=c=3", apply: "-auto-approve|-no-color",
		},
	} {
		l := parse(c.line, c.environ...)
		if plan, apply := strings.Join(l.PlanFlags(), "|"), strings.Join(l.ApplyFlags(), "|"); plan != c.plan || apply != c.apply || l.Refused != "" {
			t.Errorf("%s: plan %q, apply %q, refused %q", c.line, plan, apply, l.Refused)
		}
	}
}

func TestWhatALineAsksFor(t *testing.T) {
	for line, holds := range map[string]func(*Line) bool{
		"-chdir=infra apply tfplan":               func(l *Line) bool { return l.Dir == "infra" && l.SavedPlan() == "tfplan" },
		"apply tfplan -no-color":                  func(l *Line) bool { return l.SavedPlan() == "tfplan" && l.Bool("no-color", false) },
		"apply -json tfplan":                      func(l *Line) bool { return l.JSON() && l.Refused == "" },
		"apply -- -plan":                          func(l *Line) bool { return l.SavedPlan() == "-plan" },
		"apply -auto-approve -auto-approve=false": func(l *Line) bool { return !l.AutoApprove() },
		"apply -destroy":                          (*Line).Destroys,
		"apply -refresh-only":                     (*Line).RefreshOnly,
		"plan -exclude=a.b":                       (*Line).Narrowed,
		"plan -out p -detailed-exitcode":          func(l *Line) bool { return l.Value("out") == "p" && l.Refused == "" },
		"taint -allow-missing a.b":                func(l *Line) bool { return l.Operands[0] == "a.b" && l.Refused == "" },
		"":                                        func(l *Line) bool { return l.Help },
		"-version":                                func(l *Line) bool { return l.Help },
		"-help apply":                             func(l *Line) bool { return l.Help },
		"apply -help":                             func(l *Line) bool { return l.Help },
		"state mv apply b":                        func(l *Line) bool { return l.Subcommand == "state" },
		"state rm -dry-run a.b c.d":               func(l *Line) bool { return l.Subcommand == StateRemove && len(l.Operands) == 2 && l.Refused == "" },
		"apply -lock=false -lock-timeout=1s":      func(l *Line) bool { return slices.Equal(l.Flags("lock-timeout"), []string{"-lock-timeout=1s"}) },
		"apply -var=secret=1 -var-file=f": func(l *Line) bool {
			return slices.Equal(l.Variables(), []Variable{{Assignment: "secret=1"}, {File: "f"}})
		},
		"-chdir=d apply -var-file f -var a=f": func(l *Line) bool {
			return strings.Join(l.Reading("f", "g").Args, " ") == "-chdir=d apply -var-file=g -var a=f" && l.Value("var-file") == "f"
		},
		"plan -out=p -detailed-exitcode -generate-config-out=g -json": func(l *Line) bool {
			return strings.Join(l.RehearsalFlags(), " ") == "-json -input=false"
		},
		"destroy -json -auto-approve -target=a.b": func(l *Line) bool {
			return strings.Join(l.ProbeFlags(), " ") == "-target=a.b -refresh=false -input=false -no-color"
		},
		"repair -target=a.b -var=x=1": func(l *Line) bool {
			return strings.Join(l.Targeting([]string{"c.d"}).PlanFlags(), " ") == "-var=x=1 -target=c.d"
		},
		"apply -replace=a.b -replace=c.d": func(l *Line) bool {
			return l.WithoutReplacing(func(a string) bool { return a == "c.d" }).Value("replace") == "a.b"
		},
	} {
		if l := parse(line); !holds(l) {
			t.Errorf("%q was read as %+v", line, l)
		}
	}
}

// Split in two, each of these would be accepted, and some would apply.
func TestWhatTerraformRejectsIsLeftForItToReject(t *testing.T) {
	for _, line := range []string{
		"apply -out=p", "apply -detailed-exitcode", "apply -json", "apply a b", "apply tfplan -auto-approve", "apply -var",
		"apply -auto-approve=yes", "plan -auto-approve", "plan dir", "destroy tfplan", "destroy -destroy", "-chdir dir apply",
		"-no-color apply", "repair -destroy", "repair -nonsense", "repair a.b",
	} {
		if parse(line).Refused == "" {
			t.Errorf("%q was accepted", line)
		}
	}
	if parse("apply", "TF_CLI_ARGS='open").Refused == "" {
		t.Error("an unclosed quote was accepted")
	}
}

func TestWhatASplitWouldChangeIsNotSplit(t *testing.T) {
	for _, c := range []struct {
		line, environ string
		want          bool
	}{
		{"apply -var a=1 -replace=a.b", "TF_CLI_ARGS=-no-color -parallelism=2", true},
		{"apply", "TF_CLI_ARGS_plan=-var a=1", true},
		{"apply", "TF_CLI_ARGS_apply=-var a=1", false},
		{"apply -target=a.b", "", false},
		{"apply -json-into=log", "", false},
		{"apply -from-next-year", "", false},
	} {
		if got := parse(c.line, c.environ).Splittable(); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("-chdir=a\x00apply\x00-var\x00a=1\x00plan", "-no-color 'x")
	f.Fuzz(func(t *testing.T, line, extra string) {
		l := Parse(strings.Split(line, "\x00"), func(string) string { return extra })
		if l.Refused != "" || l.Subcommand == Taint || l.Subcommand == StateRemove {
			return
		}
		for _, word := range l.AllFlags() {
			if !slices.Contains(l.PlanFlags(), word) && !slices.Contains(l.ApplyFlags(), word) {
				t.Errorf("%q is dropped", word)
			}
		}
	})
}

func TestACopiedPipeLeavesBothWordsOfStateRm(t *testing.T) {
	line := Parse(strings.Fields("state rm -var-file=pipe a.b"), func(string) string { return "" })
	if got := line.Reading("pipe", "copy").Args; !slices.Equal(got, strings.Fields("state rm -var-file=copy a.b")) {
		t.Errorf("got %q", got)
	}
}
