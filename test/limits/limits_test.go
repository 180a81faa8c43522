//go:build unix

// Package limits holds the real binary to its promise for large inputs: one of
// up to 15 MB is answered, or refused with the limit named, in 500 MB and 10 s.
// It is a package of its own because a child's peak memory starts from its parent's.
package limits

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "slipway/internal/cli" // So that a change to the binary is not met with a cached result.
	"slipway/internal/testenv"
)

const (
	maxMemory = 500 << 20
	// maxCPU stands for wall time, which depends on what else the machine does.
	maxCPU = 10 * time.Second
)

func cluster(arguments string) string {
	return "resource \"google_container_cluster\" \"c\" {\nname = \"c\"\nproject = \"demo-project\"\nlocation = \"us-central1-a\"\n" +
		"initial_node_count = 1\n" + arguments + "\n}\n"
}

func list(element string, n int) string { return "[" + strings.Repeat(element+",", n) + element + "]" }

// numbered repeats a format that takes a number.
func numbered(format string, n int) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func plan(variables, attributes string) string {
	return `{"variables":{` + variables + `},"resource_changes":[{"address":"google_container_cluster.c","type":"google_container_cluster",` +
		`"change":{"actions":["create"],"after":{"name":"c",` + attributes + `}}}]}`
}

// An input is one large file, beside a small folder.
type input struct {
	name, file string
	content    func() string
}

func (in input) check(t *testing.T) testenv.Result {
	t.Helper()
	env := testenv.Offline(t)
	dir := testenv.Dir(t, map[string]string{"main.tf": cluster("") + `variable "v" { default = null }`})
	testenv.Write(t, dir+"/"+in.file, in.content())
	args := []string{"check", "--offline"}
	if in.file == "plan.json" {
		args = append(args, "--plan", in.file)
	}
	cmd := env.Command(dir, "slipway", args...)
	result := env.Spawn(cmd).Wait()
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(); peak > maxMemory || cpu > maxCPU {
		t.Errorf("it took %d MB and %v", peak>>20, cpu)
	}
	return result
}

func TestWhatIsTooLargeIsRefusedByName(t *testing.T) {
	for _, in := range []input{
		{"digits in a block", "a.tf", func() string { return "locals {\na = " + list("1", 2_000_000) + "\n}" }},
		{"digits in values", "terraform.tfvars", func() string { return "v = " + list("1", 2_000_000) }},
		{"digits in JSON", "terraform.tfvars.json", func() string { return `{"v":` + list("1", 7_000_000) + "}" }},
		{"small blocks", "a.tf", func() string { return numbered("locals {\n a%d = 1\n}\n", 620_000) }},
		{"one number", "a.tf", func() string { return "locals {\na = " + strings.Repeat("1", 14<<20) + "\n}" }},
		{"one heredoc", "a.tf", func() string {
			return "locals {\na = <<EOT\n" + strings.Repeat("a line of a script\n", 400_000) + "EOT\n}"
		}},
		{"unknown arguments", "main.tf", func() string { return cluster(numbered("argument_%d = 1\n", 40_000)) }},
		{"many clusters", "main.tf", func() string { return cluster("count = 30000") }},
		{"many arguments", "a.tf", func() string {
			return "resource \"a_b\" \"c\" {\ncount = 90000\n" + numbered("a%d = count.index\n", 2000) + "}"
		}},
		{"planned tags", "plan.json", func() string { return plan("", `"node_config":[{"tags":`+list(`"a"`, 3_000_000)+"}]") }},
		{"planned variable", "plan.json", func() string { return plan(`"v":{"value":`+list("{}", 5_000_000)+"}", `"a":1`) }},
		{"planned pools", "plan.json", func() string { return plan("", `"node_pool":`+list("{}", 1_300_000)) }},
		{"fewer planned pools", "plan.json", func() string { return plan("", `"node_pool":`+list("{}", 90_000)) }},
	} {
		t.Run(in.name, func(t *testing.T) {
			if result := in.check(t); result.Code != 1 || !strings.Contains(strings.ToLower(result.Output()), "limit") {
				t.Errorf("%.600s", result)
			}
		})
	}
}

func TestWhatIsLargeButRealIsAnswered(t *testing.T) {
	const entry = "\"site-%d\" = { region = \"europe-west1\", machine = \"e2-standard-4\", nodes = 3, tags = [\"edge\", \"shop\"] }\n"
	for _, in := range []input{
		{"comments", "a.tf", func() string { return strings.Repeat("# Some words on why this is as it is.\n", 350_000) }},
		{"values", "terraform.tfvars", func() string { return "v = {\n" + numbered(entry, 20_000) + "}" }},
		{"a script", "a.tf", func() string {
			return "locals {\na = <<EOT\n" + strings.Repeat("a line of a script\n", 10_000) + "EOT\n}"
		}},
		{"a fleet", "main.tf", func() string {
			return strings.Replace(cluster("count = 5000"), `name = "c"`, `name = "c${count.index}"`, 1)
		}},
	} {
		t.Run(in.name, func(t *testing.T) {
			if result := in.check(t); result.Code != 0 {
				t.Errorf("%.600s", result)
			}
		})
	}
}
