package planfile

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"

	"slipway/internal/tf/jsonvalue"
	"slipway/internal/tf/model"
)

const (
	// maxShared bounds the tables of shared names and leaves.
	maxShared = 20_000
	// maxSharedLength is the length of the longest leaf that is worth sharing.
	maxSharedLength = 200
	// argumentsPerValue is how many entries of a block take the memory of one value.
	argumentsPerValue = 8

	knownAfterApply = "it is known only after apply"
)

// bodyReader builds the bodies of instances. A fleet repeats the same few
// words, so equal names and leaves are held once.
type bodyReader struct {
	decoder *jsontext.Decoder
	budget  *jsonvalue.Budget
	names   map[string]string
	leaves  map[string]*model.Value
	unknown *model.Value
}

func newBodyReader(budget *jsonvalue.Budget) *bodyReader {
	return &bodyReader{
		decoder: jsonvalue.Open(nil), budget: budget,
		names: map[string]string{}, leaves: map[string]*model.Value{},
		unknown: &model.Value{Cty: cty.DynamicVal, Why: knownAfterApply},
	}
}

func (b *bodyReader) open(raw jsontext.Value) {
	b.decoder.Reset(bytes.NewBuffer(raw), b.decoder.Options())
}

func (b *bodyReader) mask(raw jsontext.Value) (*jsonvalue.Mask, error) {
	if !bytes.Contains(raw, []byte("true")) {
		return nil, nil
	}
	b.open(raw)
	return jsonvalue.ReadMask(b.decoder, b.budget)
}

// body builds a resource's value from its JSON and the masks that go with it.
func (b *bodyReader) body(raw jsontext.Value, unknown *jsonvalue.Mask, rawSensitive jsontext.Value) (*model.Value, error) {
	sensitive, err := b.mask(rawSensitive)
	if err != nil {
		return nil, err
	}
	if raw.Kind() != '{' {
		raw = jsontext.Value("{}")
	}
	b.open(raw)
	return b.block(unknown, sensitive)
}

func (b *bodyReader) sharedName(name string) string {
	if shared, ok := b.names[name]; ok {
		return shared
	}
	if len(b.names) < maxShared {
		b.names[name] = name
	}
	return name
}

func (b *bodyReader) block(unknown, sensitive *jsonvalue.Mask) (*model.Value, error) {
	block := &model.Value{Args: map[string]*model.Value{}}
	err := jsonvalue.Members(b.decoder, func(name string) error {
		value, err := b.argument(unknown.Part(name), sensitive.Part(name))
		if value != nil {
			block.Args[b.sharedName(name)] = value
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for name := range unknown.WholeParts() {
		block.Args[b.sharedName(name)] = b.unknown
	}
	return block, b.budget.Spend(1 + len(block.Args)/argumentsPerValue)
}

// argument reads the next value. It returns nil for null and for an empty list.
func (b *bodyReader) argument(unknown, sensitive *jsonvalue.Mask) (*model.Value, error) {
	kind := b.decoder.PeekKind()
	switch {
	case unknown.Whole():
		return b.unknown, b.decoder.SkipValue()
	case kind == 'n':
		return nil, b.decoder.SkipValue()
	case kind == '[':
		return b.list(unknown, sensitive)
	case unknown != nil || sensitive != nil:
		return b.leaf(b.decoder, unknown, sensitive)
	}
	return b.sharedLeaf()
}

func (b *bodyReader) leaf(d *jsontext.Decoder, unknown, sensitive *jsonvalue.Mask) (*model.Value, error) {
	value, err := jsonvalue.Read(d, unknown, b.budget)
	return newLeaf(value, sensitive), err
}

// sharedLeaf reads a value that is known and not sensitive.
func (b *bodyReader) sharedLeaf() (*model.Value, error) {
	raw, err := b.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	if shared := b.leaves[string(raw)]; shared != nil {
		return shared, nil
	}
	leaf, err := b.leaf(jsonvalue.Open(raw), nil, nil)
	if len(raw) < maxSharedLength && len(b.leaves) < maxShared {
		b.leaves[string(raw)] = leaf
	}
	return leaf, err
}

func newLeaf(value cty.Value, sensitive *jsonvalue.Mask) *model.Value {
	leaf := &model.Value{Cty: value, Sensitive: sensitive != nil}
	if !value.IsWhollyKnown() {
		leaf.Why = knownAfterApply
	}
	return leaf
}

// list reads an array. One that holds objects is a list of blocks.
func (b *bodyReader) list(unknown, sensitive *jsonvalue.Mask) (*model.Value, error) {
	var items []*model.Value
	hasBlocks := false
	err := jsonvalue.Elements(b.decoder, func(index int) error {
		item, err := b.item(unknown.Element(index), sensitive.Element(index))
		if err != nil {
			return err
		}
		hasBlocks = hasBlocks || item.Args != nil
		items = append(items, item)
		return nil
	})
	if err != nil || len(items) == 0 {
		return nil, err
	}
	if hasBlocks {
		return &model.Value{Items: items}, nil
	}
	elements := make([]cty.Value, len(items))
	for i, item := range items {
		elements[i] = item.Cty
	}
	return newLeaf(cty.TupleVal(elements), sensitive), nil
}

func (b *bodyReader) item(unknown, sensitive *jsonvalue.Mask) (*model.Value, error) {
	if b.decoder.PeekKind() == '{' && !unknown.Whole() {
		return b.block(unknown, sensitive)
	}
	return b.leaf(b.decoder, unknown, sensitive)
}
