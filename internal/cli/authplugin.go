package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slipway/internal/gcp"
	"slipway/internal/kube"
	"slipway/internal/spec"
)

const authPluginName = "auth-plugin"

// entryFlags are the flags of every command that writes a kubeconfig entry.
type entryFlags struct {
	internalIP, dnsEndpoint bool
	file, plugin            string
}

func (f *entryFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.internalIP, "internal-ip", false, "use the cluster's internal IP endpoint")
	flags.BoolVar(&f.dnsEndpoint, "dns-endpoint", false, "use the cluster's DNS endpoint")
	cmd.MarkFlagsMutuallyExclusive("internal-ip", "dns-endpoint")
	flags.StringVar(&f.file, "kubeconfig", "", "the `FILE` to write (default: the first in KUBECONFIG, or ~/.kube/config)")
	const usage = "the `PROGRAM` that kubectl asks for tokens: gcloud or slipway (default: gcloud's plugin if it is installed)"
	flags.Func("auth-plugin", usage, func(value string) error {
		if value != "gcloud" && value != "slipway" {
			return errors.New("it must be gcloud or slipway")
		}
		f.plugin = value
		return nil
	})
}

func (f entryFlags) route() kube.Route {
	switch {
	case f.internalIP:
		return kube.Internal
	case f.dnsEndpoint:
		return kube.DNS
	}
	return kube.Default
}

// kubeconfigFile is the file that gets an entry.
type kubeconfigFile struct {
	path string
	// foundByKubectl is true if kubectl reads it without being told to.
	foundByKubectl bool
}

// kubeconfigFile chooses the file to write.
//
// A simulated cluster has the same name as the real one that the same files
// build, so it goes in a file of its own unless KUBECONFIG names one file in
// which nothing real can be overwritten or switched away from.
func (a *app) kubeconfigFile(flags entryFlags, simulated bool) (kubeconfigFile, error) {
	if flags.file != "" {
		path, err := filepath.Abs(flags.file)
		return kubeconfigFile{path: path}, err
	}
	path, err := kube.ConfigPath(a.getenv)
	usual := kubeconfigFile{path: path, foundByKubectl: true}
	if !simulated {
		return usual, err
	}
	namesOneFile := err == nil && len(filepath.SplitList(a.getenv("KUBECONFIG"))) == 1
	if namesOneFile && kube.HoldsOnly(path, "--sim") {
		return usual, nil
	}
	dir, err := a.simDir()
	return kubeconfigFile{path: filepath.Join(dir, "kubeconfig")}, err
}

// authPlugin returns the program that will give kubectl its tokens. choice is the value of --auth-plugin.
func (a *app) authPlugin(choice string, simulated bool, access *spec.Access) (kube.Plugin, error) {
	if simulated {
		return a.ownPlugin("--sim")
	}
	chain := ""
	if access.Impersonate != "" {
		chain = strings.Join(append(slices.Clip(access.Delegates), access.Impersonate), ",")
	}
	defaultsToGcloud := choice == "" && a.onPath(kube.GcloudPluginCommand) != ""
	if choice == "gcloud" || defaultsToGcloud {
		return kube.GcloudPlugin(chain), nil
	}

	var flags []string
	if chain != "" {
		flags = append(flags, "--impersonate-service-account="+chain)
	}
	if usesKeyFile(access) {
		key, err := filepath.Abs(access.Credentials)
		if err != nil {
			return kube.Plugin{}, err
		}
		flags = append(flags, "--credentials="+key)
	}
	return a.ownPlugin(flags...)
}

func usesKeyFile(access *spec.Access) bool {
	info, err := os.Stat(access.Credentials)
	return err == nil && info.Mode().IsRegular() && access.AccessToken == ""
}

// ownPlugin returns the plugin that runs `slipway auth-plugin` with flags.
func (a *app) ownPlugin(flags ...string) (kube.Plugin, error) {
	self, err := a.ownPath()
	return kube.OwnPlugin(self, append([]string{authPluginName}, flags...)...), err
}

// onPath returns where a program is installed, or "".
func (a *app) onPath(program string) string {
	for _, dir := range filepath.SplitList(a.getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(path) {
			return path
		}
	}
	return ""
}

// ownPath returns where slipway is. It prefers the name on PATH, which is often a link that outlives upgrades.
func (a *app) ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", fmt.Errorf("finding slipway's own file: %w", err)
	}
	installed := a.onPath("slipway")
	if target, err := filepath.EvalSymlinks(installed); err == nil && target == self {
		return installed, nil
	}
	return self, nil
}

func (a *app) authPluginCommand() *cobra.Command {
	var flags accountFlags
	var simulated bool
	cmd := &cobra.Command{
		Use:     authPluginName,
		Short:   "Print an access token for kubectl, which runs this command by itself",
		Example: "  slipway kubeconfig --auth-plugin slipway && kubectl get nodes",
		Hidden:  true,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if simulated {
				return kube.WriteCredential(a.Out, "simulated", time.Time{})
			}
			account, err := a.identity(flags)
			if err != nil {
				return err
			}
			connector := gcp.NewConnector(gcp.Options{Endpoint: a.getenv("SLIPWAY_ENDPOINT"), Log: a.debug})
			client, err := connector.Client(cmd.Context(), account.access)
			if err != nil {
				return err
			}
			token, expiry, err := client.Token(cmd.Context())
			if err != nil {
				return err
			}
			return kube.WriteCredential(a.Out, token, expiry)
		},
	}
	cmd.Flags().BoolVar(&simulated, "sim", false, "print a token that only the simulator accepts")
	cmd.Flags().StringVar(&flags.impersonate, "impersonate-service-account", "", "act as this service `ACCOUNT`")
	cmd.Flags().StringVar(&flags.key, "credentials", "", "sign in with this key `FILE`")
	return cmd
}
