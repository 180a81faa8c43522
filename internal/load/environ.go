package load

import (
	"strings"

	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// environment holds variables by name. An empty one counts as not set.
type environment map[string]string

func newEnvironment(environ []string) environment {
	env := environment{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

// fallback returns the name and value of the first variable that the Google
// provider consults for an argument that is not written.
func (e environment) fallback(argument string) (name, value string) {
	for _, name := range variables(argument) {
		if e[name] != "" {
			return name, e[name]
		}
	}
	return "", ""
}

func variables(argument string) []string {
	switch upper := strings.ToUpper(argument); argument {
	case "project":
		return []string{"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"}
	case "region", "zone":
		return []string{"GOOGLE_" + upper, "GCLOUD_" + upper, "CLOUDSDK_COMPUTE_" + upper}
	case "credentials":
		return []string{"GOOGLE_CREDENTIALS", "GOOGLE_CLOUD_KEYFILE_JSON", "GCLOUD_KEYFILE_JSON"}
	case "access_token":
		return []string{"GOOGLE_OAUTH_ACCESS_TOKEN"}
	case "impersonate_service_account", "billing_project":
		return []string{"GOOGLE_" + upper}
	case "user_project_override":
		return []string{upper}
	case "request_reason":
		return []string{"CLOUDSDK_CORE_REQUEST_REASON"}
	}
	return nil
}

// endpoints returns the GOOGLE_*_CUSTOM_ENDPOINT variables by service.
func (e environment) endpoints() map[string]string {
	endpoints := map[string]string{}
	for name, value := range e {
		service, google := strings.CutPrefix(name, "GOOGLE_")
		service, custom := strings.CutSuffix(service, "_CUSTOM_ENDPOINT")
		if google && custom && value != "" {
			endpoints[strings.ToLower(service)] = value
		}
	}
	return endpoints
}

// implied returns the configuration of a provider that has no block.
func implied(environ []string) *provider {
	return newProviders(Options{Environ: environ}).of(&model.Provider{Name: "google"})
}

// EnvAccess returns how to reach Google by the provider's environment
// variables alone, for commands that have no folder.
func EnvAccess(environ []string) *spec.Access { return implied(environ).access }

// EnvProject returns the project that the provider's variables name, or "".
func EnvProject(environ []string) string { return implied(environ).project.value }
