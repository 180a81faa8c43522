//go:build peers && unix

package terraform

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/testenv"
	"slipway/internal/tf/state"
)

// twins are two equal folders and clouds. In one, the tool's name is a link to slipway.
type twins struct {
	t             *testing.T
	bare, wrapped *stage
}

// withoutProvider names the type of a cluster, which is enough for slipway to
// plan first and inspect that plan. It takes a tenth of the time of a real one.
const withoutProvider = `
# google_container_cluster
variable "word" { description = "Any word." }
variable "token" {
  ephemeral = true
  default   = ""
}
resource "terraform_data" "a" { input = var.word }
output "word" { value = terraform_data.a.output }
`

// newTwins sets both up with config, and then with each of setUps.
func newTwins(t *testing.T, tool, config string, setUps ...func(*stage)) *twins {
	newOne := func() *stage {
		var s *stage
		if strings.Contains(config, `resource "google_`) {
			s = newStage(t, tool, config)
		} else {
			s = emptyStage(t, tool)
			s.file("main.tf", config)
		}
		s.Unset("TF_IN_AUTOMATION")
		for _, setUp := range setUps {
			setUp(s)
		}
		return s
	}
	w := &twins{t: t, bare: newOne(), wrapped: newOne()}
	w.wrapped.link()
	return w
}

// anyCode stands for whatever the bare tool exits with.
const anyCode = -2

// same runs a line of bash in both. They must end with code, and with the same
// standard output, state and cloud. It returns the result under slipway.
func (w *twins) same(code int, line string) testenv.Result {
	w.t.Helper()
	var results [2]testenv.Result
	var ends [2]string
	var both sync.WaitGroup
	for i, s := range []*stage{w.bare, w.wrapped} {
		both.Go(func() {
			results[i] = s.shell(line)
			ends[i] = fmt.Sprintf("exit code %d\n%s\n%s\n%s", results[i].Code, steady(results[i].Stdout), s.describeState(), s.describeCloud())
		})
	}
	both.Wait()
	if code != anyCode && results[0].Code != code {
		w.t.Fatalf("bare, %s should exit with %d: %v", line, code, results[0])
	}
	if diff := cmp.Diff(strings.Split(ends[0], "\n"), strings.Split(ends[1], "\n")); diff != "" {
		w.t.Fatalf("%s (-bare +slipway):\n%s\n%s", line, diff, results[1].Stderr)
	}
	return results[1]
}

var (
	varying = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|after \d+s|.*Still \w+ing\.\.\..*\n|.*(Acquiring|Releasing) state lock.*\n`)
	// Escapes at the end of a line differ between a command and its halves, and show nothing.
	resets = regexp.MustCompile("(\x1b\\[0m)+")
	// generated matches the attributes of a live cluster that the simulator makes up.
	generated = regexp.MustCompile(`gke-[\w-]+|127\.0\.0\.1(:\d+)?|LS0t\S+|fingerprint.*`)
)

// steady takes from stdout what differs from run to run.
func steady(stdout string) string {
	var kept strings.Builder
	for line := range strings.Lines(stdout) {
		var message struct {
			Type    string
			Message string `json:"@message"`
			Changes map[string]any
			Outputs map[string]any
		}
		if json.Unmarshal([]byte(line), &message) == nil {
			line = fmt.Sprintln(message)
		}
		line = generated.ReplaceAllString(varying.ReplaceAllString(line, ""), "…")
		kept.WriteString(resets.ReplaceAllString(line, "\x1b[0m"))
	}
	return kept.String()
}

// describeState returns the outputs and the declared attributes in every local state that is not encrypted.
func (s *stage) describeState() string {
	var lines []string
	for _, name := range []string{"terraform.tfstate", "other.tfstate", "terraform.tfstate.d/dev/terraform.tfstate"} {
		parsed, err := state.Parse([]byte(s.read(name)))
		if err != nil {
			lines = append(lines, name+": "+err.Error())
			continue
		}
		var document struct{ Outputs map[string]any }
		_ = json.Unmarshal(parsed.Raw, &document)
		lines = append(lines, fmt.Sprint(name, document))
		for _, instance := range parsed.Instances {
			for _, attribute := range []string{"input", "name", "description", "resource_labels", "node_count", "deletion_protection"} {
				if value := instance.Attributes().Get(attribute); !value.Absent() {
					lines = append(lines, fmt.Sprintf("%s, tainted %v: %s = %#v", instance.Address, instance.Tainted, attribute, value.Cty))
				}
			}
		}
	}
	return strings.Join(lines, "\n")
}

// describeCloud returns the clusters, and the writes that led to them.
func (s *stage) describeCloud() string {
	var lines []string
	for _, c := range s.Cloud.Clusters() {
		lines = append(lines, fmt.Sprintln(c.Name, c.Status, c.Description, c.ResourceLabels, len(c.NodePools)))
	}
	for _, write := range s.Cloud.Writes() {
		lines = append(lines, write.Call+" "+write.Path)
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
