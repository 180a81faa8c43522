package planfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"slipway/internal/base/text"
	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

// changeJSON is an entry of resource_changes, as the plan writes it.
type changeJSON struct {
	Address         string `json:"address"`
	PreviousAddress string `json:"previous_address"`
	Mode            string `json:"mode"`
	Type            string `json:"type"`
	ProviderName    string `json:"provider_name"`
	Deposed         string `json:"deposed"`
	ActionReason    string `json:"action_reason"`
	Change          struct {
		Actions         actionList     `json:"actions"`
		Before          jsontext.Value `json:"before"`
		After           jsontext.Value `json:"after"`
		AfterUnknown    jsontext.Value `json:"after_unknown"`
		BeforeSensitive jsontext.Value `json:"before_sensitive"`
		AfterSensitive  jsontext.Value `json:"after_sensitive"`
		ReplacePaths    jsontext.Value `json:"replace_paths"`
		Importing       *struct{}      `json:"importing"`
	} `json:"change"`
}

// reset empties c but keeps its buffers.
func (c *changeJSON) reset() {
	old := c.Change
	*c = changeJSON{}
	c.Change.Before, c.Change.After, c.Change.AfterUnknown = old.Before[:0], old.After[:0], old.AfterUnknown[:0]
	c.Change.BeforeSensitive, c.Change.AfterSensitive = old.BeforeSensitive[:0], old.AfterSensitive[:0]
}

// actionList is the actions of a resource or an output.
type actionList []model.Action

// maxActions is more than any change has.
const maxActions = 8

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (a *actionList) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return jsonvalue.Elements(d, func(index int) error {
		if index >= maxActions {
			return d.SkipValue()
		}
		*a = append(*a, "")
		return json.UnmarshalDecode(d, &(*a)[len(*a)-1])
	})
}

// summarize returns the one action that a list amounts to. A list that it does
// not know gives an action that is none of model's.
func summarize(actions []model.Action) model.Action {
	if len(actions) == 2 && slices.Contains(actions, model.Create) {
		if slices.Contains(actions, model.Forget) {
			return model.Create // The old object is left alone.
		}
		return model.Replace
	}
	words := make([]string, len(actions))
	for i, action := range actions {
		words[i] = string(action)
	}
	return model.Action(strings.Join(words, " and "))
}

// attributePath leads to an attribute of a resource.
type attributePath []pathStep

type pathStep struct {
	key     string
	isIndex bool
}

func (p attributePath) String() string {
	keys := make([]string, len(p))
	for i, step := range p {
		keys[i] = step.key
	}
	return strings.Join(keys, ".")
}

func (r *reader) readReplacePaths(raw jsontext.Value) ([]attributePath, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	if err := r.budget.Spend(jsonvalue.Pieces(raw)); err != nil {
		return nil, err
	}
	var written [][]any
	if err := json.Unmarshal(raw, &written, r.decoder.Options()); err != nil {
		return nil, err
	}
	paths := make([]attributePath, len(written))
	for i, steps := range written {
		for _, step := range steps {
			_, isIndex := step.(float64)
			paths[i] = append(paths[i], pathStep{key: fmt.Sprint(step), isIndex: isIndex})
		}
	}
	return paths, nil
}

// readChange reads one entry of resource_changes, using entry as its buffer.
func (r *reader) readChange(entry *changeJSON) (err error) {
	entry.reset()
	if err := json.UnmarshalDecode(r.decoder, entry); err != nil {
		return err
	}
	change := &Change{
		Address: entry.Address, PreviousAddress: entry.PreviousAddress, Type: entry.Type,
		Managed:  entry.Mode != "data" && entry.Mode != "ephemeral",
		Provider: entry.ProviderName, Deposed: entry.Deposed, Reason: entry.ActionReason,
		Actions: entry.Change.Actions, Importing: entry.Change.Importing != nil,
	}
	r.plan.pending = r.plan.pending || change.Pending()
	if err := r.register(change); err != nil {
		return err
	}
	kept := change.Managed && r.keep(change.Type)
	if !kept && !r.whole {
		return nil
	}
	change.replacePaths, err = r.readReplacePaths(entry.Change.ReplacePaths)
	if err != nil {
		return err
	}
	change.unknown, err = r.bodies.mask(entry.Change.AfterUnknown)
	if err != nil {
		return err
	}
	if r.whole {
		change.before, change.after = bytes.Clone(entry.Change.Before), bytes.Clone(entry.Change.After)
		r.plan.Changes = append(r.plan.Changes, change)
	}
	if kept {
		return r.addInstance(change, entry)
	}
	return nil
}

// addInstance adds a kept resource to the plan, with its values before and after the change.
func (r *reader) addInstance(change *Change, entry *changeJSON) (err error) {
	action := change.Action()
	if !slices.Contains([]model.Action{model.NoOp, model.Create, model.Update, model.Replace, model.Delete, model.Forget}, action) {
		return fmt.Errorf("the plan's action for %.200s is %.40q, which this slipway does not know", text.Line(change.Address), action)
	}
	planned := &model.Planned{Action: action, Reason: change.Reason, Importing: change.Importing, Deposed: change.Deposed}
	for _, path := range change.replacePaths {
		planned.ForcedBy = append(planned.ForcedBy, path.String())
	}
	instance := &model.Instance{
		Address: change.Address, Type: change.Type, Planned: planned,
		Provider: &model.Provider{Name: providerType(change.Provider)},
	}
	instance.Lifecycle.CreateBeforeDestroy = action == model.Replace && change.Actions[0] == model.Create
	if change.PreviousAddress != "" {
		instance.MovedFrom = []string{change.PreviousAddress}
	}
	r.plan.Instances = append(r.plan.Instances, instance)

	values := &entry.Change
	if action.LeavesState() {
		planned.Before, err = r.bodies.body(values.Before, nil, values.BeforeSensitive)
		instance.Body = planned.Before
		return err
	}
	instance.Body, err = r.bodies.body(values.After, change.unknown, values.AfterSensitive)
	if err != nil || action == model.Create {
		return err
	}
	if action == model.NoOp && bytes.Equal(values.Before, values.After) {
		planned.Before = instance.Body
		return nil
	}
	planned.Before, err = r.bodies.body(values.Before, nil, values.BeforeSensitive)
	return err
}

// providerType returns "google" for "registry.terraform.io/hashicorp/google",
// and for Terraform 0.12's "google.west".
func providerType(source string) string {
	name, _, _ := strings.Cut(source[strings.LastIndex(source, "/")+1:], ".")
	return name
}

// bytesPerValue is the length of text that counts as one value in the budget.
const bytesPerValue = 400

// register notes that an instance will exist, as will the modules that hold it.
// For module.a["x"].t.b[0], it adds ["x"] to the keys of module.a, and [0] to those of
// module.a["x"].t.b. Each new block and each long address counts against the budget.
func (r *reader) register(change *Change) error {
	if err := r.budget.Spend(1); err != nil || change.Action().LeavesState() {
		return err
	}
	prefix := ""
	for rest := change.Address; rest != ""; {
		var step model.Step
		step, rest = model.CutStep(rest)
		block := prefix + step.Name
		cost := len(block) / bytesPerValue
		if r.instanceKeys[block] == nil {
			r.instanceKeys[block] = map[string]bool{}
			cost++
		}
		if err := r.budget.Spend(cost); err != nil {
			return err
		}
		r.instanceKeys[block][step.Key] = true
		prefix = block + step.Key + "."
	}
	return nil
}
