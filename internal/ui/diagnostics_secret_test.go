package ui

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
)

func TestADiagnosticShowsNoTokenAndNoEscape(t *testing.T) {
	const words = "the token ya29.a0AfH6SMBx was \x1b[2Jrefused"
	var out strings.Builder
	Diagnostics(&out, Style{}, nil, hcl.Diagnostics{{Severity: hcl.DiagError, Summary: words, Detail: words}})
	if shown := out.String(); strings.Contains(shown, "ya29") || strings.Contains(shown, "\x1b") || !strings.Contains(shown, "refused") {
		t.Errorf("got %q", shown)
	}
}
