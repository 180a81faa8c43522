package workdir

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"slipway/internal/base/lazy"
	"slipway/internal/spec"
)

// The functions here search the text of the configuration without parsing it.
// Each errs towards the answer that makes slipway do more work, or take more care.

// MentionsGKE reports whether a cluster or pool may be declared in the root
// module or an installed one, or be held in a local state.
func (d *Dir) MentionsGKE() bool {
	modules, err := d.moduleDirs()
	if err != nil {
		return true
	}
	return slices.ContainsFunc(modules, func(dir string) bool { return mentionsGKE(sourceText(dir)) }) || d.StateMentionsGKE()
}

// StateMentionsGKE reports whether a local state may hold a cluster or pool.
func (d *Dir) StateMentionsGKE() bool {
	content, _ := os.ReadFile(d.StateFile)
	return mentionsGKE(content) || bytes.Contains(content, []byte(`"encrypted_data"`))
}

func mentionsGKE(content []byte) bool {
	return bytes.Contains(content, []byte(spec.ClusterType)) || bytes.Contains(content, []byte(spec.PoolType))
}

// HasSources reports whether the root module has any configuration.
func (d *Dir) HasSources() bool { return len(sourceText(d.Path)) > 0 }

// HasEphemeralVariable reports whether the root module may declare one.
func (d *Dir) HasEphemeralVariable() bool {
	return regexp.MustCompile(`\bephemeral"?\s*[=:]\s*"?true`).Match(sourceText(d.Path))
}

// EncryptionText returns the text that may configure OpenTofu's encryption of
// states and plans. It is "" if there is none.
func (d *Dir) EncryptionText() string {
	text := d.getenv("TF_ENCRYPTION")
	for _, path := range sourceFiles(d.Path) {
		content, _ := os.ReadFile(path)
		text += string(bytes.Join(encryptionPattern().FindAll(content, -1), nil))
	}
	return text
}

// encryptionPattern matches from a key provider, or from an external method, which
// needs none, to the brace in the first column that ends the terraform block.
var encryptionPattern = lazy.Regexp(`(?s)(?:key_provider|encrypt_command).*?(?:\n\}|\z)`)

// Encrypted reports whether the user keeps the state encrypted, with OpenTofu's
// own encryption or with a key of the backend's.
func (d *Dir) Encrypted() bool {
	backendKeys := [][]string{
		{"encryption_key", "GOOGLE_ENCRYPTION_KEY"}, {"kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY"},
		{"sse_customer_key", "AWS_SSE_CUSTOMER_KEY"}, {"kms_key_id"},
	}
	hasKey := slices.ContainsFunc(backendKeys, func(key []string) bool {
		_, backendHasIt := d.config[key[0]]
		return backendHasIt && d.Setting(key[0], key[1:]...) != ""
	})
	return hasKey || d.EncryptionText() != ""
}

// EncryptsStateOnly reports whether a plan file may hold an encrypted state in the clear.
func (d *Dir) EncryptsStateOnly() bool {
	return d.Encrypted() && !regexp.MustCompile(`\bplan"?\s*:?\s*\{`).MatchString(d.EncryptionText())
}

// LastEdited returns when a configuration file of the root module or of an
// installed one, or a .tfvars file of the root, was last written.
func (d *Dir) LastEdited() (time.Time, error) {
	modules, err := d.moduleDirs()
	if err != nil {
		return time.Time{}, err
	}
	paths := filesOfKind(d.Path, ".tfvars")
	for _, dir := range modules {
		paths = append(paths, sourceFiles(dir)...)
	}
	var last time.Time
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last, nil
}

// moduleDirs returns the directories of the root module and the installed ones.
func (d *Dir) moduleDirs() ([]string, error) {
	var manifest struct{ Modules []struct{ Dir string } }
	if err := readJSON(filepath.Join(d.data, "modules", "modules.json"), &manifest); err != nil {
		return nil, err
	}
	dirs := []string{d.Path}
	for _, module := range manifest.Modules {
		dirs = append(dirs, d.Resolve(module.Dir))
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}

func sourceFiles(dir string) []string { return filesOfKind(dir, ".tf", ".tofu") }

// filesOfKind returns the files in dir that have one of the extensions, with or without .json after it.
func filesOfKind(dir string, extensions ...string) []string {
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json"))
		if slices.Contains(extensions, extension) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// sourceText returns the configuration files of a module, joined.
func sourceText(dir string) []byte {
	var text []byte
	for _, path := range sourceFiles(dir) {
		content, _ := os.ReadFile(path) // Terraform reports what cannot be read.
		text = append(text, content...)
	}
	return text
}
