package recognize

import (
	"strings"
	"testing"
)

func TestAQuoteLeavesOutAProvisionersCommandEvenIfItIsPlainWords(t *testing.T) {
	for _, message := range []string{
		"Error running command 'create cluster network': exit status 1. Output: none",
		"create cluster network': exit status 1. Output: none",
	} {
		if quoted := Quote(message); strings.Contains(quoted, "network") || !strings.Contains(quoted, "exit status 1") {
			t.Errorf("%s\nwas quoted as %s", message, quoted)
		}
	}
}
