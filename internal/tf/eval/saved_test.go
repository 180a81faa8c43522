package eval_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/tf/eval"
)

func link(t *testing.T, dir, name, target string) {
	t.Helper()
	if err := os.Symlink(filepath.FromSlash(target), filepath.Join(dir, name)); err != nil {
		t.Skipf("no symbolic links here: %v", err)
	}
}

func TestAParentIsThatOfALinksTarget(t *testing.T) {
	const which = `output "which" { value = "%" }`
	dir := files{
		"real/env/main.tf": `
module "beside" { source = "../beside" }
module "linked" { source = "./linked" }
output "o" { value = [module.beside.which, module.linked.which, file("../note"), fileexists("../only"), fileset("..", "on*")] }`,
		"real/beside/main.tf": strings.Replace(which, "%", "right", 1), "beside/main.tf": strings.Replace(which, "%", "wrong", 1),
		"real/note": "right", "note": "wrong", "real/only": "",
		"library/outer/main.tf":  "module \"inner\" { source = \"../inner\" }\noutput \"which\" { value = module.inner.which }",
		"library/inner/main.tf":  strings.Replace(which, "%", "right", 1),
		"real/env/inner/main.tf": strings.Replace(which, "%", "wrong", 1),
	}.write(t)
	link(t, dir, "env", "real/env")
	link(t, dir, "real/env/linked", "../../library/outer")
	t.Chdir(dir)
	for _, root := range []string{"env", "real/env", filepath.Join(dir, "env")} {
		equal(t, root, read(t, root, eval.Options{}, nil).clean().output("o"), `["right","right","right",true,["only"]]`)
	}
}

func TestTheFoldersNameIsNoPattern(t *testing.T) {
	const name = "équipe [prod] {a}"
	dir := files{
		name + "/main.tf":    `output "o" { value = [fileset(path.module, "**/*.{yaml,yml}"), fileset("c", "../c/*"), fileset("absent", "*")] }`,
		name + "/c/one.yaml": "", name + "/two.yml": "", name + "/c/folder.yaml/other": "",
	}.write(t)
	equal(t, "files", read(t, filepath.Join(dir, name), eval.Options{}, nil).clean().output("o"), `[["c/one.yaml","two.yml"],["one.yaml"],[]]`)
}

func TestWhatCannotBeSeenIsNamed(t *testing.T) {
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") + "\x00" }
	for want, f := range map[string]files{
		"main.tf:1 ... UTF-16 that has no byte order mark":  {"main.tf": wide("locals {}\n")},
		"main.tf:2 ... appended to another encoding":        {"main.tf": "locals {}\n" + wide("locals {}\n")},
		"terraform.tfvars:2 ... appended":                   {"main.tf": `variable "a" {}`, "terraform.tfvars": "a = 1\n" + wide("b = 2\n")},
		"main.tf:2 ... byte order mark here":                {"main.tf": "locals {}\n\ufefflocals {}\n"},
		"main.tf:2 ... invisible U+00A0 in column 1":        {"main.tf": "locals {\n\u00a0a = 1\n}"},
		"main.tf:1 ... invisible U+200B":                    {"main.tf": "locals { a = \u200b1 }"},
		"main.tf:2 ... merge conflict":                      {"main.tf": "locals {\n<<<<<<< HEAD\n a = 1\n=======\n a = 2\n>>>>>>> main\n}"},
		"main.tf.json:2 ... Save the whole file as UTF-8":   {"main.tf.json": "{\"//\": \"caf\xe9 au lait\",\n\"locals\": {\"a\": \"caf\xe9 au lait\"}}"},
		"main.tf:2 ... Spaces after a heredoc's marker":     {"main.tf": "locals {\n a = <<-EOT  \n x\n EOT\n}"},
		"main.tf.json:1 ... three backticks":                {"main.tf.json": "```json\n{}\n```"},
		"No Terraform files ... Rename Main.tf.txt to main": {"Main.tf.txt": ""},
		`main.tf:1 ... Did you mean "string"?`:              {"main.tf": `variable "a" { type = list(strng) }`},
	} {
		f.read(t, eval.Options{}).wantProblems(want)
	}
}

func TestNoExcerptHoldsASensitiveDefault(t *testing.T) {
	for _, f := range []files{
		{"main.tf": "variable \"k\" {\n default = [\n\"SECRET\"]\n sensitive = true\n}"},
		{"main.tf": "variable \"k\" {\n default = \"SECRET\" x\n sensitive = true\n}"},
		{"main.tf.json": `{"variable": {"k": {"sensitive": true, "default": "SECRET"}}}`},
		{"main.tf.json": `{"variable": {"k": {"sensitive": true, "default": "SECRET",}}}`},
	} {
		sources := f.read(t, eval.Options{}).Files
		equal(t, "files", len(sources), 1)
		for _, file := range sources {
			if source := string(file.Bytes); strings.Contains(source, "SECRET") || !strings.Contains(source, "variable") {
				t.Errorf("excerpts are taken from %s", source)
			}
		}
	}
}
