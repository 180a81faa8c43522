// Package funcs holds Terraform's functions, and the limits that keep files
// and expressions from running away.
package funcs

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/collection"
	"github.com/hashicorp/go-cty-funcs/crypto"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/go-cty-funcs/uuid"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// Table returns every function by name. Relative paths start at dir. A table
// serves one goroutine.
func Table(dir string, evaluate Evaluator) map[string]function.Function {
	table := maps.Clone(pure())
	files := folder(dir)
	maps.Copy(table, map[string]function.Function{
		"abspath":          fromString(files.abspath),
		"file":             fromString(files.text),
		"filebase64":       files.digest(unchanged, base64.StdEncoding.EncodeToString),
		"filebase64sha256": files.digest(sum(sha256.New), base64.StdEncoding.EncodeToString),
		"filebase64sha512": files.digest(sum(sha512.New), base64.StdEncoding.EncodeToString),
		"fileexists":       define(cty.Bool, files.exists, cty.String),
		"filemd5":          files.digest(sum(md5.New), hex.EncodeToString),
		"fileset":          define(cty.Set(cty.String), files.set, cty.String, cty.String),
		"filesha1":         files.digest(sum(sha1.New), hex.EncodeToString),
		"filesha256":       files.digest(sum(sha256.New), hex.EncodeToString),
		"filesha512":       files.digest(sum(sha512.New), hex.EncodeToString),
	})
	t := &templates{evaluate: evaluate}
	table["templatefile"] = t.function(files.template)
	table["templatestring"] = t.function(func(source string) (string, string, error) { return "template", source, nil })
	return table
}

// Names returns the sorted names of the functions.
var Names = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(Table(".", nil))) })

// Exists reports whether there is a function of that name.
func Exists(name string) bool {
	_, found := slices.BinarySearch(Names(), name)
	return found
}

// Impure reports whether a function gives a new result on every call. Such a
// function returns an unknown here, as it does in a Terraform plan.
func Impure(name string) bool {
	return name == "timestamp" || name == "plantimestamp" || name == "uuid" || name == "bcrypt"
}

