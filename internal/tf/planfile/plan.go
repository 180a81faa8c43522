// Package planfile reads the output of `terraform show -json PLAN`.
package planfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

// maxBytes is the size of the largest plan that is read.
const maxBytes = 1 << 30

// Plan is a Terraform plan. The zero Plan changes nothing.
type Plan struct {
	TerraformVersion string
	// Errored is true if planning failed, so that changes may be missing.
	Errored bool
	// Variables holds the values of the root module's variables, secrets included.
	Variables map[string]cty.Value
	// Instances are the managed resources of the types that were asked for, each
	// with Planned.
	//
	// In a Body, what is null or an empty list is absent, and so is what the
	// provider will compute because the configuration leaves it unset. Leaves
	// are shared and must not be changed in place.
	Instances []*model.Instance
	// Dependencies holds what else the instances depend on, directly or not, with
	// what each of those depends on: data sources, resources of other types, and
	// whole blocks and modules, which depend on their parts.
	Dependencies map[string][]string
	// Changes has an entry for each resource of every type, changed or not. Only
	// ReadWhole fills it.
	Changes []*Change

	// pending is true if any resource, output or action has something to be done.
	pending       bool
	configuration *configuration
}

// Empty reports whether Terraform would apply the plan without asking.
func (p *Plan) Empty() bool { return !p.pending }

// reader holds what is needed while one plan is read.
type reader struct {
	decoder *jsontext.Decoder
	budget  *jsonvalue.Budget
	keep    func(resourceType string) bool
	// whole is true if Plan.Changes is wanted.
	whole  bool
	plan   *Plan
	bodies *bodyReader
	// instanceKeys gives the keys, such as "[0]", of every resource block and
	// module call that will exist, kept or not, by address.
	instanceKeys map[string]map[string]bool
	// schemaVersions is by address, and is filled only for a whole plan.
	schemaVersions map[string]int64
}

// Read reads a plan as a stream, and keeps only the resource types that keep accepts.
func Read(input io.Reader, keep func(resourceType string) bool) (*Plan, error) {
	return read(input, keep, false)
}

// ReadWhole is Read, and also fills Changes. Its result is about as large as the input.
func ReadWhole(input io.Reader, keep func(resourceType string) bool) (*Plan, error) {
	return read(input, keep, true)
}

func read(input io.Reader, keep func(string) bool, whole bool) (*Plan, error) {
	limited := &io.LimitedReader{R: text.Decode(input), N: maxBytes}
	buffered := bufio.NewReaderSize(limited, 64<<10)
	if err := checkBeginning(buffered); err != nil {
		return nil, err
	}
	decoder := jsonvalue.NewDecoder(buffered)
	budget := jsonvalue.NewBudget(decoder)
	r := &reader{
		decoder: decoder, budget: budget, keep: keep, whole: whole,
		plan:           &Plan{Variables: map[string]cty.Value{}},
		bodies:         newBodyReader(budget),
		instanceKeys:   map[string]map[string]bool{},
		schemaVersions: map[string]int64{},
	}
	err := r.readDocument()
	if err == nil {
		err = r.link()
	}
	if err != nil && limited.N == 0 {
		return nil, fmt.Errorf("the plan is larger than the limit of %d MB", maxBytes>>20)
	}
	if err != nil {
		return nil, jsonvalue.Explain("plan", err)
	}
	for _, change := range r.plan.Changes {
		change.SchemaVersion = r.schemaVersions[change.Address]
	}
	return r.plan, nil
}

func notAPlan(what string) error {
	return fmt.Errorf("this is %s: make one with `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`", what)
}

