//go:build peers && unix

package terraform

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/sim"
	"slipway/internal/testenv"
)

// Naming the type is enough to make slipway plan first and apply that plan.
const needsNoProvider = `
# google_container_cluster
variable "word" {}
variable "token" {
  ephemeral = true
  default   = ""
}
resource "terraform_data" "a" { input = var.word }
output "word" { value = terraform_data.a.output }
`

var (
	identifier = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|after \d+s`)
	// OpenTofu and Terraform differ in the escapes that they leave at the end of a line.
	reset = regexp.MustCompile("(\x1b\\[0m)+")
)

// steady takes from stdout what differs from run to run.
func steady(stdout string) string {
	var kept strings.Builder
	for line := range strings.Lines(stdout) {
		var message struct {
			Type    string
			Message string `json:"@message"`
			Changes map[string]any
		}
		if json.Unmarshal([]byte(line), &message) == nil {
			line = fmt.Sprintln(message)
		}
		kept.WriteString(reset.ReplaceAllString(identifier.ReplaceAllString(line, "…"), "\x1b[0m"))
	}
	return kept.String()
}

func TestOutputAndExitCodesAreTerraformsOwn(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		var stages [2]*stage
		for i := range stages {
			stages[i] = &stage{Env: testenv.Start(t, sim.Options{}), t: t, tool: tool, bare: i == 0, dir: testenv.Dir(t, map[string]string{"main.tf": needsNoProvider})}
			stages[i].Unset("TF_IN_AUTOMATION")
		}
		for _, step := range []struct{ line, input, environ string }{
			{line: "version"},
			{line: "plan -var word=a"},
			{line: "plan -no-color -detailed-exitcode", input: "typed\n"},
			{line: "plan -input=false"},
			{line: "plan -json -var word=a"},
			{line: "apply -var word=a", input: "no\n"},
			{line: "apply -var word=a -input=false"},
			{line: "apply -var word=a -var token=t -no-color", input: "yes\n"},
			{line: "apply -var word=a"},
			{line: "apply -var word=b -json"},
			{line: "apply -out=nonsense"},
			{line: "apply -json", environ: "TF_CLI_ARGS_apply=-auto-approve -var 'word=two words'"},
			{line: "apply -auto-approve -var word=c", environ: "TF_CLI_ARGS_plan=-destroy"},
			{line: "plan -var word=d -out=saved"},
			{line: "apply saved"},
			{line: "apply saved"},
			{line: "apply -refresh-only -var word=d"},
			{line: "destroy -var word=d", input: "y\n"},
			{line: "destroy -var word=d", input: "yes\r\n"},
			{line: "apply -auto-approve -var word=e", environ: "TF_WORKSPACE=dev"},
			{line: "apply -var word=f", input: "yes\n", environ: "TF_WORKSPACE=dev"},
			{line: "destroy -json -auto-approve -var word=f", environ: "TF_WORKSPACE=dev"},
			{line: "destroy -var word=f", environ: "TF_CLI_ARGS=-no-color"},
		} {
			var results [2]testenv.Result
			for i, s := range stages {
				s.input = step.input
				cmd := s.command(step.line)
				if step.environ != "" {
					cmd.Env = append(cmd.Environ(), step.environ)
				}
				results[i] = s.Spawn(cmd).Wait()
			}
			if diff := cmp.Diff(steady(results[0].Stdout), steady(results[1].Stdout)); diff != "" || results[0].Code != results[1].Code {
				t.Errorf("%s: exit %d bare, %d with slipway\n%s\n%s", step.line, results[0].Code, results[1].Code, diff, results[1].Stderr)
			}
		}
	})
}
