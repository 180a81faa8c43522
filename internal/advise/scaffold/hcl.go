package scaffold

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/mitchellh/go-wordwrap"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
)

const commentWidth = 84

// file builds a Terraform file line by line.
type file struct{ lines []string }

// formatted returns the file as `terraform fmt` would leave it.
func (f *file) formatted() []byte {
	return hclwrite.Format([]byte(strings.TrimSpace(strings.Join(f.lines, "\n")) + "\n"))
}

// gap starts a new paragraph, unless one has just been started.
func (f *file) gap() {
	if n := len(f.lines); n > 0 && f.lines[n-1] != "" && !strings.HasSuffix(f.lines[n-1], "{") {
		f.lines = append(f.lines, "")
	}
}

// comment starts a paragraph with the sentences that are not empty.
func (f *file) comment(sentences ...string) {
	f.gap()
	prose := text.Line(strings.Join(sentences, " "))
	if prose == "" {
		return
	}
	for line := range strings.SplitSeq(wordwrap.WrapString(prose, commentWidth), "\n") {
		f.lines = append(f.lines, "# "+line)
	}
}

// block writes a block whose header is given as it is written.
func (f *file) block(header string, body func()) {
	f.lines = append(f.lines, header+" {")
	body()
	f.lines = append(f.lines, "}")
}

func (f *file) resource(resourceType, name string, body func()) {
	f.block(fmt.Sprintf("resource %q %q", resourceType, name), body)
	f.gap()
}

// expression sets an argument to a reference or other expression of ours.
func (f *file) expression(name, source string) { f.lines = append(f.lines, name+" = "+source) }

// value sets an argument to a value, quoted so that text stays text.
func (f *file) value(name string, value cty.Value) {
	f.expression(name, string(bytes.TrimSpace(hclwrite.TokensForValue(value).Bytes())))
}

func (f *file) text(name, value string) { f.value(name, cty.StringVal(value)) }

func (f *file) number(name string, value int) { f.value(name, cty.NumberIntVal(int64(value))) }

func (f *file) flag(name string, value bool) { f.value(name, cty.BoolVal(value)) }

// list needs at least one value.
func (f *file) list(name string, values []string) {
	elements := make([]cty.Value, len(values))
	for i, value := range values {
		elements[i] = cty.StringVal(value)
	}
	f.value(name, cty.ListVal(elements))
}
