//go:build peers && unix

package terraform

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"slipway/internal/sim"
)

const (
	passphrase = "correct-horse-battery-staple"
	// stateSecret is in the state, and in no file of the configuration.
	stateSecret = "S3CRET-IN-THE-STATE"
)

func encryption(targets ...string) string {
	config := `
variable "passphrase" {}
variable "secret" { sensitive = true }
resource "terraform_data" "secret" { input = var.secret }
terraform {
  encryption {
    key_provider "pbkdf2" "main" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
`
	for _, target := range targets {
		config += "    " + target + " { method = method.aes_gcm.main }\n"
	}
	return config + "  }\n}\n"
}

// clearText returns a file's content, with that of its members if it is an archive.
func clearText(path string) []byte {
	content, _ := os.ReadFile(path)
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return content
	}
	for _, member := range archive.File {
		if opened, err := member.Open(); err == nil {
			unpacked, _ := io.ReadAll(opened)
			content = append(content, unpacked...)
		}
	}
	return content
}

// watchFiles fails the test if any file of the run has a secret, at any request to the cloud or at the end.
func (s *stage) watchFiles(secrets ...string) {
	var mu sync.Mutex
	leaks := map[string]bool{}
	var search fs.WalkDirFunc = func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fs.SkipDir // It has just been removed.
		}
		if !entry.Type().IsRegular() {
			return nil
		}
		for _, secret := range secrets {
			leaks[path] = leaks[path] || bytes.Contains(clearText(path), []byte(secret))
		}
		return nil
	}
	places := []string{s.dir, s.Home, s.getenv("TMPDIR")}
	look := func(sim.Request) {
		mu.Lock()
		defer mu.Unlock()
		for _, place := range places {
			_ = filepath.WalkDir(place, search)
		}
	}
	stop := s.Cloud.Inject(sim.Before(look).Service("container"))
	s.t.Cleanup(func() {
		stop()
		look(sim.Request{})
		for path, leaked := range leaks {
			if leaked {
				s.t.Errorf("%s held a secret", path)
			}
		}
	})
}

func TestWhatIsEncryptedIsNeverOnTheDiskInTheClear(t *testing.T) {
	t.Parallel()
	for _, targets := range [][]string{{"state", "plan"}, {"state"}} {
		t.Run(strings.Join(targets, "-and-"), func(t *testing.T) {
			t.Parallel()
			s := newStage(t, "tofu", encryption(targets...))
			s.Set("TF_VAR_passphrase="+passphrase, "TF_VAR_secret="+stateSecret)
			s.runBare(0, apply)
			s.watchFiles(passphrase, stateSecret)
			s.write(encryption(targets...) + cluster("main", unprotected))
			s.Cloud.Inject(creating("main", sim.LoseReply()))
			s.run(0, apply, "Import it", "The state is backed up")
			s.converged()

			// The backup is of use: it opens with the same key.
			s.wantCode(0, s.shell(`cp ~/.local/state/slipway/backups/*/*.tfstate terraform.tfstate && $TF state list | grep terraform_data.secret`))
		})
	}
}

// recordsOutput is a script like that of the setup-terraform action.
const recordsOutput = `
echo "$*" >> calls
out=$($REAL "$@" < /dev/null); code=$?
printf '%s\n' "$out"
if [ -n "$GITHUB_OUTPUT" ]; then
  printf 'stdout<<EOF\n%s\nEOF\nexitcode=%s\n' "$out" $code >> "$GITHUB_OUTPUT"
else
  printf '::set-output name=stdout::%s\n' "$out"
fi
[ $code = 0 ] || [ $code = 2 ]
`

func TestAScriptThatRecordsOutputGetsOnlyTheUsers(t *testing.T) {
	const config = `
variable "secret" { sensitive = true }
resource "terraform_data" "secret" { triggers_replace = var.secret }
`
	withOneTool(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, config+cluster("main", unprotected), func(s *stage) {
			s.wrapInScript(recordsOutput)
			s.Set("TF_VAR_secret="+stateSecret, "GITHUB_OUTPUT=outputs")
		})
		w.same(0, `GITHUB_OUTPUT= $TF plan -no-color`)
		w.same(0, `$TF plan -no-color -detailed-exitcode && $TF `+apply+` && cat outputs`)
		if strings.Contains(w.wrapped.read("outputs"), stateSecret) || w.wrapped.Cloud.Cluster("main") == nil {
			t.Error("the secret was recorded, or nothing was built")
		}
	})
}

// The action renames the binary to NAME-bin, and does nothing for it but record its output.
func TestTheSetupActionsScriptSeesOnlyTheUsersCommands(t *testing.T) {
	forTools(t, func(t *testing.T, tool string) {
		w := newTwins(t, tool, withoutProvider, func(s *stage) {
			s.must(os.Symlink(filepath.Join(peersPrefix(t), "bin", tool), filepath.Join(s.wrapInScript(recordsOutput), tool+"-bin")))
			s.Set("TF_VAR_word=a", "GITHUB_OUTPUT=outputs")
		})
		w.same(0, `$TF plan -out=saved && $TF apply saved && $TF apply -auto-approve -var word=b && $TF `+destroy+` && cat calls outputs`)
	})
}
