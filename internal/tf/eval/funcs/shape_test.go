package funcs

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// FuzzMeasureHCL holds the count of tokens to that of HCL's own scanner. Text
// that it took for a comment or a string by mistake would pass the limits.
func FuzzMeasureHCL(f *testing.F) {
	f.Add("a = [1, 2.5e3, -x] # 1, 2\nb = \"x ${f(\"}\", {k = 1})} $${no} %{if a}y%{endif}\\\"\" /* \" */\n")
	f.Add("a = <<-EOT\n  \"${1}\n  EOT\nb = 1 // c\n")
	f.Add("<<A\n\x84A")
	f.Fuzz(func(t *testing.T, source string) {
		// Whatever comes before, code that follows must be counted if HCL takes it for code.
		const code = "\n[1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1]\n"
		whole := []byte(source + code)
		tokens, _ := hclsyntax.LexConfig(whole, "", hcl.InitialPos)
		if shape := MeasureHCL(whole); !shape.TooDeep && len(tokens) > 3*shape.Tokens+2 {
			t.Errorf("counted %d tokens of %d", shape.Tokens, len(tokens))
		}
	})
}
