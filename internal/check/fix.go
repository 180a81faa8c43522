package check

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
	"slipway/internal/fields"
	"slipway/internal/spec"
)

// This file words the parts of a fix. A line to paste starts with two spaces.

// command returns a line of a fix that runs a program.
func command(words ...string) string { return "\n  " + text.Command(words...) }

// gcloud returns a line of a fix that runs gcloud. verb holds the fixed words, such as "services enable".
func gcloud(verb string, arguments ...string) string {
	return command(slices.Concat([]string{"gcloud"}, strings.Fields(verb), arguments)...)
}

// grantCommand returns the line of a fix that grants a role on a project.
func grantCommand(project, member, role string) string {
	return gcloud("projects add-iam-policy-binding", project, "--member="+member, "--role="+role)
}

// set returns the lines of a fix that give an argument a value: HCL, or the
// flag if the subject is a Config Controller instance, which a command line describes.
func (s *subject) set(argument string, value cty.Value) string {
	if s.pass.controller != nil {
		if flag := controllerFlags[argument]; flag != "" && value.Type() == cty.String {
			return command(flag + "=" + value.AsString())
		}
		return ""
	}
	file := hclwrite.NewEmptyFile()
	body, path := file.Body(), splitArgument(argument)
	for _, block := range path[:len(path)-1] {
		body = body.AppendNewBlock(block, nil).Body()
	}
	body.SetAttributeValue(path[len(path)-1], value)
	return "\n  " + strings.ReplaceAll(strings.TrimSpace(string(file.Bytes())), "\n", "\n  ") + s.consequenceOfSetting(argument)
}

// consequenceOfSetting returns what else a fix must say if it sets an argument, or "".
func (s *subject) consequenceOfSetting(argument string) string {
	if s.temporary && isWithin(argument, "node_config") && !s.ignoresNodeConfig() {
		// The subject is the default pool that remove_default_node_pool deletes.
		// Once it is gone, the provider compares the cluster's
		// node_config with another pool's, and replaces the cluster if they differ.
		return s.ignoreChanges("node_config")
	}
	resourceType := s.Type
	if isWithin(argument, "node_config") {
		resourceType = spec.PoolType // A cluster's node_config describes its default pool.
	}
	if s.creating || !fields.Replaces(resourceType, argument) {
		return ""
	}
	if s.underTerraform() {
		return "\nThat forces a replacement: Terraform deletes " + s.Address + " and creates it again."
	}
	return "\nThat forces a replacement, to which `slipway apply --replace` must then consent."
}

func (s *subject) ignoresNodeConfig() bool {
	return s.Lifecycle.IgnoreAll || slices.ContainsFunc(s.Lifecycle.IgnoreChanges, func(path []string) bool {
		return slices.Equal(path, []string{"node_config"})
	})
}

// ignoreChanges returns the lines of a fix that make Terraform ignore an argument.
func (s *subject) ignoreChanges(argument string) string {
	if lifecycle := s.Lifecycle; len(lifecycle.IgnoreChanges) > 0 || lifecycle.PreventDestroy || lifecycle.CreateBeforeDestroy {
		// A resource takes only one lifecycle block.
		return "\nIn its lifecycle block, add this to whatever is ignored already:\n  ignore_changes = [" + argument + "]"
	}
	return "\n  lifecycle {\n    ignore_changes = [" + argument + "]\n  }"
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

// nameOf returns what the user calls an argument: its last word, or its flag.
func (s *subject) nameOf(argument string) string {
	if s.pass.controller != nil {
		return controllerFlags[argument]
	}
	return argument[strings.LastIndex(argument, ".")+1:]
}
