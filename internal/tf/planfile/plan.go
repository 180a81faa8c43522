// Package planfile reads the output of `terraform show -json PLAN`, keeping
// only the resource types that the caller asks for.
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
	"slipway/internal/tf/model"
)

// Limits on a plan, far above real use.
const (
	maxBytes   = 1 << 30
	maxChanges = 1_000_000
	maxNesting = 500
)

// Plan is the kept part of a Terraform plan.
type Plan struct {
	TerraformVersion string
	// Errored is true if planning failed, so that changes may be missing.
	Errored bool
	// Variables holds the values of the root module's variables, secrets
	// included, for config.Options.Values.
	Variables map[string]cty.Value
	// Instances are the managed resources, each with Planned.
	//
	// In a Body, what is null or an empty list is absent, and so is what the
	// provider will compute because the configuration leaves it unset. Leaves
	// are shared and must not be changed in place.
	Instances []*model.Instance
}

// reader is the state of one Read.
type reader struct {
	decoder *jsontext.Decoder
	keep    func(string) bool
	plan    Plan
	values  values
	// blocks gives the instance keys, such as "[0]", of every resource block and
	// module call that will exist, kept or not, by address.
	blocks        map[string]map[string]bool
	configuration *configuration
	// seen holds the names of the document's members.
	seen map[string]bool
	// depth counts the variables and outputs being followed.
	depth int
}

const howToMake = "make one with `terraform plan -out=tfplan && terraform show -json tfplan > plan.json`"

func notAPlan(what string) error { return fmt.Errorf("this is %s: %s", what, howToMake) }

func newDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Read reads a plan, with or without a byte order mark, as a stream.
func Read(input io.Reader, keep func(resourceType string) bool) (*Plan, error) {
	limited := &io.LimitedReader{R: text.Decode(input), N: maxBytes}
	buffered := bufio.NewReaderSize(limited, 64<<10)
	head, err := buffered.Peek(512)
	switch head = bytes.TrimSpace(head); {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, err
	case len(head) == 0 && err != nil:
		return nil, notAPlan("empty")
	case bytes.HasPrefix(head, []byte("PK")):
		return nil, errors.New("this is a plan in Terraform's binary form: convert it with `terraform show -json FILE > plan.json`")
	case bytes.HasPrefix(head, []byte("[command]")):
		return nil, errors.New("the plan is preceded by the output of the setup-terraform action's wrapper: set `terraform_wrapper: false`")
	case len(head) > 0 && head[0] != '{':
		return nil, notAPlan("not a plan in JSON")
	}

	r := &reader{plan: Plan{Variables: map[string]cty.Value{}}, decoder: newDecoder(buffered), keep: keep, blocks: map[string]map[string]bool{}, seen: map[string]bool{}}
	if err := r.document(); err != nil {
		if limited.N == 0 {
			return nil, fmt.Errorf("the plan is larger than the limit of %d MB", maxBytes>>20)
		}
		return nil, explain(err)
	}
	if err := r.link(); err != nil {
		return nil, explain(err)
	}
	return &r.plan, nil
}

// explain words an error of the JSON library, which could quote a secret.
func explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the plan's JSON ends too soon: the file is cut short")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the plan is not valid JSON at byte %d", syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the plan is not as Terraform writes it at %s", text.Line(string(semantic.JSONPointer)))
	}
	return err
}

// members calls each for every member of the object that comes next. It must
// consume the member's value.
func members(d *jsontext.Decoder, each func(name string) error) error {
	return container(d, '{', func() error {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		return each(name.String())
	})
}

// container calls each until the object or array that comes next ends. A null
// is an empty one.
func container(d *jsontext.Decoder, open jsontext.Kind, each func() error) error {
	token, err := d.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != open:
		return &json.SemanticError{JSONPointer: d.StackPointer()}
	}
	for kind := d.PeekKind(); kind != '}' && kind != ']'; kind = d.PeekKind() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}

func (r *reader) document() error {
	if err := members(r.decoder, r.member); err != nil {
		return err
	}
	switch {
	case r.seen["resource_changes"] || r.seen["planned_values"] || r.seen["errored"]:
	case r.seen["encrypted_data"]:
		return errors.New("this is an encrypted OpenTofu file: convert a plan with `tofu show -json FILE > plan.json`")
	case r.seen["lineage"] || r.seen["values"]:
		return notAPlan("a Terraform state, not a plan")
	default:
		return notAPlan("JSON, but not a Terraform plan")
	}
	if _, err := r.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("there is more after the plan, at byte %d: give one plan and nothing else", r.decoder.InputOffset())
	}
	return nil
}

func (r *reader) member(name string) error {
	d := r.decoder
	r.seen[name] = true
	switch name {
	case "@level", "@message":
		return notAPlan("the log of `terraform plan -json`, which lacks the planned values")
	case "format_version":
		var version string
		if err := json.UnmarshalDecode(d, &version); err != nil {
			return err
		}
		if major, _, _ := strings.Cut(version, "."); major != "0" && major != "1" {
			return fmt.Errorf("the plan has format version %.10q, and this slipway reads only 0 and 1", version)
		}
		return nil
	case "terraform_version":
		return json.UnmarshalDecode(d, &r.plan.TerraformVersion)
	case "errored":
		return json.UnmarshalDecode(d, &r.plan.Errored)
	case "variables":
		return members(d, func(variable string) error {
			return members(d, func(name string) (err error) {
				if name != "value" {
					return d.SkipValue()
				}
				r.plan.Variables[variable], err = plain(d, nil)
				return err
			})
		})
	case "resource_changes":
		var c change
		n := 0
		return container(d, '[', func() error {
			if n++; n > maxChanges {
				return fmt.Errorf("the plan has more than the limit of %d resources", maxChanges)
			}
			return r.change(&c)
		})
	case "configuration":
		return json.UnmarshalDecode(d, &r.configuration)
	}
	return d.SkipValue()
}
