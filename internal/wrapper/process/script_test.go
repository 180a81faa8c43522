//go:build unix

package process_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slipway/internal/wrapper/process"
)

func TestHiddenCallsGoAroundAScriptOrThroughOneThatReadsNothing(t *testing.T) {
	const around, through, nowhere = "around", "through", "nowhere"
	for script, want := range map[string]string{
		`exec DIR/tofu.real "$@"`:                                                   around,
		`echo "$@" >> log; DIR/tofu.real "$@" | tee -a log`:                         around,
		"BIN='DIR/tofu.real'\nout=$(\"$BIN\" \"$@\" 2>&1); echo \"$out\"":           around,
		`"$(dirname "$0")/tofu.real" "$@" > out; cat out`:                           around,
		`"${FROM_ENV}" "$@" >> "$GITHUB_OUTPUT"`:                                    around,
		`"$0.real" "${@}"`:                                                          around,
		`if [ -t 1 ]; then tofu.real "$@"; else tofu.real "$@" | cat; fi`:           around,
		"# export is only mentioned\nset -euo pipefail\ntofu.real \"$@\" | tee log": around,

		`exec asdf exec "tofu" "$@"`:                             through,
		"echo \"$@\" >> log\nmanager-exec \"$@\" || exit 1":      through,
		"export TF_WORKSPACE=a\nexec DIR/tofu.real \"$@\"":       through,
		`TF_WORKSPACE=a DIR/tofu.real "$@" 2> errors`:            through,
		"HOME=/elsewhere\nDIR/tofu.real \"$@\"":                  through,
		"vault exec -- \\\nDIR/tofu.real \"$@\"":                 through,
		`case "$*" in init) login ;; esac; manager "$@"`:         through,
		`cd live && exec DIR/tofu.real "$@"`:                     through,
		`exec vault exec DIR/tofu.real "$@"`:                     through,
		`exec DIR/tofu.real "$@" -var-file=x`:                    through,
		"DIR/tofu.real workspace select a\nDIR/tofu.real \"$@\"": through,

		". ./credentials\nDIR/tofu.real \"$@\" | tee log": nowhere,
		`out=$(manager exec "$@"); echo "$out"`:           nowhere,
		`manager exec "$@" | mask`:                        nowhere,
		`manager exec "$@">out; cat out`:                  nowhere,
		`manager exec $@|mask`:                            nowhere,
		"exec > log\nmanager exec \"$@\"":                 nowhere,
		"{\nmanager exec \"$@\"\n} | mask":                nowhere,
		"#!/usr/bin/env node\nrun()":                      nowhere,
	} {
		dir := t.TempDir()
		binary, path := filepath.Join(dir, "tofu.real"), filepath.Join(dir, "tofu")
		text := strings.ReplaceAll(script, "DIR", dir) + "\n"
		if !strings.HasPrefix(text, "#!") {
			text = "#!/usr/bin/env bash\n" + text
		}
		for name, content := range map[string]string{binary: "\x7fELF", path: text} {
			if err := os.WriteFile(name, []byte(content), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		program := process.Program{Path: path, Script: true}.ForHiddenCalls([]string{"PATH=" + dir, "HOME=/home", "FROM_ENV=" + binary})
		got := map[string]string{binary: around, path: through, "": nowhere}[program.Path]
		if got != want {
			t.Errorf("hidden calls go %s, want %s:\n%s", got, want, script)
		}
	}
}
