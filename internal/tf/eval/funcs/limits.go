package funcs

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/base/text"
)

const (
	// MaxFile is the most bytes that a file may have.
	MaxFile = 16 << 20
	// MaxNesting is how deeply blocks, expressions and values may be nested.
	MaxNesting = 500
	// MaxSize is the largest Size that a value may have.
	MaxSize = 2_000_000

	bytesPerElement = 16
	maxExponent     = 4096
)

// ErrTooLarge is the error of a function whose result would exceed MaxSize.
var ErrTooLarge = errors.New("a value may hold 2 million elements or 32 MB of text, nested 500 deep, with numbers of up to 1,200 digits; " +
	"a set, unlike a list, may hold only 20,000 lists or objects")

// Size counts the elements of v at every depth, and 16 bytes of text as one.
// It stops counting soon after MaxSize.
func Size(v cty.Value) int { return size(v, MaxSize, 0) }

func size(v cty.Value, room, depth int) int {
	if v.IsMarked() {
		v, _ = v.Unmark()
	}
	switch typ := v.Type(); {
	case depth > MaxNesting:
		return MaxSize + 1
	case !v.IsKnown() || v.IsNull():
	case typ == cty.String:
		return 1 + len(v.AsString())/bytesPerElement
	case typ == cty.Number:
		if exponent := v.AsBigFloat().MantExp(nil); exponent > maxExponent || exponent < -maxExponent {
			return MaxSize + 1
		}
	case typ.IsObjectType():
		total := 1
		for name := range typ.AttributeTypes() {
			if total += size(v.GetAttr(name), room-total, depth+1); total > room {
				break
			}
		}
		return total
	case typ.IsSetType() && typ.ElementType().IsPrimitiveType():
		// Going through a set sorts it, and its elements were measured on their way in.
		return 1 + v.LengthInt()
	case typ.IsSetType() && v.LengthInt() > maxCompoundSet:
		return MaxSize + 1
	case v.CanIterateElements():
		total := 1
		for _, element := range v.Elements() {
			if total += size(element, room-total, depth+1); total > room {
				break
			}
		}
		return total
	}
	return 1
}

// checkFile returns an error unless path is an ordinary file of at most
// MaxFile bytes. A device or a pipe could be read for ever.
func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not an ordinary file")
	case info.Size() > MaxFile:
		return fileTooLarge()
	}
	return nil
}

func fileTooLarge() error { return fmt.Errorf("it is larger than the limit of %d MB", MaxFile>>20) }

// ReadText returns an ordinary file as UTF-8 with LF line ends.
func ReadText(path string) ([]byte, error) {
	if err := checkFile(path); err != nil {
		return nil, err
	}
	return ReadStream(path)
}

// ReadStream is ReadText for a file that the user named, which may be a pipe.
func ReadStream(path string) ([]byte, error) {
	source, err := text.ReadFile(path, MaxFile)
	if _, large := errors.AsType[*text.TooLargeError](err); large {
		return nil, fileTooLarge()
	}
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(source))), err
}

// TooDeep reports whether HCL source is nested so deeply that parsing it could
// exhaust the stack, and where. lex is one of hclsyntax's Lex functions.
func TooDeep(source []byte, filename string, start hcl.Pos, lex func([]byte, string, hcl.Pos) (hclsyntax.Tokens, hcl.Diagnostics)) (hcl.Range, bool) {
	openers := 0
	for _, c := range []byte("([{!-?*") {
		openers += bytes.Count(source, []byte{c})
	}
	if openers <= MaxNesting {
		return hcl.Range{}, false
	}
	// A fault is mostly plain from the start, and tokens take much memory.
	if head := 1 << 16; len(source) > 2*head {
		if at, deep := TooDeep(source[:head], filename, start, lex); deep {
			return at, true
		}
	}
	tokens, _ := lex(source, filename, start)
	// Each open bracket has the depth at which its current item started.
	var open []int
	depth, directives := 0, 0
	for i, token := range tokens {
		switch token.Type {
		case hclsyntax.TokenOParen, hclsyntax.TokenOBrack, hclsyntax.TokenOBrace, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
			depth++
			open = append(open, depth)
			if token.Type == hclsyntax.TokenTemplateControl && i+1 < len(tokens) {
				switch string(tokens[i+1].Bytes) {
				case "if", "for":
					directives++
				case "endif", "endfor":
					directives = max(0, directives-1)
				}
			}
		case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd:
			if last := len(open) - 1; last >= 0 {
				depth, open = open[last]-1, open[:last]
			}
		case hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenQuestion, hclsyntax.TokenStar:
			depth++
		case hclsyntax.TokenComma, hclsyntax.TokenEqual:
			depth = 0
			if len(open) > 0 {
				depth = open[len(open)-1]
			}
		}
		// A splat's star is inside brackets, but the parser recurses after them.
		if token.Type == hclsyntax.TokenCBrack && i > 0 && tokens[i-1].Type == hclsyntax.TokenStar {
			depth++
		}
		if depth+directives > MaxNesting {
			return token.Range, true
		}
	}
	return hcl.Range{}, false
}

// TooDeepJSON is TooDeep for JSON, and returns an offset.
func TooDeepJSON(source []byte) (int, bool) {
	depth, quoted := 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
			quoted = c >= ' ' // The parser ends a string at a control character.
		case c == '[' || c == '{':
			if depth++; depth > MaxNesting {
				return i, true
			}
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		}
	}
	return 0, false
}
