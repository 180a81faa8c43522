package planfile

import (
	"cmp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// providerConfig returns the configuration that a key names, and the scope of
// the module that declares it.
func (s *scope) providerConfig(key string) (*providerConfig, *scope) {
	configs := s.reader.configuration.Providers
	config := configs[key]
	if config == nil {
		// Before Terraform 1.2, the key of an inherited provider led nowhere.
		if config = configs[key[strings.LastIndex(key, ":")+1:]]; config == nil {
			return nil, nil
		}
	}
	for depth := len(model.SplitAddress(s.prefix)); depth > len(model.SplitAddress(config.ModuleAddress)) && s.caller != nil; depth-- {
		s = s.caller.scope
	}
	return config, s
}

func (c *providerConfig) provider() *model.Provider {
	p := &model.Provider{Name: providerType(cmp.Or(c.FullName, c.Name)), Alias: c.Alias}
	if len(c.Expressions.args) > 0 {
		p.Body = constants(&c.Expressions)
	}
	return p
}

// learn takes the unknown arguments of an instance's provider from the
// instance, if it is new and does not set them, and so was given the provider's.
func learn(instance *model.Instance, written *expression) {
	body := instance.Provider.Body
	if body == nil || instance.Planned.Action != model.Create {
		return
	}
	for name, arg := range body.Args {
		if v := instance.Body.Get(name); arg.Unknown() && written.args[name] == nil {
			if given, ok := v.Text(); ok && given != "" {
				body.Args[name] = v
			}
		}
	}
}

// constants returns a provider's block, in which only constants are known. A
// plan shows "${var.env}-prod" just as it shows var.env.
func constants(e *expression) *model.Value {
	v := &model.Value{}
	switch {
	case e == nil:
	case e.args != nil:
		v.Args = map[string]*model.Value{}
		for name, arg := range e.args {
			v.Args[name] = constants(arg)
		}
		return v
	case len(e.items) > 0:
		for _, item := range e.items {
			v.Items = append(v.Items, constants(item))
		}
		return v
	case e.constant != nil:
		v.Cty = decode(e.constant)
		return v
	}
	return &model.Value{Cty: cty.DynamicVal, Why: "a plan does not record the result of an expression in a provider block, so its folder is needed"}
}
