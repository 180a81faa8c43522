//go:build peers && unix

package terraform

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// These tests run the same steps with the bare tool and through a link to slipway.

func TestOutputAndExitCodesAreTerraformsOwn(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, withoutProvider)
		for _, line := range []string{
			`$TF version && $TF -version && $TF init && $TF validate && $TF fmt -check; $TF --help; $TF nonsense`,
			`$TF plan -var word=a`,
			`echo typed | $TF plan -no-color -detailed-exitcode`,
			`$TF plan -input=false`,
			`TF_INPUT=0 $TF apply -auto-approve`,
			`$TF plan -json -var word=a`,
			`echo no | $TF apply -var word=a`,
			`$TF apply -var word=a -input=false`,
			`echo yes | $TF apply -var word=a -var token=t -no-color`,
			`$TF apply -var word=a && $TF output && $TF output -json && $TF state list`,
			`$TF apply -var word=b -json`,
			`$TF apply -out=nonsense`,
			`$TF apply -auto-approve -var undeclared=1`,
			`$TF apply -auto-approve -var-file=missing`,
			`$TF apply -auto-approve -var word=a -from-next-year`,
			`TF_CLI_ARGS_apply="-auto-approve -var 'word=two words'" $TF apply -json`,
			`TF_CLI_ARGS_plan=-destroy $TF apply -auto-approve -var word=c`,
			`echo typed | $TF apply -auto-approve`,
			`$TF plan -var word=d -out=saved`,
			`$TF apply saved`,
			`$TF apply saved`,
			`$TF apply -refresh-only -var word=d`,
			`$TF taint terraform_data.a && $TF apply -auto-approve -var word=d`,
			`echo y | $TF destroy -var word=d`,
			`printf 'yes\r\n' | $TF destroy -var word=d`,
			`TF_WORKSPACE=dev $TF apply -auto-approve -var word=e`,
			`echo yes | TF_WORKSPACE=dev $TF apply -var word=f`,
			`TF_WORKSPACE=dev $TF destroy -json -auto-approve -var word=f`,
			`TF_CLI_ARGS=-no-color $TF destroy -var word=f`,
			`$TF apply -auto-approve -var word=g -state=other.tfstate`,
			`$TF apply -auto-approve -var word=h -state-out=other.tfstate`,
			`$TF apply -auto-approve -var word=i && $TF plan -destroy -var word=i -out=saved && $TF apply saved`,
			`$TF apply -auto-approve -var word=j && $TF apply -destroy -auto-approve -var word=j`,
			`$TF apply -auto-approve -var word=k && TF_CLI_ARGS_apply=-replace=terraform_data.a $TF destroy -auto-approve -var word=k`,
			`HOME=/nonexistent $TF apply -auto-approve -var word=l`,
			`$TF apply -auto-approve -var word=m > /dev/full`,
		} {
			w.same(anyCode, line)
		}
	})
}

// labelled is a cluster that shows var.word, beside whatever else a test needs.
func labelled(more string) string {
	return `variable "word" { default = "default" }` + "\n" + more + cluster("main", unprotected, "resource_labels = { word = var.word }")
}

const requiredEphemeral = `
variable "token" { ephemeral = true }
resource "terraform_data" "uses" {
  triggers_replace = var.word
  depends_on       = [google_container_cluster.main]
  provisioner "local-exec" { command = "echo ${var.token} > token" }
}
`

func TestAnOverriddenVariableIsApplied(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, labelled(""))
		w.same(0, `echo 'word = "file"' > terraform.tfvars; $TF `+apply+` -var word=flag`)
		w.same(0, `echo 'word = "named"' > named.tfvars; $TF `+apply+` -var-file=named.tfvars`)
		w.same(0, `rm terraform.tfvars; TF_VAR_word=environment $TF `+apply+` -var word=flag`)
	})
}

