package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"slipway/internal/gcp/gcloud"
	"slipway/internal/load"
	"slipway/internal/spec"
)

// accountFlags are gcloud's flags for who acts, and on which project.
type accountFlags struct {
	project, configuration, login, impersonate, billingProject, tokenFile string
	// key is a key file. gcloud has no flag for one.
	key string
}

func (f *accountFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.project, "project", "", "the project's `ID` (default: gcloud's core/project, else GOOGLE_PROJECT)")
	flags.StringVar(&f.configuration, "configuration", "", "the gcloud configuration to read, by `NAME`")
	flags.StringVar(&f.login, "account", "", "act as this `ACCOUNT`, which gcloud is logged in to")
	flags.StringVar(&f.impersonate, "impersonate-service-account", "",
		"act as this service `ACCOUNT`, or the last of a chain joined by commas")
	flags.StringVar(&f.billingProject, "billing-project", "", "charge API quota to the project with this `ID`")
	flags.StringVar(&f.tokenFile, "access-token-file", "", "read the access token from `FILE`")
}

// account is who acts, and on which project, in a command that stands in for gcloud.
type account struct {
	project string
	access  *spec.Access
	// promptsOff is gcloud's core/disable_prompts, which stands for --quiet.
	promptsOff bool
}

// account returns who acts, and fails if no project is set. For the simulator,
// none of gcloud's files is read.
func (a *app) account(flags accountFlags, simulated bool) (account, error) {
	if simulated {
		project := cmp.Or(flags.project, a.getenv("CLOUDSDK_CORE_PROJECT"), load.EnvProject(a.Environ), load.DemoProject)
		return account{project: project, access: &spec.Access{}}, nil
	}
	found, err := a.identity(flags)
	if err == nil && found.project == "" {
		err = errors.New("no project is set: add --project, or run `gcloud config set project ID`")
	}
	return found, err
}

// identity returns who acts, with a project if one is set. Flags come first. For
// the project, gcloud's setting comes next. For credentials, the provider's
// environment variables do, as in every other command.
func (a *app) identity(flags accountFlags) (account, error) {
	config, err := gcloud.Load(a.getenv, flags.configuration)
	if err != nil {
		return account{}, err
	}
	access := load.EnvAccess(a.Environ)
	switch {
	case flags.tokenFile != "":
		access.AccessToken, err = gcloud.ReadToken(flags.tokenFile)
	case flags.login != "":
		access.AccessToken = ""
		access.Credentials, err = config.Login(flags.login)
	case flags.key != "":
		access.AccessToken, access.Credentials = "", flags.key
	}
	if err != nil {
		return account{}, err
	}
	gcloud.Impersonate(access, flags.impersonate)
	gcloud.BillTo(access, flags.billingProject)
	err = config.Complete(access)
	project := cmp.Or(flags.project, config.Property("core/project"), load.EnvProject(a.Environ))
	return account{project: project, access: access, promptsOff: config.Enabled("core/disable_prompts")}, err
}
