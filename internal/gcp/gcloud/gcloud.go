// Package gcloud reads gcloud's own settings without running it, so that a
// command that stands in for gcloud acts on the same project as the same account.
package gcloud

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"slipway/internal/base/text"
	"slipway/internal/spec"
)

// largestSetting bounds each of gcloud's files, which hold a few lines.
const largestSetting = 1 << 20

// Config is one of gcloud's configurations, under its CLOUDSDK_ variables.
type Config struct {
	getenv func(string) string
	dir    string
	file   *ini.File
}

// Load reads the named configuration, or with "" the active one. Having no
// gcloud is not an error.
func Load(getenv func(string) string, configuration string) (*Config, error) {
	g := &Config{getenv: getenv, dir: configDir(getenv), file: ini.Empty()}
	switch {
	case g.dir == "" && configuration != "":
		return nil, fmt.Errorf("cannot find gcloud's configuration %q: neither CLOUDSDK_CONFIG nor HOME is set", configuration)
	case g.dir == "":
		return g, nil
	}
	name, err := g.activeName(configuration)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(g.dir, "configurations", "config_"+name)
	content, err := readSetting(path)
	switch {
	case name == "NONE", name == "default" && errors.Is(err, fs.ErrNotExist):
		return g, nil
	case err != nil:
		return nil, fmt.Errorf("reading gcloud's configuration %q: %w", name, err)
	}
	options := ini.LoadOptions{InsensitiveKeys: true, IgnoreInlineComment: true}
	g.file, err = ini.LoadSources(options, []byte(strings.ReplaceAll(content, "\r", "\n")))
	if err != nil {
		// The parser's words quote the file, which may hold a proxy's password.
		return nil, fmt.Errorf("gcloud's configuration %s is not made of [section] and name = value lines", path)
	}
	return g, nil
}

// configDir returns the folder of gcloud's settings, or "".
func configDir(getenv func(string) string) string {
	switch {
	case getenv("CLOUDSDK_CONFIG") != "":
		return getenv("CLOUDSDK_CONFIG")
	case runtime.GOOS == "windows" && getenv("APPDATA") != "":
		return filepath.Join(getenv("APPDATA"), "gcloud")
	case getenv("HOME") != "":
		return filepath.Join(getenv("HOME"), ".config", "gcloud")
	}
	return ""
}

// activeName returns the configuration to use, given the one that was asked for or "".
func (g *Config) activeName(asked string) (string, error) {
	if name := cmp.Or(asked, g.getenv("CLOUDSDK_ACTIVE_CONFIG_NAME")); name != "" {
		return name, nil
	}
	name, err := readSetting(filepath.Join(g.dir, "active_config"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return cmp.Or(name, "default"), nil
}

func readSetting(path string) (string, error) {
	content, err := text.ReadFile(path, largestSetting)
	return strings.TrimSpace(string(content)), err
}

// Property returns a property such as "core/project", from the environment or the configuration.
func (g *Config) Property(name string) string {
	section, key, _ := strings.Cut(name, "/")
	return cmp.Or(g.getenv(strings.ToUpper("CLOUDSDK_"+section+"_"+key)), g.file.Section(section).Key(key).Value())
}

// Enabled reports whether a property has one of gcloud's words for true.
func (g *Config) Enabled(name string) bool {
	return slices.Contains([]string{"1", "true", "on", "yes", "y"}, strings.ToLower(g.Property(name)))
}

// Complete fills in, from gcloud, what the provider's variables left unset in access.
func (g *Config) Complete(access *spec.Access) error {
	if access.Impersonate == "" {
		Impersonate(access, g.Property("auth/impersonate_service_account"))
	}
	if access.BillingProject == "" {
		BillTo(access, g.Property("billing/quota_project"))
	}
	if access.AccessToken != "" || access.Credentials != "" {
		return nil
	}
	access.AccessToken = g.getenv("CLOUDSDK_AUTH_ACCESS_TOKEN")
	if access.AccessToken != "" {
		return nil
	}
	if path := g.Property("auth/access_token_file"); path != "" {
		var err error
		access.AccessToken, err = ReadToken(path)
		return err
	}
	access.Credentials = g.Property("auth/credential_file_override")
	if access.Credentials != "" || g.getenv("GOOGLE_APPLICATION_CREDENTIALS") != "" {
		return nil
	}
	// Without a login on file, such as on a VM, the application default is what is left.
	access.Credentials, _ = g.Login(g.Property("core/account"))
	return nil
}

// Login returns the credentials file of an account that gcloud is logged in to.
// gcloud keeps one for each, in the form that Google's libraries read.
func (g *Config) Login(account string) (string, error) {
	path := filepath.Join(g.dir, "legacy_credentials", account, "adc.json")
	if _, err := os.Stat(path); err != nil || g.dir == "" {
		return "", fmt.Errorf("gcloud is not logged in as %s: run `%s`", account, text.Command("gcloud", "auth", "login", account))
	}
	return path, nil
}

// ReadToken returns the access token in a file.
func ReadToken(path string) (string, error) {
	token, err := readSetting(path)
	if err == nil && token == "" {
		err = fmt.Errorf("the access token file %s is empty", path)
	}
	return token, err
}

// Impersonate applies a service account, or gcloud's chain of them, unless it is "".
func Impersonate(access *spec.Access, chain string) {
	if chain != "" {
		accounts := strings.Split(chain, ",")
		access.Delegates, access.Impersonate = accounts[:len(accounts)-1], accounts[len(accounts)-1]
	}
}

// BillTo applies gcloud's quota project, which may be one of its special words.
func BillTo(access *spec.Access, project string) {
	switch project {
	case "", "LEGACY", "CURRENT_PROJECT_WITH_FALLBACK":
	case "CURRENT_PROJECT":
		access.UserProjectOverride, access.BillingProject = true, ""
	default:
		access.UserProjectOverride, access.BillingProject = true, project
	}
}