func TestEphemeralVariablesComeFromPromptsAndPipes(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, labelled(requiredEphemeral))
		typed := w.same(0, `echo typed | $TF `+apply+` && cat token`)
		if strings.Count(typed.Stdout, "Enter a value") != 1 || strings.Count(typed.Stderr, "slipway:") != 1 {
			t.Errorf("want one prompt and one note: %v", typed)
		}
		piped := w.same(0, `mkfifo vars; echo 'word = "fifo"' > vars & $TF `+apply+` -var-file=vars -var-file=<(echo 'token = "piped"') && cat token`)
		if strings.Contains(piped.Stderr, "without checks") {
			t.Errorf("slipway stepped aside: %v", piped)
		}
	})
}

func TestAnEncryptionKeyMayBeAVariable(t *testing.T) {
	t.Parallel()
	w := newTwins(t, "tofu", labelled(`variable "key" {}`), func(s *stage) {
		s.Set(`TF_ENCRYPTION=
key_provider "pbkdf2" "main" {
  passphrase = var.key
  iterations = 200000
}
method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
state { method = method.aes_gcm.main }
plan { method = method.aes_gcm.main }`)
	})
	key := " -var key=" + passphrase
	w.same(0, `$TF `+apply+key)
	w.same(0, `$TF `+apply+key+` -var word=second && $TF state list`+key)

	lost := w.wrapped.shell(`rm terraform.tfstate; $TF ` + apply + key)
	if lost.Code != 1 || strings.Contains(lost.Output(), passphrase) || !strings.Contains(lost.Stderr, "your -var for key") {
		t.Errorf("the advice must leave the key out, and say so: %v", lost)
	}
}

func TestProvisionersSeeTheUsersEnvironment(t *testing.T) {
	const config = withoutProvider + `
resource "terraform_data" "shows" {
  triggers_replace = terraform_data.a.output
  provisioner "local-exec" { command = "env | grep '^TF_\\|^GO[GM]\\|^GITHUB\\|^SLIPWAY_[^E]' | sort" }
}`
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, config)
		for i, environment := range []string{
			`TF_CLI_ARGS=-no-color TF_CLI_ARGS_plan=-refresh=false`,
			`TF_CLI_ARGS='-no-color -var token=t' TF_CLI_ARGS_plan=-destroy TF_CLI_ARGS_apply=-refresh=false`,
		} {
			result := w.same(0, fmt.Sprintf("%s $TF apply -auto-approve -var word=%d", environment, i))
			w.wrapped.says(result, "TF_CLI_ARGS=-no-color", "TF_CLI_ARGS_plan=")
		}
	})
}

func TestASavedPlanNeedsNoInitialisedBackend(t *testing.T) {
	const backend = `terraform {
  backend "local" { path = "other.tfstate" }
}`
	config := func(spot bool) string {
		return backend + cluster("main", unprotected) + pool("work", "main", `name = "work"`, fmt.Sprintf("node_config { spot = %v }", spot))
	}
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, config(false), func(s *stage) {
			s.Init(s.dir, tool)
			s.runBare(0, apply)
			s.write(config(true))
			s.runBare(0, "plan -out=saved")
			s.wantCode(0, s.shell("rm -r .terraform"))
			s.Init(s.dir, tool, "-backend=false")
		})
		w.same(0, `$TF apply -no-color saved`)
		w.wrapped.wantDeleted("main/work RUNNING")
	})
}

