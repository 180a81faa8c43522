package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slipway/internal/advise/scaffold"
	"slipway/internal/base/text"
	"slipway/internal/gcp/gcloud"
	"slipway/internal/ui"
)

// newFlags are the flags of `slipway new`.
type newFlags struct {
	cloudFlags
	account accountFlags
	request scaffold.Request
}

func (a *app) newCommand() *cobra.Command {
	var flags newFlags
	cmd := &cobra.Command{
		Use:   "new [DIR]",
		Short: "Write a Terraform folder that will work in this project, as it is",
		Long: `Write a Terraform folder for one cluster that will work in this project, as it is.

It reads the project's quotas, policies and networks, and gives the reason for
each choice in a comment. It writes nothing to Google, and overwrites no file.`,
		Example: `  slipway new --sim && slipway apply --sim
  slipway new shop --project my-project --location europe-west4 --gpu nvidia-l4`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.newFolder(cmd.Context(), folderArg(args), flags)
		},
	}
	flags.register(cmd)
	flags.account.register(cmd)
	set, request := cmd.Flags(), &flags.request
	set.StringVar(&request.Location, "location", "", "the `REGION` or zone (default: gcloud's, else the first that is allowed and has room)")
	set.StringVar(&request.Name, "name", "", "the cluster's `NAME` (default \"main\")")
	set.BoolVar(&request.Autopilot, "autopilot", false, "let GKE manage the nodes")
	set.StringVar(&request.GPU, "gpu", "", "add a pool with GPUs of this `TYPE`, such as nvidia-l4")
	set.StringVar(&request.BootDiskKey, "boot-disk-key", "", "encrypt the nodes' disks with this Cloud KMS `KEY`, given by its full name")
	return cmd
}

func (a *app) newFolder(ctx context.Context, dir string, flags newFlags) error {
	if err := refuseTerraformFiles(dir); err != nil {
		return err
	}
	request, err := a.scaffoldRequest(flags)
	if err != nil {
		return err
	}
	folder, err := scaffold.Design(ctx, request)
	if err != nil {
		return err
	}
	ui.Findings(a.Err, a.style(a.Err), folder.Report)
	if folder.Report.Failed() {
		fmt.Fprintln(a.Err, "\nNothing was written, since no folder would work here. Fix the errors above, and run this again.")
		return exitFailed
	}
	path := filepath.Join(dir, scaffold.FileName)
	if err := createFile(path, folder.Source); err != nil {
		return err
	}
	ui.NewFolder(a.Out, a.style(a.Out), path, folder, commandsAfterNew(dir, folder, flags.cloudFlags))
	return nil
}

// refuseTerraformFiles refuses a folder that declares anything, since Terraform would read the new file with the others.
func refuseTerraformFiles(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".json"))
		if extension == ".tf" || extension == ".tofu" {
			return fmt.Errorf("%s exists, so nothing was written; name a new folder, as in `slipway new cluster`", filepath.Join(dir, entry.Name()))
		}
	}
	return nil
}

func (a *app) scaffoldRequest(flags newFlags) (scaffold.Request, error) {
	request := flags.request
	who, err := a.account(flags.account, flags.simulated())
	if err != nil {
		return request, err
	}
	request.Project, request.Access = who.project, who.access
	if !flags.simulated() {
		config, err := gcloud.Load(a.getenv, flags.account.configuration)
		if err != nil {
			return request, err
		}
		request.PreferredLocation = cmp.Or(config.Property("compute/region"), config.Property("compute/zone"))
	}
	request.Connector, err = a.connector(flags.cloudFlags)
	return request, err
}

// createFile writes a file that must not exist yet, making its directory.
func createFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// commandsAfterNew returns the commands that build a new folder's cluster.
func commandsAfterNew(dir string, folder scaffold.Folder, cloud cloudFlags) []string {
	var dirArg, chdir []string
	if dir != "." {
		dirArg, chdir = []string{dir}, []string{"-chdir=" + dir}
	}
	if !folder.NeedsTerraform {
		return []string{text.Command(slices.Concat([]string{"slipway", "apply"}, dirArg, cloud.simWords())...)}
	}
	terraform := []string{"slipway", "terraform"}
	return []string{
		text.Command(slices.Concat(terraform, chdir, []string{"init"})...),
		text.Command(slices.Concat(terraform, cloud.simWords(), chdir, []string{"apply"})...),
	}
}
