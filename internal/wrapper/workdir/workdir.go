// Package workdir reads what `terraform init` left in a working directory,
// which is much quicker than asking Terraform.
package workdir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"slipway/internal/tf/state"
)

// Dir is a working directory.
type Dir struct {
	// Path is absolute.
	Path      string
	Workspace string
	// Backend is the backend's type: "local", "gcs", "cloud" and so on.
	Backend string
	// StateFile is where the local backend keeps this workspace's state.
	StateFile string

	// data is the directory .terraform, and config holds the backend's arguments.
	data   string
	config map[string]any
	getenv func(string) string
}

// Open reads the directory at path. stateFlag is the value of -state, if any.
func Open(path, stateFlag string, getenv func(string) string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	d := &Dir{Path: path, getenv: getenv}
	d.data = d.Resolve(cmp.Or(getenv("TF_DATA_DIR"), ".terraform"))

	selected, _ := os.ReadFile(filepath.Join(d.data, "environment"))
	d.Workspace = cmp.Or(getenv("TF_WORKSPACE"), string(bytes.TrimSpace(selected)), state.DefaultWorkspace)

	var initialised struct {
		Backend struct {
			Type   string
			Config map[string]any
		}
	}
	if err := readJSON(filepath.Join(d.data, "terraform.tfstate"), &initialised); err != nil {
		return nil, err
	}
	d.Backend, d.config = cmp.Or(initialised.Backend.Type, "local"), initialised.Backend.Config

	switch {
	case d.Backend != "local":
		return d, nil
	case stateFlag != "":
		d.StateFile = d.Resolve(stateFlag)
	case d.Workspace == state.DefaultWorkspace:
		d.StateFile = d.Resolve(cmp.Or(d.Setting("path"), "terraform.tfstate"))
	default:
		d.StateFile = filepath.Join(d.Resolve(cmp.Or(d.Setting("workspace_dir"), state.WorkspacesDir)), d.Workspace, "terraform.tfstate")
	}
	return d, nil
}

// readJSON leaves into alone if the file is absent or empty.
func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && len(content) > 0 {
		err = json.Unmarshal(content, into)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

// Resolve returns the file that Terraform, run in d, means by path.
func (d *Dir) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(d.Path, path)
}

// Setting returns a string argument of the backend, or else the first of the
// environment variables that is set.
func (d *Dir) Setting(name string, variables ...string) string {
	value, _ := d.config[name].(string)
	for _, variable := range variables {
		value = cmp.Or(value, d.getenv(variable))
	}
	return value
}

// Settings returns a list argument of the backend.
func (d *Dir) Settings(name string) []string {
	list, _ := d.config[name].([]any)
	var values []string
	for _, element := range list {
		if value, ok := element.(string); ok {
			values = append(values, value)
		}
	}
	return values
}

// RunsElsewhere reports whether the backend runs plans on machines of its own,
// where slipway can neither read them nor come between plan and apply.
func (d *Dir) RunsElsewhere() bool {
	hosted := d.Backend == "remote" || d.Backend == "cloud"
	return hosted && d.getenv("TF_FORCE_LOCAL_BACKEND") == ""
}

// Identity returns words that tell this state from every other. They leave out
// credentials, which change, but may hold a connection string: hash them.
func (d *Dir) Identity() []string {
	identity := []string{d.Backend, d.Workspace}
	if d.Backend == "local" {
		return append(identity, d.StateFile)
	}
	for _, place := range [][]string{
		{"address", "TF_HTTP_ADDRESS"}, {"bucket"}, {"conn_str", "PG_CONN_STR"}, {"container_name"},
		{"hostname"}, {"key"}, {"namespace"}, {"organization"}, {"path"}, {"prefix"},
		{"schema_name", "PG_SCHEMA_NAME"}, {"secret_suffix"}, {"storage_account_name"},
		{"table_name"}, {"workspace_key_prefix"},
	} {
		name, variables := place[0], place[1:]
		_, backendHasIt := d.config[name]
		value := strings.Trim(d.Setting(name, variables...), "/")
		if backendHasIt && value != "" {
			identity = append(identity, name+"="+value)
		}
	}
	if workspaces, ok := d.config["workspaces"].(map[string]any); ok {
		identity = append(identity, fmt.Sprint("workspaces=", workspaces["name"], workspaces["prefix"]))
	}
	return identity
}

// IsStream reports whether path names something that only one process can read,
// such as a FIFO or one of slipway's own descriptors.
func (d *Dir) IsStream(path string) bool {
	if path == "/dev/stdin" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/") {
		return true
	}
	info, err := os.Stat(d.Resolve(path))
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}
