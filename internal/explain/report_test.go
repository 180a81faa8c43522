package explain

import (
	"slices"
	"strings"
	"testing"

	"slipway/internal/cause"
)

const configuration = `variable "cpu_quota_exceeded" {
  type = number
  validation {
    condition = (
      var.quota < 100 # CPU quota must not be exceeded
    )
    error_message="Quota 'CPUS' exceeded: the cluster must not use more."
  }
}

// deletion_protection is set to true, so destroy cannot work
resource "google_container_cluster" "main" {
  description = <<DOC
Error: Constraint constraints/compute.vmExternalIpAccess violated
DOC
  master_authorized_networks_config {}
}
`

const manifest = `spec:
  deletionProtection: true # cannot be deleted while enabled
  masterAuthorizedNetworksConfig:
    enabled: false
  privateClusterConfig:
    enablePrivateEndpoint: required
`

// guesses is prose that names other causes, as people do when they rule them out.
const guesses = `I checked that our CPU quota is not exceeded, and the service account does not exist only in staging.
The subnetwork is already being used by nothing else.
Maybe a stockout? It failed twice. We set ` + "`deletion_protection`" + ` and "master_authorized_networks_config" already.
`

// issue puts what happened into the form of a provider's bug report.
func issue(happened string) string {
	return "### Community Note\n\n<!--- If Terraform produced a panic: please\nlink the plugin crashed output. --->\n\n" +
		"### Terraform Configuration\n\n```hcl\n" + configuration + "```\n\n```yaml\n" + manifest + "```\n\n" +
		"### Actual Behavior\n\n" + happened + "\n\n" + guesses +
		"\n### Expected Behavior\n\n```\n" + created + applied + "```\n"
}

// tellings are the ways in which a report gives an error.
var tellings = map[string]func(message string) string{
	"fenced":          func(m string) string { return "```\n" + m + "\n```" },
	"on one line":     func(m string) string { return "```" + m + "```" },
	"boxed":           func(m string) string { return "```console\n" + creating + box(address, m) + "```" },
	"marked":          func(m string) string { return "Error: " + m },
	"then a remark":   func(m string) string { return "Error: " + m + "\nI think the IP space is exhausted." },
	"then a guess":    func(m string) string { return "Error: " + m + "\n\nThe reservation does not match anything here." },
	"alone":           func(m string) string { return m },
	"blockquote":      func(m string) string { return "It began today.\n\n" + wrap(m, "> ", 60) },
	"after a colon":   func(m string) string { return "This is what I see:\n\n" + m },
	"in quotes":       func(m string) string { return `After an hour the apply stops on "` + m + `" and nothing else.` },
	"in backticks":    func(m string) string { return "My second run gave `" + m + "` again." },
	"reported speech": func(m string) string { return "When I run it, it fails with " + m },
	"operation": func(m string) string {
		return "Here is the operation.\n\n{\n  \"name\": \"operation-17-ab\",\n  \"status\": \"DONE\",\n  \"statusMessage\": " + quoted(m) + "\n}"
	},
}

func TestTheCauseComesFirstInAWholeReport(t *testing.T) {
	for message, want := range map[string]cause.ID{
		quota: cause.QuotaSSD,
		"Operation operation-17-ab is currently upgrading cluster main":                        cause.OperationInProgress,
		"All cluster resources were brought up, but: only 0 nodes out of 3 have registered":    cause.NodesUnregisteredOther,
		"Error waiting for updating GKE cluster: timeout while waiting for state to be 'DONE'": cause.ClientTimeout,
		`Node version "1.33.1" must not have a greater minor version than master version 1.32`: cause.VersionSkew,
	} {
		alone := ids(Text(message))
		for name, tell := range tellings {
			if got := ids(Text(issue(tell(message)))); len(got) == 0 || got[0] != want || !slices.Equal(got, alone) {
				t.Errorf("%s, %s: got %v", want, name, got)
			}
		}
	}
}

func TestConfigurationAndProseHaveNoCause(t *testing.T) {
	for _, text := range []string{
		configuration, manifest, guesses, issue("It is slow."), strings.Join(strings.Split(configuration, "\n")[:9], "\n"),
		"Some fields are immutable, which is hard on those who update clusters.",
		"- Made a cluster with deletion protection enabled, and saw that destroy gives an error",
		"Things to know:\n\n1. A control plane can only be upgraded one minor version at a time.",
		"### Steps to reproduce\n\n1. Create a pool whose machine type does not support GPUs\n2. Apply",
		"How do I raise the CPU quota before it is exceeded?",
		"We never get quota exceeded errors, and I don't see a stockout either.",
	} {
		if got := ids(Text(text)); len(got) > 0 {
			t.Errorf("%s\n got %v, want nothing", text, got)
		}
	}
}
