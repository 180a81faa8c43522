package load_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/load"
	"slipway/internal/owner"
	"slipway/internal/testenv"
)

const origin = "[core]\n\tbare = false\n[remote \"fork\"]\n\turl = https://example.com/me/other\n[remote \"origin\"]\r\n\turl = "

// ownerAt returns the owner of the folder at path, in a new tree that also holds files.
func ownerAt(t *testing.T, path string, files map[string]string, environ ...string) owner.Owner {
	t.Helper()
	dir := filepath.Join(testenv.Dir(t, files), path)
	testenv.Write(t, filepath.Join(dir, "main.tf"), "")
	return loadFolder(t, load.Options{Environ: environ}, dir).Owner
}

func TestAFolderIsTheSameOwnerInEveryCheckout(t *testing.T) {
	want := ownerAt(t, "a/envs/prod", map[string]string{"a/.git/config": origin + "https://example.com/acme/Shop.git\n"})
	for checkout, got := range map[string]owner.Owner{
		"under another name, over SSH": ownerAt(t, "b/c/envs/prod", map[string]string{"b/c/.git/config": origin + "git@example.com:fork/shop\r\n"}),
		"a linked worktree": ownerAt(t, "tree/envs/prod", map[string]string{
			"tree/.git":                          "gitdir: ../main/.git/worktrees/tree\n",
			"main/.git/worktrees/tree/commondir": "../..\n",
			"main/.git/config":                   origin + "ssh://git@example.com:22/acme/shop.git/\n",
		}),
	} {
		if got != want || got.Repository == "" {
			t.Errorf("%s: got %+v, want %+v", checkout, got, want)
		}
	}
	for _, remote := range []string{"", origin + "/srv/git/other\n", origin + "file:///srv/other\n", origin + `C:\\git\\repo` + "\n"} {
		if got := ownerAt(t, "b/envs/prod", map[string]string{"b/.git/config": remote}); got != (owner.Owner{Stack: want.Stack}) {
			t.Errorf("with the config %q: got %+v", remote, got)
		}
	}
	if ownerAt(t, "a/infra", nil) != ownerAt(t, "b/infra", nil) {
		t.Error("outside a repository, more than the folder's name counts")
	}

	dir := folder(t, "")
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	if loadFolder(t, load.Options{}, link).Owner != loadFolder(t, load.Options{}, dir).Owner {
		t.Error("a link to a folder is another owner")
	}
}

func TestTwoFoldersOrWorkspacesAreTwoOwners(t *testing.T) {
	repository := map[string]string{".git/HEAD": ""}
	committed := map[string]string{"prod/slipway.hcl": `stack = "shop"`}
	seen := map[owner.Owner]string{}
	for name, got := range map[string]owner.Owner{
		"a folder":                 ownerAt(t, "eu/prod", repository),
		"its namesake":             ownerAt(t, "us/prod", repository),
		"the root":                 ownerAt(t, ".", repository),
		"a workspace":              ownerAt(t, "eu/prod", repository, "TF_WORKSPACE=staging"),
		"a selected workspace":     ownerAt(t, "eu/prod", map[string]string{".git/HEAD": "", "eu/prod/.terraform/environment": "test"}),
		"another repository":       ownerAt(t, "eu/prod", map[string]string{".git/config": origin + "https://example.com/blog"}),
		"a copy outside":           ownerAt(t, "eu/prod", nil),
		"a committed name":         ownerAt(t, "prod", committed),
		"that name in a workspace": ownerAt(t, "prod", committed, "TF_WORKSPACE=staging"),
	} {
		if other, repeated := seen[got]; repeated {
			t.Errorf("%s and %s are both %+v", name, other, got)
		}
		seen[got] = name
	}
}

func TestTheFlagComesBeforeTheVariableAndThatBeforeTheFile(t *testing.T) {
	dir := folder(t, "")
	testenv.Write(t, filepath.Join(dir, "slipway.hcl"), "\ufeff# Ours.\r\nstack = \"file\"\r\n")
	for want, options := range map[string]load.Options{
		"flag":     {Name: "flag", Environ: []string{"SLIPWAY_STACK=variable"}},
		"variable": {Environ: []string{"SLIPWAY_STACK=variable"}},
		"file":     {Environ: []string{"SLIPWAY_STACK="}},
	} {
		if got := loadFolder(t, options, dir).Owner; got != owner.Named(want) {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestAStackThatCannotBeReadIsNeverTheFolder(t *testing.T) {
	for content, want := range map[string]string{
		`stack = "Shop"`:   "lower-case",
		`stack = var.name`: "in quotes",
		`stack = null`:     "in quotes",
		`stak = "shop"`:    "stack",
		`stack = "shop`:    "string",
		``:                 "required",
	} {
		dir := folder(t, "")
		testenv.Write(t, filepath.Join(dir, "slipway.hcl"), content)
		if _, diags := try(t, load.Options{}, dir); !diags.HasErrors() || !strings.Contains(diags[0].Error(), want) || !strings.Contains(diags.Error(), "slipway.hcl:1") {
			t.Errorf("%s: got %v", content, diags)
		}
	}
	_, diags := try(t, load.Options{Environ: []string{"SLIPWAY_STACK=a b"}}, folder(t, ""))
	wantErrors(t, diags, "SLIPWAY_STACK")
}
