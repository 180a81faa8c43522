package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2/maybe"
	"go.yaml.in/yaml/v3"

	"slipway/internal/base/environ"
	"slipway/internal/base/text"
	"slipway/internal/spec"
)

// largestKubeconfig holds some thirty thousand clusters.
const largestKubeconfig = 64 << 20

// Entry is one cluster in a kubeconfig: a cluster, a user and a context of one name.
type Entry struct {
	ID     spec.ID
	Server Server
	Plugin Plugin
}

// Name returns the name that gcloud gives the entry.
func (e Entry) Name() string {
	return "gke_" + e.ID.Project + "_" + e.ID.Location + "_" + e.ID.Cluster
}

// ConfigPath returns the file that gcloud would write.
func ConfigPath(getenv func(string) string) (string, error) {
	for _, path := range filepath.SplitList(getenv("KUBECONFIG")) {
		if path != "" {
			return filepath.Abs(path)
		}
	}
	home := environ.Home(getenv)
	if home == "" {
		return "", errors.New("there is no place for a kubeconfig: set KUBECONFIG or HOME")
	}
	return filepath.Join(home, ".kube", "config"), nil
}

// HoldsOnly reports whether every context in the kubeconfig at path, if there is
// one, signs in through a plugin that is given the argument arg.
func HoldsOnly(path, arg string) bool {
	content, err := read(path, os.O_RDONLY)
	var config struct {
		Contexts []struct{ Name string }
		Users    []struct{ User struct{ Exec Plugin } }
	}
	if err != nil || yaml.Unmarshal(content, &config) != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	for _, named := range config.Users {
		if !slices.Contains(named.User.Exec.Args, arg) {
			return false
		}
	}
	return len(config.Contexts) == len(config.Users)
}

// Save merges entries into the kubeconfig at path, and makes the context named
// current the current one unless that is "". Everything else in the file is
// kept, comments included; a file that cannot be understood is left alone. The
// file is replaced in one step and is readable by its owner only.
func Save(ctx context.Context, path, current string, entries ...Entry) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("the kubeconfig %s is not a regular file", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unlock, err := lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()

	before, err := read(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	after, err := merge(before, current, entries)
	if err != nil {
		return fmt.Errorf("%s is not a valid kubeconfig, and was left as it is: %w", path, err)
	}
	// The file behind a symbolic link is replaced, so that the link stays.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// The new file takes the mode of the one it replaces.
	if err := os.Chmod(target, 0o600); err != nil {
		return err
	}
	if err := maybe.WriteFile(target, after, 0o600); err != nil {
		return err
	}
	// gcloud's plugin would go on using the token of whoever was signed in before.
	_ = os.Remove(filepath.Join(filepath.Dir(path), "gke_gcloud_auth_plugin_cache"))
	return nil
}

// read returns the text of the kubeconfig at path, which it opens with os.OpenFile's flag.
func read(path string, flag int) ([]byte, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(text.Decode(file), largestKubeconfig+1))
	if len(content) > largestKubeconfig {
		return nil, fmt.Errorf("the kubeconfig %s is larger than %d MB", path, largestKubeconfig>>20)
	}
	return content, err
}