func TestTwoRunsQueueForTheLock(t *testing.T) {
	// A run is held once it has planned, until the other has too.
	const inTurn = `
case "$1" in apply) touch planned.$$; until [ $(ls planned.* | wc -l) = 2 ]; do sleep 0.1; done ;; esac
exec $REAL "$@"`
	const together = `$TF apply -auto-approve -lock-timeout=200s & $TF apply -auto-approve -lock-timeout=200s && wait $!`
	wantOneCreate := func(s *stage, creates int) {
		if got := len(s.Cloud.Requests("clusters.create")); got != creates {
			s.t.Errorf("%d creates", got)
		}
	}
	t.Run("behind a script", func(t *testing.T) {
		forTools(t, func(t *testing.T, tool string) {
			s := newStage(t, tool, cluster("main", unprotected))
			s.wrapInScript(inTurn)
			s.link()
			s.wantCode(0, s.shell(together))
			wantOneCreate(s, 1)
		})
	})
	// Here the other run comes between the plan and its approval, so that slipway's plan is stale.
	t.Run("between plan and apply", func(t *testing.T) {
		forTools(t, func(t *testing.T, tool string) {
			s := newStage(t, tool, cluster("main", unprotected))
			s.link()
			result := s.shell(`(until grep -q 'Enter a value' shown; do sleep 0.1; done; $TF ` + apply + ` > /dev/null; echo yes) | $TF apply -lock-timeout=200s > shown`)
			s.wantCode(0, result)
			s.says(result, "Another run has changed the state")
			wantOneCreate(s, 1)
		})
	})
}

func TestAdviceMeansTheSameClusterAndPrintsNoSecret(t *testing.T) {
	const variables = `
variable "name" { default = "main" }
variable "hidden" {
  sensitive = true
  default   = ""
}`
	withOneTool(t, func(t *testing.T, tool string) {
		s := newStage(t, tool, variables+strings.Replace(cluster("main", unprotected), `= "main"`, "= var.name", 1))
		line := apply + " -var name=prod -var hidden=" + stateSecret
		s.run(0, line)
		s.loseState()
		advice := s.run(1, line, "your -var for hidden")
		if strings.Contains(advice.Output(), stateSecret) {
			t.Error("the secret is printed")
		}
		s.wantCode(0, s.paste(advice, "--adopt"))
		if clusters := s.Cloud.Clusters(); len(clusters) != 1 || s.instances()[mainAddress].ID.Cluster != "prod" {
			t.Errorf("there are %d clusters", len(clusters))
		}
	})
}

// A run that edits nothing is tried as an apply that cannot be approved.
func TestAnUneditedFolderStillTakesInDrift(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, labelled(""))
		w.same(0, `$TF `+apply)
		starts := w.wrapped.providerReads()
		w.same(0, `$TF `+apply)
		if reads := w.wrapped.providerReads() - starts; reads != 1 {
			t.Errorf("the provider read the cluster %d times", reads)
		}
		w.same(0, `TF_VAR_word=changed $TF `+apply)
	})
}

func (s *stage) providerReads() int {
	count := 0
	for _, request := range s.Cloud.Requests("clusters.get") {
		if fromProvider(request) {
			count++
		}
	}
	return count
}

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated commands")
	steps = flag.Int("steps", 30, "how many commands to generate for each tool")
)

// generatedFolder has a variable of each kind. Each resource waits for the last, so that the output has one order.
const generatedFolder = `
# google_container_cluster
variable "text" { default = "default" }
variable "count_of" {
  type    = number
  default = 1
}
variable "list" {
  type    = list(object({ name = string, size = optional(number, 2) }))
  default = []
}
variable "hidden" {
  sensitive = true
  default   = "default"
}
variable "token" {
  ephemeral = true
  default   = "default"
}
resource "terraform_data" "a" { input = [var.text, var.count_of, var.list] }
resource "terraform_data" "b" {
  triggers_replace = [var.hidden, terraform_data.a.output]
  provisioner "local-exec" { command = "echo ${var.token} > token" }
}
output "a" { value = terraform_data.a.output }
`

