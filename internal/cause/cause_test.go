package cause

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/reference/causes.md")

func TestEntriesAreWholeAndDistinct(t *testing.T) {
	form := regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)
	for _, e := range All() {
		if !form.MatchString(string(e.ID)) || e.Title == "" || !strings.HasSuffix(e.Happens, ".") || !strings.HasSuffix(e.Fix, ".") {
			t.Errorf("incomplete entry: %+v", e)
		}
		if found, _ := Lookup(e.ID); found != e {
			t.Errorf("%s is listed twice", e.ID)
		}
	}
	if _, ok := Lookup("no-such-cause"); ok {
		t.Error("found a cause that is not listed")
	}
}

func TestClassify(t *testing.T) {
	for metric, want := range map[string]ID{
		"CPUS_ALL_REGIONS": QuotaCPU, "n2d_cpus": QuotaCPU, "PREEMPTIBLE_NVIDIA_T4_GPUS": QuotaGPU,
		"SSD_TOTAL_GB": QuotaSSD, "IN_USE_ADDRESSES": QuotaExternalIP, "DISKS_TOTAL_GB": QuotaOther,
	} {
		if got := OfQuota(metric); got != want {
			t.Errorf("OfQuota(%q) = %s, want %s", metric, got, want)
		}
	}
	for constraint, want := range map[string]ID{
		"constraints/compute.requireShieldedVm": PolicyShieldedVM, "compute.managed.vmExternalIpAccess": PolicyExternalIP,
		"customConstraints/custom.noSpot": PolicyCustom, "constraints/compute.restrictSharedVpcSubnetworks": PolicyOther,
	} {
		if got := OfConstraint(constraint); got != want {
			t.Errorf("OfConstraint(%q) = %s, want %s", constraint, got, want)
		}
	}
}

func manual() string {
	var b strings.Builder
	b.WriteString("# Causes\n\n" +
		"<!-- Generated from internal/cause: go test ./internal/cause -update -->\n\n" +
		"`slipway check` and `slipway explain` report these ids, and `--skip` takes them. " +
		"\"Beforehand\" says whether a cause can in principle be seen before anything is created. " +
		"A change to an organisation policy or an IAM grant takes about five minutes to apply.\n")
	for _, group := range groups {
		fmt.Fprintf(&b, "\n## %s\n\n| Id | What happens | Fix | Beforehand |\n|---|---|---|---|\n", group.heading)
		for _, e := range group.entries {
			knowable := "no"
			if e.Knowable {
				knowable = "yes"
			}
			fmt.Fprintf(&b, "| <a id=%q></a>`%s` | **%s.** %s | %s | %s |\n", e.ID, e.ID, e.Title, e.Happens, e.Fix, knowable)
		}
	}
	return b.String()
}

func TestManualIsCurrent(t *testing.T) {
	const page = "../../docs/reference/causes.md"
	if *update {
		if err := os.WriteFile(page, []byte(manual()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	have, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	if strings.ReplaceAll(string(have), "\r\n", "\n") != manual() {
		t.Error("docs/reference/causes.md is out of date: run go test ./internal/cause -update")
	}
}
