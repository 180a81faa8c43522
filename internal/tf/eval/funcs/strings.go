package funcs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"hash"
	"io"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func fromString(f func(string) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		s, err := f(args[0].AsString())
		return cty.StringVal(s), err
	}, cty.String)
}

func stringTest(test func(s, part string) bool) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	}, cty.String, cty.String)
}

// slashed returns the regular expression in "/.../".
func slashed(s string) (string, bool) {
	if len(s) > 1 && s[0] == '/' && s[len(s)-1] == '/' {
		return s[1 : len(s)-1], true
	}
	return "", false
}

func replace() function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		if pattern, ok := slashed(args[1].AsString()); ok {
			return stdlib.RegexReplace(args[0], cty.StringVal(pattern), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	}, cty.String, cty.String, cty.String)
}

func unchanged(data []byte) []byte { return data }

func sum(algorithm func() hash.Hash) func([]byte) []byte {
	return func(data []byte) []byte {
		h := algorithm()
		h.Write(data)
		return h.Sum(nil)
	}
}

func digest(reduce func([]byte) []byte, spell func([]byte) string) function.Function {
	return fromString(func(s string) (string, error) { return spell(reduce([]byte(s))), nil })
}

func asText(data []byte, err error) (string, error) {
	if err == nil && !utf8.Valid(data) {
		err = errors.New("the result is not valid UTF-8")
	}
	return string(data), err
}

// base64Decode differs from the library's, which logs what it decodes.
func base64Decode(s string) (string, error) { return asText(base64.StdEncoding.DecodeString(s)) }

func base64Gzip(s string) (string, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, s)
	// Terraform flushes, which shows in the result.
	err = errors.Join(err, w.Flush(), w.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

func base64Gunzip(s string) (string, error) {
	r, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(s)))
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(r, MaxFile+1))
	if len(data) > MaxFile {
		return "", ErrTooLarge
	}
	return asText(data, err)
}

func recode(convert func(string, encoding.Encoding) (string, error)) function.Function {
	return define(cty.String, func(args []cty.Value) (cty.Value, error) {
		charset, err := ianaindex.IANA.Encoding(args[1].AsString())
		if err != nil || charset == nil {
			return cty.NilVal, function.NewArgErrorf(1, "not the IANA name of a supported encoding")
		}
		s, err := convert(args[0].AsString(), charset)
		return cty.StringVal(s), err
	}, cty.String, cty.String)
}

func encodeText(s string, charset encoding.Encoding) (string, error) {
	data, err := charset.NewEncoder().Bytes([]byte(s))
	return base64.StdEncoding.EncodeToString(data), err
}

func decodeText(s string, charset encoding.Encoding) (string, error) {
	return asText(io.ReadAll(charset.NewDecoder().Reader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(s)))))
}

func timeCompare() function.Function {
	return define(cty.Number, func(args []cty.Value) (cty.Value, error) {
		a, errA := time.Parse(time.RFC3339, args[0].AsString())
		b, errB := time.Parse(time.RFC3339, args[1].AsString())
		return cty.NumberIntVal(int64(a.Compare(b))), errors.Join(errA, errB)
	}, cty.String, cty.String)
}

func cidrContains() function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		outer, err := netip.ParsePrefix(args[0].AsString())
		if err != nil {
			return cty.NilVal, function.NewArgError(0, err)
		}
		inner, err := netip.ParsePrefix(args[1].AsString())
		if address, notAddress := netip.ParseAddr(args[1].AsString()); notAddress == nil {
			inner, err = address.Prefix(address.BitLen())
		}
		if err != nil || inner.Addr().Is4() != outer.Addr().Is4() {
			return cty.NilVal, function.NewArgErrorf(1, "not an address or a range of the same family")
		}
		return cty.BoolVal(outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr())), nil
	}, cty.String, cty.String)
}
