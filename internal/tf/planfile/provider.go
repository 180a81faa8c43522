package planfile

import (
	"cmp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

// providerSet builds each provider configuration once.
type providerSet struct {
	configs map[string]*providerConfig
	budget  *jsonvalue.Budget
	built   map[providerKey]*model.Provider
}

// providerKey identifies a provider block in one instance of its module.
type providerKey struct{ configKey, modulePrefix string }

// of returns the provider that a resource in user names by key, or nil.
func (s *providerSet) of(key string, user *scope) *model.Provider {
	config := s.configs[key]
	if config == nil {
		// Before Terraform 1.2, the key of an inherited provider led nowhere.
		config = s.configs[key[strings.LastIndex(key, ":")+1:]]
	}
	if config == nil {
		return nil
	}
	declaring := user
	for depth := strings.Count(config.ModuleAddress, "module."); declaring.depth > depth; {
		declaring = declaring.caller.scope
	}
	identity := providerKey{key, declaring.prefix}
	if s.built[identity] == nil {
		provider := &model.Provider{Name: providerType(cmp.Or(config.FullName, config.Name)), Alias: config.Alias, Version: config.Version}
		if len(config.Expressions.args) > 0 {
			provider.Body = s.constants(&config.Expressions)
		}
		s.built[identity] = provider
	}
	return s.built[identity]
}

// constants returns a provider's block, in which only constants are known. A
// plan shows "${var.env}-prod" just as it shows var.env.
func (s *providerSet) constants(e *expression) *model.Value {
	switch {
	case s.budget.Spend(1+jsonvalue.Pieces(e.constant)) != nil:
		// The plan is about to be refused.
	case e.args != nil:
		block := &model.Value{Args: map[string]*model.Value{}}
		for name, arg := range e.args {
			block.Args[name] = s.constants(arg)
		}
		return block
	case len(e.items) > 0:
		blocks := &model.Value{}
		for _, item := range e.items {
			blocks.Items = append(blocks.Items, s.constants(item))
		}
		return blocks
	case e.constant != nil:
		return &model.Value{Cty: jsonvalue.Decode(e.constant, nil)}
	}
	const why = "a plan does not record the result of an expression in a provider block, so its folder is needed"
	return &model.Value{Cty: cty.DynamicVal, Why: why}
}

// learnProviderArguments fills in the unknown arguments of an instance's
// provider. A new instance that does not set an argument was given the provider's.
func learnProviderArguments(instance *model.Instance, written *expression) {
	provider := instance.Provider.Body
	if provider == nil || instance.Planned.Action != model.Create {
		return
	}
	for name, value := range instance.Body.Args {
		if !provider.Args[name].Unknown() || written.args[name] != nil {
			continue
		}
		if given, _ := value.Text(); given != "" {
			provider.Args[name] = value
		}
	}
}