// generator makes a line of bash from random ways of giving variables and flags.
type generator struct {
	*rand.Rand
	before, environment, injected, flags []string
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// assignment returns a variable, with a value as a flag would give it and as a file would.
func (g *generator) assignment() (name, plain, hcl string) {
	n := g.IntN(3)
	switch name = g.pick("text", "count_of", "list", "hidden", "token"); name {
	case "count_of":
		return name, fmt.Sprint(n), g.pick(fmt.Sprint(n), fmt.Sprintf(`"%d"`, n))
	case "list":
		value := fmt.Sprintf(`[{"name":"n%d"}]`, n)
		return name, value, value
	}
	plain = g.pick("one", "two words", "a=b", "é")
	return name, plain, `"` + plain + `"`
}

func (g *generator) giveVariable(i int) {
	name, plain, hcl := g.assignment()
	content := fmt.Sprintf(`'%s = %s'`, name, hcl)
	file := fmt.Sprintf("given%d", i)
	switch g.IntN(10) {
	case 0:
		g.flags = append(g.flags, fmt.Sprintf(`-var '%s=%s'`, name, plain))
	case 1:
		g.flags = append(g.flags, fmt.Sprintf(`'--var=%s=%s'`, name, plain))
	case 2:
		g.environment = append(g.environment, fmt.Sprintf(`TF_VAR_%s='%s'`, name, plain))
	case 3:
		g.before = append(g.before, "echo "+content+" > "+g.pick("terraform.tfvars", file+".auto.tfvars"))
	case 4:
		g.before = append(g.before, fmt.Sprintf(`echo '{"%s": %s}' > %s.auto.tfvars.json`, name, hcl, file))
	case 5:
		g.before = append(g.before, "echo "+content+" > "+file)
		g.flags = append(g.flags, "-var-file "+file)
	case 6:
		g.flags = append(g.flags, "-var-file=<(echo "+content+")")
	case 7:
		g.before = append(g.before, "mkfifo "+file, "{ echo "+content+" > "+file+" & }")
		g.flags = append(g.flags, "-var-file="+file)
	case 8:
		g.before = append(g.before, "echo "+content+" > "+file)
		g.injected = append(g.injected, "-var-file="+file)
	default:
		g.before = append(g.before, fmt.Sprintf(`printf '%%s\r\n' %s > %s.tfvars`, content, file))
		g.flags = append(g.flags, "-var-file="+file+".tfvars")
	}
}

func generateLine(random *rand.Rand) string {
	g := &generator{Rand: random, before: []string{"rm -f given* *.tfvars token saved"}}
	for i := range g.IntN(5) {
		g.giveVariable(i)
	}
	subcommand := g.pick("apply", "apply", "apply", "apply", "plan", "destroy")
	for range g.IntN(3) {
		option := g.pick("-no-color", "-compact-warnings", "-parallelism=1", "-refresh=false", "-lock=false", "-lock-timeout=9s",
			"-input=false", "-target=terraform_data.a", "-replace=terraform_data.b")
		if g.IntN(3) == 0 {
			g.injected = append(g.injected, option)
		} else {
			g.flags = append(g.flags, option)
		}
	}
	answer, after := "", ""
	switch how := g.IntN(4); {
	case subcommand == "plan":
		g.flags = append(g.flags, g.pick("-detailed-exitcode", "-json", "-destroy", "-out=saved"))
		after = "; [ ! -f saved ] || $TF apply saved"
	case how == 0:
		answer = g.pick("yes", "yes", "no")
	default:
		g.flags = append(g.flags, g.pick("-auto-approve", "-auto-approve", "-auto-approve -json"))
	}
	g.environment = append(g.environment, g.pick("TF_CLI_ARGS", "TF_CLI_ARGS_"+subcommand)+"='"+strings.Join(g.injected, " ")+"'")
	command := g.pick("$TF", "$TF -chdir=.") + " " + subcommand + " " + strings.Join(g.flags, " ")
	return fmt.Sprintf("%s; %s %s <<< '%s'; echo exit $?%s; cat token",
		strings.Join(g.before, "; "), strings.Join(g.environment, " "), command, answer, after)
}

func TestGeneratedCommandsEndAsTheyDoBare(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, generatedFolder)
		random := rand.New(rand.NewPCG(*seed, uint64(len(tool))))
		for range *steps {
			w.same(anyCode, generateLine(random))
		}
	})
}
