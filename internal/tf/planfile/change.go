package planfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// change is an entry of resource_changes.
type change struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address"`
	Mode            string `json:"mode"`
	Type            string `json:"type"`
	ProviderName    string `json:"provider_name"`
	Deposed         string `json:"deposed"`
	ActionReason    string `json:"action_reason"`
	Change          struct {
		Actions         []string       `json:"actions"`
		Before          jsontext.Value `json:"before"`
		After           jsontext.Value `json:"after"`
		AfterUnknown    jsontext.Value `json:"after_unknown"`
		BeforeSensitive jsontext.Value `json:"before_sensitive"`
		AfterSensitive  jsontext.Value `json:"after_sensitive"`
		ReplacePaths    [][]any        `json:"replace_paths"`
		Importing       *struct{}      `json:"importing"`
	} `json:"change"`
}

// reset empties c but keeps its buffers.
func (c *change) reset() {
	old := c.Change
	*c = change{}
	c.Change.Before, c.Change.After, c.Change.AfterUnknown = old.Before[:0], old.After[:0], old.AfterUnknown[:0]
	c.Change.BeforeSensitive, c.Change.AfterSensitive = old.BeforeSensitive[:0], old.AfterSensitive[:0]
}

func (c *change) action() (model.Action, error) {
	actions := c.Change.Actions
	if len(actions) == 2 && slices.Contains(actions, "create") {
		// The other is "delete", or "forget" if the old object is left alone.
		if slices.Contains(actions, "forget") {
			return model.Create, nil
		}
		return model.Replace, nil
	}
	switch action := model.Action(strings.Join(actions, " and ")); action {
	case model.NoOp, model.Create, model.Update, model.Delete, model.Forget:
		return action, nil
	default:
		return "", fmt.Errorf("the plan's action for %s is %.40q, which this slipway does not know", text.Line(c.Address), action)
	}
}

// change reads one entry of resource_changes, using c as its buffer.
func (r *reader) change(c *change) error {
	c.reset()
	if err := json.UnmarshalDecode(r.decoder, c); err != nil {
		return err
	}
	going := slices.Equal(c.Change.Actions, []string{"delete"}) || slices.Equal(c.Change.Actions, []string{"forget"})
	if !going {
		r.register(c.Address)
	}
	if c.Mode == "data" || c.Mode == "ephemeral" || !r.keep(c.Type) {
		return nil
	}
	action, err := c.action()
	if err != nil {
		return err
	}
	planned := &model.Planned{Action: action, Reason: c.ActionReason, Importing: c.Change.Importing != nil, Deposed: c.Deposed}
	for _, path := range c.Change.ReplacePaths {
		steps := make([]string, len(path))
		for i, step := range path {
			steps[i] = fmt.Sprint(step)
		}
		planned.ForcedBy = append(planned.ForcedBy, strings.Join(steps, "."))
	}
	instance := &model.Instance{Address: c.Address, Type: c.Type, Planned: planned, Provider: &model.Provider{Name: providerType(c.ProviderName)}}
	instance.Lifecycle.CreateBeforeDestroy = action == model.Replace && c.Change.Actions[0] == "create"
	if c.PreviousAddress != "" {
		instance.MovedFrom = []string{c.PreviousAddress}
	}
	unchanged := action == model.NoOp && bytes.Equal(c.Change.Before, c.Change.After)
	if !going {
		if instance.Body, err = r.values.body(c.Change.After, c.Change.AfterUnknown, c.Change.AfterSensitive); err != nil {
			return err
		}
	}
	if unchanged {
		planned.Before = instance.Body
	} else if action != model.Create {
		if planned.Before, err = r.values.body(c.Change.Before, nil, c.Change.BeforeSensitive); err != nil {
			return err
		}
	}
	if going {
		instance.Body = planned.Before
	}
	r.plan.Instances = append(r.plan.Instances, instance)
	return nil
}

// providerType returns "google" for "registry.terraform.io/hashicorp/google",
// and for Terraform 0.12's "google.west".
func providerType(source string) string {
	name, _, _ := strings.Cut(source[strings.LastIndex(source, "/")+1:], ".")
	return name
}

// register notes that an instance will exist, as will the modules that hold it.
func (r *reader) register(address string) {
	prefix := ""
	for _, step := range model.SplitAddress(address) {
		block := prefix + step.Name
		if r.blocks[block] == nil {
			r.blocks[block] = map[string]bool{}
		}
		r.blocks[block][step.Key] = true
		prefix = block + step.Key + "."
	}
}
