package check

import (
	"path"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/redact"
	"slipway/internal/spec"
	"slipway/internal/tf/model"
)

// maskFor returns what hides the sensitive values of a stack's clusters and pools,
// and of the other resources, which findings may quote.
func maskFor(stack *spec.Stack) *redact.Mask {
	var secrets []string
	for _, c := range stack.Clusters {
		secrets = appendSecrets(secrets, c.Body)
		if c.Provider != nil {
			secrets = appendSecrets(secrets, c.Provider.Body)
		}
		for _, pool := range c.Pools {
			secrets = appendSecrets(secrets, pool.Args)
		}
	}
	for _, instance := range stack.Others {
		secrets = appendSecrets(secrets, instance.Body)
	}
	return redact.NewMask(secrets, "(sensitive value)")
}

func appendSecrets(secrets []string, value *model.Value) []string {
	if value == nil {
		return secrets
	}
	for _, part := range value.Args {
		secrets = appendSecrets(secrets, part)
	}
	for _, part := range value.Items {
		secrets = appendSecrets(secrets, part)
	}
	if !value.Sensitive {
		return secrets
	}
	for _, secret := range stringsIn(value) {
		secrets = append(secrets, secret)
		if strings.Contains(secret, "projects/") {
			secrets = append(secrets, path.Base(secret)) // Messages name a resource by the end of its path.
		}
	}
	return secrets
}

// stringsIn returns the known strings in an argument, at any depth. A block has none of its own.
func stringsIn(argument *model.Value) (all []string) {
	if argument == nil || argument.Args != nil || argument.Items != nil {
		return nil
	}
	for _, part := range cty.DeepValues(argument.Cty) {
		if part.IsKnown() && !part.IsNull() && part.Type() == cty.String {
			all = append(all, part.AsString())
		}
	}
	return all
}
