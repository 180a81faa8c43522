// Package layers holds the imports to the table in docs/architecture.md.
package layers

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../.."

var forTests = []string{"testenv", "wrapper/fakegcs"}

// groups returns the position of each package's group in the table, and the last.
func groups(t *testing.T) (byPackage map[string]int, last int) {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root, "docs", "architecture.md"))
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Packages")
	section, _, _ = strings.Cut(section, "\n## ")
	byPackage = map[string]int{}
	for _, row := range regexp.MustCompile("(?m)^\\| (\\w*) ?\\| (`[^|]*) \\|").FindAllStringSubmatch(section, -1) {
		if row[1] != "" {
			last++
		}
		for name := range strings.SplitSeq(row[2], ", ") {
			byPackage[strings.Trim(name, "`")] = last
		}
	}
	return byPackage, last
}

// imports returns what each package under internal imports outside its tests,
// on any system.
func imports(t *testing.T) map[string][]string {
	t.Helper()
	all, internal := map[string][]string{}, filepath.Join(root, "internal")
	err := fs.WalkDir(os.DirFS(internal), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(internal, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		imported := all[path.Dir(name)]
		for _, spec := range file.Imports {
			imported = append(imported, strings.Trim(spec.Path.Value, `"`))
		}
		slices.Sort(imported)
		all[path.Dir(name)] = slices.Compact(imported)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

// family returns the nearest folder at or above a package that the table
// lists, or else its top folder.
func family(name string, listed map[string]int) string {
	for listed[name] == 0 && strings.Contains(name, "/") {
		name = path.Dir(name)
	}
	return name
}

func TestImportsFollowTheArchitecturePage(t *testing.T) {
	group, last := groups(t)
	all := imports(t)
	for name := range group {
		if _, err := os.Stat(filepath.Join(root, "internal", name)); err != nil {
			t.Errorf("the page lists %s, which is no package", name)
		}
	}
	for name, imported := range all {
		if slices.Contains(forTests, name) {
			continue
		}
		from := family(name, group)
		if group[from] == 0 && from != "sim" {
			t.Errorf("the page does not list %s", name)
		}
		for _, full := range imported {
			other, ours := strings.CutPrefix(full, "slipway/internal/")
			switch to := family(other, group); {
			case full == "testing" || full == "net/http/httptest" || ours && slices.Contains(forTests, other):
				t.Errorf("%s imports %s, which is for tests", name, full)
			case !ours || to == from:
			case from == "sim", to == "sim" && group[from] != last, group[to] > group[from]:
				t.Errorf("%s may not import %s", name, other)
			}
		}
	}
}
