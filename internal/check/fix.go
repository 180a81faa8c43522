package check

import (
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
)

// gcloud returns a line of a fix that runs gcloud.
func gcloud(words ...string) string {
	return "\n  " + text.Command(append([]string{"gcloud"}, words...)...)
}

// set returns the lines of a fix that give an argument, named by its dotted
// path, a value: HCL, or the flag if the subject came from a command line.
func (s *subject) set(argument string, value cty.Value) string {
	if s.pass.controller != nil {
		if flag := controllerFlag(argument); flag != "" && value.Type() == cty.String {
			return "\n  " + text.Command(flag+"="+value.AsString())
		}
		return ""
	}
	file := hclwrite.NewEmptyFile()
	body, path := file.Body(), steps(argument)
	for _, block := range path[:len(path)-1] {
		body = body.AppendNewBlock(block, nil).Body()
	}
	body.SetAttributeValue(path[len(path)-1], value)
	return "\n  " + strings.ReplaceAll(strings.TrimSpace(string(file.Bytes())), "\n", "\n  ")
}

func (s *subject) setText(argument, value string) string {
	return s.set(argument, cty.StringVal(value))
}

func (s *subject) setNumber(argument string, value int64) string {
	return s.set(argument, cty.NumberIntVal(value))
}

// setList needs at least one value.
func (s *subject) setList(argument string, values []string) string {
	list := make([]cty.Value, len(values))
	for i, value := range values {
		list[i] = cty.StringVal(value)
	}
	return s.set(argument, cty.ListVal(list))
}

// name returns what the user calls an argument.
func (s *subject) name(argument string) string {
	if s.pass.controller != nil {
		return controllerFlag(argument)
	}
	return argument[strings.LastIndex(argument, ".")+1:]
}

// grantCommand returns the line of a fix that grants a role on a project.
func grantCommand(project, member, role string) string {
	return gcloud("projects", "add-iam-policy-binding", project, "--member="+member, "--role="+role)
}

// some returns a list for a sentence, cut short if it is long.
func some(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	}
	if n := len(items); n > 1 {
		return strings.Join(items[:n-1], ", ") + " and " + items[n-1]
	}
	return strings.Join(items, "")
}
