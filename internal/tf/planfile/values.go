package planfile

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/model"
)

// mask says which parts of a value are unknown, or sensitive. Nil is none.
type mask struct {
	all bool
	// parts are by key or index.
	parts map[string]*mask
}

var everything = &mask{all: true}

func (m *mask) whole() bool { return m != nil && m.all }

func (m *mask) part(key string) *mask {
	if m == nil || m.all {
		return m
	}
	return m.parts[key]
}

func (m *mask) item(i int) *mask {
	if m == nil {
		return nil
	}
	return m.part(strconv.Itoa(i))
}

func checkDepth(d *jsontext.Decoder) error {
	if d.StackDepth() > maxNesting {
		return fmt.Errorf("a value in the plan is nested deeper than the limit of %d", maxNesting)
	}
	return nil
}

func readMask(d *jsontext.Decoder) (*mask, error) {
	var m *mask
	add := func(key string) error {
		part, err := readMask(d)
		if part != nil {
			if m == nil {
				m = &mask{parts: map[string]*mask{}}
			}
			m.parts[key] = part
		}
		return err
	}
	err := checkDepth(d)
	switch kind := d.PeekKind(); {
	case err != nil:
	case kind == '{':
		err = members(d, add)
	case kind == '[':
		i := -1
		err = container(d, '[', func() error { i++; return add(strconv.Itoa(i)) })
	case kind == 't':
		m, err = everything, d.SkipValue()
	default:
		err = d.SkipValue()
	}
	return m, err
}

// plain reads the next value as it is, but for the parts that are unknown.
func plain(d *jsontext.Decoder, unknown *mask) (cty.Value, error) {
	if unknown.whole() {
		return cty.DynamicVal, d.SkipValue()
	}
	if err := checkDepth(d); err != nil {
		return cty.DynamicVal, err
	}
	switch d.PeekKind() {
	case '{':
		attributes := map[string]cty.Value{}
		if unknown != nil {
			for name := range unknown.parts {
				attributes[name] = cty.DynamicVal
			}
		}
		err := members(d, func(name string) (err error) {
			attributes[name], err = plain(d, unknown.part(name))
			return err
		})
		return cty.ObjectVal(attributes), err
	case '[':
		var items []cty.Value
		err := container(d, '[', func() error {
			item, err := plain(d, unknown.item(len(items)))
			items = append(items, item)
			return err
		})
		return cty.TupleVal(items), err
	}
	token, err := d.ReadToken()
	switch token.Kind() {
	case '"':
		return cty.StringVal(token.String()), err
	case 't', 'f':
		return cty.BoolVal(token.Bool()), err
	case '0':
		if n, notWhole := strconv.ParseInt(token.String(), 10, 64); notWhole == nil {
			return cty.NumberIntVal(n), err
		}
		if n, outOfRange := strconv.ParseFloat(token.String(), 64); outOfRange == nil {
			return cty.NumberFloatVal(n), err
		}
		return cty.DynamicVal, err
	}
	return cty.NullVal(cty.DynamicPseudoType), err
}

// values builds bodies. A fleet repeats the same few words, so equal names and
// leaves are held once.
type values struct {
	decoder *jsontext.Decoder
	names   map[string]string
	leaves  map[string]*model.Value
	unknown *model.Value
}

// maxShared bounds the tables of values.
const maxShared = 20_000

func (b *values) open(raw jsontext.Value) *jsontext.Decoder {
	if b.decoder == nil {
		b.decoder = newDecoder(&bytes.Buffer{})
		b.names, b.leaves = map[string]string{}, map[string]*model.Value{}
		b.unknown = &model.Value{Cty: cty.DynamicVal, Why: "it is known only after apply"}
	}
	b.decoder.Reset(bytes.NewBuffer(raw), b.decoder.Options())
	return b.decoder
}

func (b *values) mask(raw jsontext.Value) (*mask, error) {
	if !bytes.Contains(raw, []byte("true")) {
		return nil, nil
	}
	return readMask(b.open(raw))
}

// body builds a resource's value from the plan's three views of it.
func (b *values) body(raw, rawUnknown, rawSensitive jsontext.Value) (*model.Value, error) {
	unknown, err := b.mask(rawUnknown)
	if err != nil {
		return nil, err
	}
	sensitive, err := b.mask(rawSensitive)
	if err != nil {
		return nil, err
	}
	if raw.Kind() != '{' {
		raw = jsontext.Value("{}")
	}
	return b.block(b.open(raw), unknown, sensitive)
}

func (b *values) name(name string) string {
	if shared, ok := b.names[name]; ok {
		return shared
	}
	if len(b.names) < maxShared {
		b.names[name] = name
	}
	return name
}

func (b *values) block(d *jsontext.Decoder, unknown, sensitive *mask) (*model.Value, error) {
	block := &model.Value{Args: map[string]*model.Value{}}
	err := members(d, func(name string) error {
		v, err := b.argument(d, unknown.part(name), sensitive.part(name))
		if v != nil {
			block.Args[b.name(name)] = v
		}
		return err
	})
	if unknown != nil {
		for name, part := range unknown.parts {
			if block.Args[name] == nil && part.all {
				block.Args[b.name(name)] = b.unknown
			}
		}
	}
	return block, err
}

// argument reads the next value. A list of objects is a list of blocks.
func (b *values) argument(d *jsontext.Decoder, unknown, sensitive *mask) (*model.Value, error) {
	if err := checkDepth(d); err != nil {
		return nil, err
	}
	kind := d.PeekKind()
	switch {
	case unknown.whole():
		return b.unknown, d.SkipValue()
	case kind == 'n':
		return nil, d.SkipValue()
	case kind == '[':
		return b.list(d, unknown, sensitive)
	case unknown != nil || sensitive != nil:
		v, err := plain(d, unknown)
		return b.leaf(v, sensitive), err
	}
	raw, err := d.ReadValue()
	if v := b.leaves[string(raw)]; v != nil || err != nil {
		return v, err
	}
	parsed, err := plain(newDecoder(bytes.NewBuffer(raw)), nil)
	v := b.leaf(parsed, nil)
	if len(raw) < 200 && len(b.leaves) < maxShared {
		b.leaves[string(raw)] = v
	}
	return v, err
}

func (b *values) leaf(v cty.Value, sensitive *mask) *model.Value {
	leaf := &model.Value{Cty: v, Sensitive: sensitive != nil}
	if !v.IsWhollyKnown() {
		leaf.Why = b.unknown.Why
	}
	return leaf
}

func (b *values) list(d *jsontext.Decoder, unknown, sensitive *mask) (*model.Value, error) {
	var items []*model.Value
	blocks := false
	err := container(d, '[', func() (err error) {
		i := len(items)
		var item *model.Value
		switch {
		case d.PeekKind() == '{' && !unknown.item(i).whole():
			blocks = true
			item, err = b.block(d, unknown.item(i), sensitive.item(i))
		case d.PeekKind() == '[':
			var inner cty.Value
			inner, err = plain(d, unknown.item(i))
			item = b.leaf(inner, sensitive.item(i))
		default:
			item, err = b.argument(d, unknown.item(i), sensitive.item(i))
		}
		if item == nil {
			item = &model.Value{Cty: cty.NullVal(cty.DynamicPseudoType)}
		}
		items = append(items, item)
		return err
	})
	switch {
	case err != nil || len(items) == 0:
		return nil, err
	case blocks:
		return &model.Value{Items: items}, nil
	}
	elements := make([]cty.Value, len(items))
	for i, item := range items {
		elements[i] = item.Cty
	}
	return b.leaf(cty.TupleVal(elements), sensitive), nil
}
