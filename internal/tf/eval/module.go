package eval

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// module is the declarations in one folder, ready to evaluate. It does not
// change after Load, and all calls of the folder share it.
type module struct {
	variables named[*variable]
	// requiredVariables are those without a default.
	requiredVariables []*variable
	locals            named[*expression]
	outputs           named[*output]
	// resources are by address: "data.google_project.this".
	resources named[*resourceBlock]
	calls     named[*call]
	// providers are by name and alias: "google.west".
	providers named[*providerBlock]
	// providerTypes gives the type of each local name in required_providers.
	providerTypes map[string]string
	// providerConstraints holds the version constraints by the provider's local name.
	providerConstraints map[string][]string
	// moves are by the address that they move to.
	moves   map[string][]move
	extras  []Extra
	backend *Backend
	// suggested counts the names that were compared to misspelt ones.
	suggested int
	unparsed  unparsed
}

// unparsed is what errors have kept from being read in a folder.
type unparsed struct {
	// words are the identifiers in the text that does not parse.
	words map[string]bool
	// file is true if a whole file could not be read.
	file bool
}

func (u *unparsed) add(source []byte) {
	if u.words == nil {
		u.words = map[string]bool{}
	}
	endsName := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }
	for word := range bytes.FieldsFuncSeq(source, endsName) {
		u.words[string(word)] = true
	}
}

// mayDeclare reports whether the text that was not read could declare a name,
// judging by its last word. Such a name is not reported as undeclared.
func (u *unparsed) mayDeclare(name string) bool {
	return u.file || u.words[name[strings.LastIndex(name, ".")+1:]]
}

// named is a map that remembers the order of declaration.
type named[T any] struct {
	names []string
	by    map[string]T
}

func (n *named[T]) add(name string, item T) {
	if n.by == nil {
		n.by = map[string]T{}
	}
	n.names = append(n.names, name)
	n.by[name] = item
}

type variable struct {
	name string
	at   hcl.Range
	typ  cty.Type
	// takesPlainText is true if --var and TF_VAR_ give text rather than an expression.
	takesPlainText bool
	defaults       *typeexpr.Defaults
	// defaultValue is cty.NilVal if there is no default.
	defaultValue cty.Value
	sensitive    bool
	notNull      bool
	validations  []condition
	// broken is true if the declaration has an error.
	broken bool
}

type output struct {
	at            hcl.Range
	value         *expression
	sensitive     bool
	preconditions []condition
}

// condition is a precondition, postcondition or validation block.
type condition struct {
	kind          string
	test, message *expression
}

// repetition holds the meta-arguments that resources and module calls share.
type repetition struct {
	count, forEach, enabled *expression
	dependsOn               []*reference
}

func (r *repetition) keyed() bool { return r.count != nil || r.forEach != nil }

type resourceBlock struct {
	repetition
	// mode is "resource", "data" or "ephemeral".
	mode, typ, address string
	at                 hcl.Range
	// body is nil if the block does not parse.
	body     *body
	provider providerRef
	// lifecycle lacks the two settings that are expressions.
	lifecycle                           model.Lifecycle
	preventDestroy, createBeforeDestroy *expression
	preconditions, postconditions       []condition
}

type call struct {
	repetition
	name string
	at   hcl.Range
	// source is "" if it is missing or cannot be evaluated.
	source, version string
	arguments       map[string]*argument
	// providers maps the called module's names to the caller's.
	providers map[string]providerRef
	broken    bool
}

type providerBlock struct {
	name, alias string
	at          hcl.Range
	forEach     *expression
	// body is nil if the block does not parse.
	body *body
}

// providerRef is google, google.west or OpenTofu's google.region[each.key].
type providerRef struct {
	name, alias string
	key         *expression
	at          hcl.Range
}

func (p providerRef) String() string {
	if p.alias == "" {
		return p.name
	}
	return p.name + "." + p.alias
}

// body is the content of a block that a provider defines.
type body struct {
	at        hcl.Range
	arguments []*argument
	blocks    []*nestedBlock
}

type argument struct {
	name string
	at   hcl.Range
	// Either expr is set, or constant is the value of an argument that refers to nothing.
	expr     *expression
	constant *model.Value
}

// nestedBlock is a block in a body. forEach and iterator are set if it is dynamic.
type nestedBlock struct {
	name     string
	body     *body
	forEach  *expression
	iterator string
}

// tree is a module in its place among the calls from the root.
type tree struct {
	*module
	// path is the value of path.module.
	path string
	// children are by the name of the call. One that was not read is absent.
	children map[string]*tree
}
