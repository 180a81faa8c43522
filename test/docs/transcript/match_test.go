package transcript

import (
	"strings"
	"testing"
)

func TestShownOutputMustHaveBeenPrinted(t *testing.T) {
	const printed = "shop: creating\nshop: created [6m31s]\n3 of 3 nodes\n"
	for shown, want := range map[string]bool{
		"shop: creating\nshop: created [59s]\n3 of 3 nodes": true,
		"...\nshop: created ...\n...":                       true,
		"shop: creating\n3 of 3 nodes":                      false,
		"shop: creating":                                    false,
		"...\n2 of 3 nodes":                                 false,
		"...\n3 of 3 nodes\n...\nshop: creating\n...":       false,
	} {
		if got := (Step{Shown: strings.Split(shown, "\n")}).Shows(printed); got != want {
			t.Errorf("%q: got %v", shown, got)
		}
	}
}
