package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway/internal/testenv"
)

// sources returns what a pattern's first group matches in the package's own code.
func sources(t *testing.T, glob, pattern string) (matches []string) {
	files, _ := filepath.Glob(glob)
	for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		code, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(code), -1) {
			matches = append(matches, match[1])
		}
	}
	slices.Sort(matches)
	return slices.Compact(matches)
}

func TestTheDocumentedRoleIsWhatTheReadsNeed(t *testing.T) {
	// Clusters and their sizes are read through package engine, and data sources through package load.
	needed := append(sources(t, "facts/*.go", `"((?:compute|container|resourcemanager|serviceusage|orgpolicy|iam|cloudkms|networkconnectivity)\.[a-zA-Z]+\.[a-zA-Z]+)"`),
		"compute.instanceGroupManagers.get", "compute.instanceGroupManagers.list", "compute.zones.list", "container.clusters.get")
	slices.Sort(needed)
	documented := sources(t, filepath.Join(testenv.Root(), "docs", "reference", "permissions.md"), `(?m)^  - ([a-zA-Z.]+)$`)
	if !slices.Equal(needed, documented) {
		t.Errorf("the reads need\n%v\nand the role has\n%v", needed, documented)
	}
}
