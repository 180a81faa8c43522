package jsonvalue

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// A value in memory takes some hundred bytes, and can be written in two. What
// Terraform writes is mostly names and nulls, so a real document of any size
// stays within this allowance.
const (
	baseValues  = 300_000
	valuesPerMB = 20_000
)

// LimitError says which limit a document is past.
type LimitError struct{ predicate string }

func (e *LimitError) Error() string { return e.predicate }

// Budget counts the values that are kept in memory for one document.
type Budget struct {
	document *jsontext.Decoder
	spent    int64
	err      error
}

// NewBudget returns a budget that grows as more of document is read.
func NewBudget(document *jsontext.Decoder) *Budget { return &Budget{document: document} }

// Spend accounts for that many more values, and returns Err.
func (b *Budget) Spend(values int) error {
	b.spent += int64(values)
	allowed := baseValues + b.document.InputOffset()*valuesPerMB/(1<<20)
	if b.spent > allowed && b.err == nil {
		b.err = &LimitError{fmt.Sprintf("holds more values than the limit of %d, plus %d for each MB of its size", baseValues, valuesPerMB)}
	}
	return b.err
}

// Err returns a *LimitError once too much has been spent.
func (b *Budget) Err() error { return b.err }

// Pieces returns an upper bound on the number of members and elements in raw.
func Pieces(raw []byte) int {
	return bytes.Count(raw, []byte("{")) + bytes.Count(raw, []byte("[")) + bytes.Count(raw, []byte(","))
}
