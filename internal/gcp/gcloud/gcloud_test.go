package gcloud_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"slipway/internal/gcp/gcloud"
	"slipway/internal/spec"
	"slipway/internal/testenv"
)

func load(dir, configuration string, env ...string) (*gcloud.Config, error) {
	vars := map[string]string{"CLOUDSDK_CONFIG": dir}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		vars[name] = value
	}
	return gcloud.Load(func(name string) string { return vars[name] }, configuration)
}

func TestProjectFollowsGcloudsOrder(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{
		"active_config":                 "work\r\n",
		"configurations/config_default": "[core]\rproject = from-default\r",
		"configurations/config_work":    "\ufeff# note\r\n[compute]\r\nproject = no\r\n[core]\r\nProject: example.com:work\r\n",
		"configurations/config_broken":  "[proxy]\nSECRET\n",
	})
	for _, test := range []struct{ dir, configuration, env, want string }{
		{dir, "", "", "example.com:work"},
		{dir, "", "CLOUDSDK_CORE_PROJECT=from-env", "from-env"},
		{dir, "", "CLOUDSDK_ACTIVE_CONFIG_NAME=default", "from-default"},
		{dir, "default", "CLOUDSDK_ACTIVE_CONFIG_NAME=work", "from-default"},
		{dir, "NONE", "", ""},
		{t.TempDir(), "", "", ""},
		{"", "", "", ""},
	} {
		config, err := load(test.dir, test.configuration, test.env)
		if err != nil || config.Property("core/project") != test.want {
			t.Errorf("%+v: got %v, %v", test, config, err)
		}
	}
	for _, name := range []string{"missing", "broken"} {
		if _, err := load(dir, name); err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCompleteNeverOverridesWhatWasSet(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{
		"configurations/config_default":  "[core]\naccount = me\n[auth]\nimpersonate_service_account = a,b\n[billing]\nquota_project = q\n",
		"legacy_credentials/me/adc.json": "{}",
	})
	filled := func(access spec.Access) spec.Access {
		access.Delegates, access.Impersonate, access.UserProjectOverride, access.BillingProject = []string{"a"}, "b", true, "q"
		return access
	}
	mine := spec.Access{AccessToken: "mine", Impersonate: "c", BillingProject: "r"}
	for _, test := range []struct {
		env         string
		given, want spec.Access
	}{
		{"", spec.Access{}, filled(spec.Access{Credentials: filepath.Join(dir, "legacy_credentials/me/adc.json")})},
		{"CLOUDSDK_AUTH_ACCESS_TOKEN=t", spec.Access{}, filled(spec.Access{AccessToken: "t"})},
		{"GOOGLE_APPLICATION_CREDENTIALS=key.json", spec.Access{}, filled(spec.Access{})},
		{"CLOUDSDK_CORE_ACCOUNT=other", spec.Access{}, filled(spec.Access{})},
		{"CLOUDSDK_AUTH_ACCESS_TOKEN=t", mine, mine},
	} {
		config, err := load(dir, "", test.env)
		if err == nil {
			err = config.Complete(&test.given)
		}
		if diff := cmp.Diff(test.want, test.given); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", test.env, err, diff)
		}
	}
}