// checkBeginning names the files that are often given in place of a plan in JSON.
func checkBeginning(input *bufio.Reader) error {
	head, err := input.Peek(512)
	atEnd := errors.Is(err, io.EOF)
	if err != nil && !atEnd {
		return err
	}
	head = bytes.TrimSpace(head)
	switch {
	case len(head) == 0 && atEnd:
		return notAPlan("empty")
	case bytes.HasPrefix(head, []byte("PK")):
		return errors.New("this is a plan in Terraform's binary form: convert it with `terraform show -json FILE > plan.json`")
	case bytes.HasPrefix(head, []byte("[command]")):
		return errors.New("the plan is preceded by the output of the setup-terraform action's wrapper: set `terraform_wrapper: false`")
	case len(head) > 0 && head[0] != '{':
		return notAPlan("not a plan in JSON")
	}
	return nil
}

func (r *reader) readDocument() error {
	isPlan, otherwise := false, notAPlan("JSON, but not a Terraform plan")
	err := jsonvalue.Members(r.decoder, func(name string) error {
		switch name {
		case "resource_changes", "planned_values", "errored", "output_changes":
			isPlan = true
		case "encrypted_data":
			otherwise = errors.New("this is an encrypted OpenTofu file: convert a plan with `tofu show -json FILE > plan.json`")
		case "resources", "values":
			otherwise = notAPlan("a Terraform state, not a plan")
		case "@level", "@message":
			return notAPlan("the log of `terraform plan -json`, which lacks the planned values")
		}
		return r.readMember(name)
	})
	if err != nil {
		return err
	}
	if !isPlan {
		return otherwise
	}
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("there is more after the plan, at byte %d: give one plan and nothing else", r.decoder.InputOffset())
	}
	return nil
}

func (r *reader) readMember(name string) error {
	d := r.decoder
	switch name {
	case "format_version":
		return r.checkFormatVersion()
	case "terraform_version":
		return json.UnmarshalDecode(d, &r.plan.TerraformVersion)
	case "errored":
		return json.UnmarshalDecode(d, &r.plan.Errored)
	case "variables":
		return jsonvalue.Members(d, r.readVariable)
	case "resource_changes":
		var buffer changeJSON
		return jsonvalue.Elements(d, func(int) error { return r.readChange(&buffer) })
	case "output_changes":
		return jsonvalue.Members(d, func(string) error { return r.readOutputChange() })
	case "action_invocations":
		return jsonvalue.Elements(d, func(int) error {
			r.plan.pending = true
			return d.SkipValue()
		})
	case "planned_values":
		if r.whole {
			return r.readSchemaVersions()
		}
	case "configuration":
		return r.readConfiguration()
	}
	return d.SkipValue()
}

func (r *reader) checkFormatVersion() error {
	var version string
	if err := json.UnmarshalDecode(r.decoder, &version); err != nil {
		return err
	}
	if major, _, _ := strings.Cut(version, "."); major != "0" && major != "1" {
		return fmt.Errorf("the plan has format version %.10q, and this slipway reads only 0 and 1", version)
	}
	return nil
}

func (r *reader) readVariable(variable string) error {
	return jsonvalue.Members(r.decoder, func(name string) (err error) {
		if name != "value" {
			return r.decoder.SkipValue()
		}
		r.plan.Variables[variable], err = jsonvalue.Read(r.decoder, nil, r.budget)
		return err
	})
}

func (r *reader) readOutputChange() error {
	var output struct {
		Actions actionList `json:"actions"`
	}
	err := json.UnmarshalDecode(r.decoder, &output)
	if summarize(output.Actions) != model.NoOp {
		r.plan.pending = true
	}
	return err
}

// readSchemaVersions reads planned_values, or one of the modules in it.
func (r *reader) readSchemaVersions() error {
	d := r.decoder
	return jsonvalue.Members(d, func(name string) error {
		switch name {
		case "root_module":
			return r.readSchemaVersions()
		case "child_modules":
			return jsonvalue.Elements(d, func(int) error { return r.readSchemaVersions() })
		case "resources":
			return jsonvalue.Elements(d, func(int) error {
				var resource struct {
					Address       string `json:"address"`
					SchemaVersion int64  `json:"schema_version"`
				}
				err := json.UnmarshalDecode(d, &resource)
				r.schemaVersions[resource.Address] = resource.SchemaVersion
				return err
			})
		}
		return d.SkipValue()
	})
}
