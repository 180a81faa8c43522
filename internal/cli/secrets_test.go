package cli_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"slipway/internal/testenv"
)

// secret is a plain word, which only its place in an error gives away.
const secret = "swordfish"

// wantExplained explains a log as text and as JSON, and wants some words and no secret.
func wantExplained(t *testing.T, log, words string) {
	t.Helper()
	e := testenv.Offline(t)
	dir := testenv.Dir(t, map[string]string{"apply.log": log})
	for _, args := range [][]string{{"explain", "apply.log"}, {"explain", "--json", "apply.log"}} {
		if got := e.Must(dir, "slipway", args...).Output(); strings.Contains(got, secret) || !strings.Contains(got, words) {
			t.Errorf("%s\n gave %s\n want %q and not %q", log, got, words, secret)
		}
	}
}

func TestExplainLeavesOutQuotedSource(t *testing.T) {
	sources := []string{`db = "%s"`, `"%s",`, `db="%s"`, `in a heredoc: %s`}
	for headline, words := range map[string]string{
		"googleapi: Error 403: Quota 'CPUS' exceeded., forbidden": "quota-cpu",
		"the gate is in the wrong phase":                          "the gate is in the wrong phase",
	} {
		for _, number := range []int{7, 403, 1234} {
			log := "\nError: " + headline + "\n\n  with google_container_cluster.main,\n  on main.tf line 7, in resource \"google_container_cluster\" \"main\":\n"
			for _, source := range sources {
				log += fmt.Sprintf("%4d:   "+source+"\n", number, secret)
			}
			log += "    ├────────────────\n    │ var.db is " + secret + "\n    | var.old is " + secret + "\n\n"
			wantExplained(t, log, words)
			wantExplained(t, "╷"+strings.ReplaceAll(log, "\n", "\n│ ")+"\n╵\n", words)
		}
	}
}

func TestExplainLeavesOutAProvisionersCommand(t *testing.T) {
	command := strings.ReplaceAll("DB_PASS=S MYSQL_PWD=S TF_VAR_db_password_prod=S\nrun --api-key S --passphrase S; docker login -p S; seed S", "S ", secret+" ")
	command = strings.NewReplacer("=S", "="+secret, " S", " "+secret).Replace(command)
	for output, words := range map[string]string{
		"ERROR: (gcloud.container.clusters.resize) X=" + secret + " Quota 'CPUS' exceeded with -k " + secret: "quota-cpu",
		"cannot log in with " + secret: "local-exec provisioner error",
	} {
		log := "null_resource.seed (local-exec): Executing: [\"/bin/sh\" \"-c\" " + fmt.Sprintf("%q", command) + "]\n\n" +
			"Error: local-exec provisioner error\n\n  with null_resource.seed,\n  on main.tf line 2, in resource \"null_resource\" \"seed\":\n" +
			"   2:   provisioner \"local-exec\" {\n\nError running command '" + command + "': exit status 1. Output: " + output + "\n"
		wantExplained(t, log, words)
		wantExplained(t, "Error: Error running command '"+command+"': exit status 1. Output: "+output+"\n", strings.Replace(words, "local-exec provisioner error", "exit status 1", 1))
	}
}

func TestASensitiveVariableLeavesUnrelatedTextAlone(t *testing.T) {
	e := testenv.Offline(t)
	dir := testenv.Dir(t, map[string]string{"main.tf": `variable "secret" { sensitive = true }
resource "google_container_cluster" "main" {
  name               = "Main_Cluster"
  location           = "us-central1-a"
  initial_node_count = 1
}`})
	for _, format := range []string{"text", "json"} {
		check := func(secret string) string {
			return e.Run(dir, "slipway", "check", "--offline", "--format", format, "--var", "secret="+secret).Stdout
		}
		want := check("no-such-text")
		if !strings.Contains(want, "name-invalid") || (format == "json" && !json.Valid([]byte(want))) {
			t.Fatalf("got %s", want)
		}
		for _, secret := range []string{"quota", "name", "error", "cause", "nvali"} {
			if got := check(secret); got != want {
				t.Errorf("with the secret %q, got\n%s\nwant\n%s", secret, got, want)
			}
		}
		if got := check("Main_Cluster"); strings.Contains(got, "Main_Cluster") {
			t.Errorf("the value is shown: %s", got)
		}
	}
}