var pure = sync.OnceValue(func() map[string]function.Function {
	return map[string]function.Function{
		"abs":              stdlib.AbsoluteFunc,
		"alltrue":          allOrAny(false),
		"anytrue":          allOrAny(true),
		"base64decode":     fromString(base64Decode),
		"base64encode":     encoding.Base64EncodeFunc,
		"base64gunzip":     fromString(base64Gunzip),
		"base64gzip":       fromString(base64Gzip),
		"base64sha256":     digest(sum(sha256.New), base64.StdEncoding.EncodeToString),
		"base64sha512":     digest(sum(sha512.New), base64.StdEncoding.EncodeToString),
		"basename":         filesystem.BasenameFunc,
		"bcrypt":           function.Unpredictable(crypto.BcryptFunc),
		"can":              tryfunc.CanFunc,
		"ceil":             stdlib.CeilFunc,
		"chomp":            stdlib.ChompFunc,
		"chunklist":        stdlib.ChunklistFunc,
		"cidrcontains":     cidrContains(),
		"cidrhost":         cidr.HostFunc,
		"cidrnetmask":      cidr.NetmaskFunc,
		"cidrsubnet":       cidr.SubnetFunc,
		"cidrsubnets":      cidr.SubnetsFunc,
		"coalesce":         collection.CoalesceFunc,
		"coalescelist":     stdlib.CoalesceListFunc,
		"compact":          stdlib.CompactFunc,
		"concat":           stdlib.ConcatFunc,
		"contains":         stdlib.ContainsFunc,
		"csvdecode":        bounded(stdlib.CSVDecodeFunc, csvSize),
		"dirname":          filesystem.DirnameFunc,
		"distinct":         distinct(),
		"element":          stdlib.ElementFunc,
		"endswith":         stringTest(strings.HasSuffix),
		"ephemeralasnull":  identity(func(v cty.Value) cty.Value { return v }),
		"flatten":          stdlib.FlattenFunc,
		"floor":            stdlib.FloorFunc,
		"format":           bounded(stdlib.FormatFunc, formatSize),
		"formatdate":       stdlib.FormatDateFunc,
		"formatlist":       bounded(stdlib.FormatListFunc, formatSize),
		"indent":           bounded(stdlib.IndentFunc, indentSize),
		"index":            index(),
		"issensitive":      isSensitive(),
		"join":             bounded(stdlib.JoinFunc, joinSize),
		"jsondecode":       bounded(stdlib.JSONDecodeFunc, jsonSize),
		"jsonencode":       stdlib.JSONEncodeFunc,
		"keys":             stdlib.KeysFunc,
		"length":           length(),
		"list":             oldList(),
		"log":              stdlib.LogFunc,
		"lookup":           lookup(),
		"lower":            stdlib.LowerFunc,
		"map":              oldMap(),
		"matchkeys":        matchKeys(),
		"max":              stdlib.MaxFunc,
		"md5":              crypto.Md5Func,
		"merge":            stdlib.MergeFunc,
		"min":              stdlib.MinFunc,
		"nonsensitive":     identity(nonsensitive),
		"one":              one(),
		"parseint":         stdlib.ParseIntFunc,
		"pathexpand":       filesystem.PathExpandFunc,
		"plantimestamp":    unknownString(),
		"pow":              stdlib.PowFunc,
		"range":            stdlib.RangeFunc,
		"regex":            stdlib.RegexFunc,
		"regexall":         bounded(stdlib.RegexAllFunc, matchesSize),
		"replace":          bounded(replace(), replaceSize),
		"reverse":          stdlib.ReverseListFunc,
		"rsadecrypt":       crypto.RsaDecryptFunc,
		"sensitive":        identity(sensitive),
		"setintersection":  stdlib.SetIntersectionFunc,
		"setproduct":       bounded(stdlib.SetProductFunc, productSize),
		"setsubtract":      stdlib.SetSubtractFunc,
		"setunion":         stdlib.SetUnionFunc,
		"sha1":             crypto.Sha1Func,
		"sha256":           crypto.Sha256Func,
		"sha512":           crypto.Sha512Func,
		"signum":           stdlib.SignumFunc,
		"slice":            stdlib.SliceFunc,
		"sort":             stdlib.SortFunc,
		"split":            bounded(stdlib.SplitFunc, splitSize),
		"startswith":       stringTest(strings.HasPrefix),
		"strcontains":      stringTest(strings.Contains),
		"strrev":           stdlib.ReverseFunc,
		"substr":           stdlib.SubstrFunc,
		"sum":              total(),
		"textdecodebase64": recode(decodeText),
		"textencodebase64": recode(encodeText),
		"timeadd":          stdlib.TimeAddFunc,
		"timecmp":          timeCompare(),
		"timestamp":        unknownString(),
		"title":            stdlib.TitleFunc,
		"tobool":           to(cty.Bool),
		"tolist":           to(cty.List(cty.DynamicPseudoType)),
		"tomap":            to(cty.Map(cty.DynamicPseudoType)),
		"tonumber":         to(cty.Number),
		"toset":            to(cty.Set(cty.DynamicPseudoType)),
		"tostring":         to(cty.String),
		"transpose":        transpose(),
		"trim":             stdlib.TrimFunc,
		"trimprefix":       stdlib.TrimPrefixFunc,
		"trimspace":        stdlib.TrimSpaceFunc,
		"trimsuffix":       stdlib.TrimSuffixFunc,
		"try":              tryfunc.TryFunc,
		"upper":            stdlib.UpperFunc,
		"urldecode":        fromString(url.QueryUnescape),
		"urlencode":        encoding.URLEncodeFunc,
		"uuid":             unknownString(),
		"uuidv5":           uuid.V5Func,
		"values":           stdlib.ValuesFunc,
		"yamldecode":       bounded(yaml.YAMLDecodeFunc, yamlSize),
		"yamlencode":       yaml.YAMLEncodeFunc,
		"zipmap":           stdlib.ZipmapFunc,
	}
})

// define returns a function whose result has a fixed type and whose arguments
// arrive known, unmarked and not null.
func define(result cty.Type, impl func(args []cty.Value) (cty.Value, error), params ...cty.Type) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(result),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, arg := range args {
				if !arg.IsWhollyKnown() {
					return cty.UnknownVal(result), nil
				}
			}
			return impl(args)
		},
	}
	for _, typ := range params {
		spec.Params = append(spec.Params, function.Parameter{Name: typ.FriendlyNameForConstraint(), Type: typ})
	}
	return function.New(spec)
}

// anything is a parameter that takes its argument just as it is.
func anything(name string) function.Parameter {
	return function.Parameter{
		Name: name, Type: cty.DynamicPseudoType,
		AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true,
	}
}

// raw returns a function that deals with marks, nulls and unknowns itself.
func raw(impl func(args []cty.Value) (cty.Value, error), rest *function.Parameter, params ...function.Parameter) function.Function {
	return function.New(&function.Spec{
		Params: params, VarParam: rest, Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return impl(args) },
	})
}

func unknownString() function.Function {
	return define(cty.String, func([]cty.Value) (cty.Value, error) { return cty.UnknownVal(cty.String), nil })
}
