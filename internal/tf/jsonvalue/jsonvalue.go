// Package jsonvalue reads the JSON of Terraform's plans and states as a stream,
// within a limit on the memory that a document can make its reader use.
package jsonvalue

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"slipway/internal/base/text"
	"slipway/internal/tf/model"
)

// NewDecoder returns a decoder that is as tolerant as Terraform's own.
func NewDecoder(r io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Open returns a decoder of raw.
func Open(raw []byte) *jsontext.Decoder { return NewDecoder(bytes.NewBuffer(raw)) }

// Members calls read for each member of the object that comes next. read must
// consume the member's value. A null counts as an empty object.
func Members(d *jsontext.Decoder, read func(name string) error) error {
	return container(d, '{', func(int) error {
		name, err := d.ReadToken()
		if err != nil {
			return err
		}
		return read(name.String())
	})
}

// Elements calls read for each element of the array that comes next. read must
// consume the element. A null counts as an empty array.
func Elements(d *jsontext.Decoder, read func(index int) error) error {
	return container(d, '[', read)
}

func container(d *jsontext.Decoder, opening jsontext.Kind, read func(index int) error) error {
	if d.StackDepth() > model.MaxNesting {
		return &LimitError{fmt.Sprintf("has a value that is nested deeper than the limit of %d", model.MaxNesting)}
	}
	token, err := d.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != opening {
		return &json.SemanticError{JSONPointer: d.StackPointer()}
	}
	for index := 0; d.PeekKind() != '}' && d.PeekKind() != ']'; index++ {
		if err := read(index); err != nil {
			return err
		}
	}
	_, err = d.ReadToken()
	return err
}

// Explain words an error met in a document, which is "plan" or "state". The
// JSON library's own messages are not used, because they can quote a secret.
func Explain(document string, err error) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return fmt.Errorf("the %s %w", document, limit)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the %s's JSON ends too soon: the file is cut short", document)
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("the %s is not valid JSON at byte %d", document, syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the %s is not as Terraform writes it at %.200s", document, text.Line(string(semantic.JSONPointer)))
	}
	return err
}
