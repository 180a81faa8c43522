package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slipway/internal/testenv"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, err := filepath.Glob(filepath.Join(testenv.Root(), pattern))
		if err != nil || len(pages) == 0 {
			t.Fatalf("no page matches %s: %v", pattern, err)
		}
		for _, page := range pages {
			checkLinks(t, page)
		}
	}
}

func checkLinks(t *testing.T, page string) {
	for _, link := range localLink.FindAllStringSubmatch(read(t, page), -1) {
		target, anchor := page, link[2]
		if link[1] != "" {
			target = filepath.Join(filepath.Dir(page), link[1])
		}
		if _, err := os.Stat(target); err != nil {
			t.Errorf("%s: %v", page, err)
			continue
		}
		if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
			t.Errorf("%s: %s has no heading #%s", page, target, anchor)
		}
	}
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(content string) []string {
	var names []string
	for _, match := range heading.FindAllStringSubmatch(content, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
