package redact

import (
	"cmp"
	"io"
	"slices"
	"strings"
)

// shortest is the length below which a value would match too much else to be masked.
const shortest = 4

// Writer masks known values in whatever is written to it. A value must come
// within one Write.
type Writer struct {
	// Out is the underlying writer.
	Out      io.Writer
	replacer *strings.Replacer
}

// NewWriter returns a Writer that masks values on their way to out.
func NewWriter(out io.Writer, values []string) *Writer {
	var pairs []string
	for _, value := range slices.SortedFunc(slices.Values(values), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if len(value) >= shortest {
			pairs = append(pairs, value, "(sensitive)")
		}
	}
	return &Writer{Out: out, replacer: strings.NewReplacer(pairs...)}
}

func (w *Writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.Out, w.replacer.Replace(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
