package load

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/diag"
	"slipway/internal/base/environ"
	"slipway/internal/spec"
	"slipway/internal/tf/eval/funcs"
	"slipway/internal/tf/model"
)

const endpointSuffix = "_custom_endpoint"

// readAccess returns how a provider configuration reaches Google. Whatever is
// wrong goes into Problem, since a run that makes no request needs none of it.
func readAccess(config *model.Provider, env environment, dir string) *spec.Access {
	b := &providerBlock{Provider: config, env: env}
	access := &spec.Access{
		Impersonate:         b.text("impersonate_service_account"),
		Delegates:           b.list("impersonate_service_account_delegates"),
		Scopes:              b.list("scopes"),
		UserProjectOverride: b.flag("user_project_override"),
		BillingProject:      b.text("billing_project"),
		RequestReason:       b.text("request_reason"),
		Endpoints:           env.endpoints(),
	}
	access.Credentials, access.AccessToken = b.credentials(dir)
	for _, name := range b.Body.Keys() {
		if service, ok := strings.CutSuffix(name, endpointSuffix); ok {
			if endpoint := b.text(name); endpoint != "" {
				access.Endpoints[service] = endpoint
			}
		}
	}
	b.refuseOtherRoutes()
	access.Problem = b.diags
	return access
}

func (b *providerBlock) flag(name string) bool {
	value := b.text(name)
	on, err := strconv.ParseBool(value)
	if value != "" && err != nil {
		b.fail(name, "Invalid provider argument", b.origin(name)+" must be true or false.")
	}
	return on
}

// origin names the argument, or the variable that stands in for it.
func (b *providerBlock) origin(name string) string {
	if written(b.Body.Get(name)).given() {
		return name
	}
	variable, _ := b.env.fallback(name)
	return variable
}

// credentials returns the key and the token. If the block has either, the
// environment supplies neither. An argument counts as given even if its value is
// not known yet. b.setting and b.text fall back on the environment; written does not.
func (b *providerBlock) credentials(dir string) (key, token string) {
	hasKey, hasToken := written(b.Body.Get("credentials")).given(), written(b.Body.Get("access_token")).given()
	switch {
	case hasKey && hasToken && b.setting("credentials").value != "" && b.setting("access_token").value != "":
		b.diags = append(b.diags, diag.Error(b.Body.Range, "Conflicting credentials",
			"A provider block takes credentials or access_token, not both."))
		return "", ""
	case hasKey && hasToken:
		return b.text("credentials"), b.text("access_token")
	case hasKey:
		return b.keyFile(b.text("credentials"), dir), ""
	case hasToken || b.setting("access_token").given():
		return "", b.text("access_token")
	}
	return b.keyFile(b.text("credentials"), ""), ""
}

// keyFile returns a key's content as it is, and a path made independent of the
// working directory: Terraform would run in dir.
func (b *providerBlock) keyFile(key, dir string) string {
	if key == "" || strings.HasPrefix(strings.TrimLeft(key, "\ufeff \t\r\n"), "{") {
		return strings.TrimPrefix(key, "\ufeff")
	}
	file := key
	home := environ.Home(func(name string) string { return b.env[name] })
	if rest, ok := strings.CutPrefix(file, "~/"); ok && home != "" {
		file = filepath.Join(home, rest)
	} else {
		file = funcs.Locate(dir, file)
	}
	_, err := os.Stat(file)
	if err == nil {
		return file
	}
	// What does not look like a path may be a key in some other encoding, so
	// neither it nor its line is shown.
	v := b.Body.Get("credentials")
	if !looksLikePath(key) || (v != nil && v.Sensitive) {
		var header hcl.Range
		if v != nil {
			header = b.Body.Range
		}
		b.diags = append(b.diags, diag.Error(header, "Unusable credentials",
			b.origin("credentials")+" is neither a key in JSON nor the path of a file."))
		return ""
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	b.fail("credentials", "Cannot read the key file", fmt.Sprintf("%s names %q: %v.", b.origin("credentials"), file, err))
	return ""
}

func looksLikePath(key string) bool {
	const maxPathLength, accessTokenPrefix = 256, "ya29."
	return len(key) <= maxPathLength && !strings.ContainsAny(key, "\n\"") && !strings.HasPrefix(key, accessTokenPrefix)
}

// refuseOtherRoutes reports the settings that would have the provider use an
// identity or a host that slipway does not.
func (b *providerBlock) refuseOtherRoutes() {
	const summary, otherwise = "Unsupported provider argument", " `slipway terraform apply` builds this folder with the provider itself."
	if len(b.Body.Get("external_credentials").List()) > 0 {
		b.diags = append(b.diags, diag.Error(b.Body.Range, summary,
			"slipway does not take external_credentials. Set credentials to the file that "+
				"`gcloud iam workload-identity-pools create-cred-config` writes."+otherwise))
	}
	if domain := b.text("universe_domain"); domain != "" && domain != "googleapis.com" {
		b.fail("universe_domain", summary, "slipway reaches only googleapis.com."+otherwise)
	}
	if b.flag("prefer_regional_endpoints") {
		b.fail("prefer_regional_endpoints", summary,
			"slipway does not choose regional endpoints. Name one in container_custom_endpoint."+otherwise)
	}
}
