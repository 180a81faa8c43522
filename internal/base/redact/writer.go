package redact

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"sync"

	"slipway/internal/base/lazy"
)

// Writer hides known values in whatever is written to it. A value, and a JSON
// document, must come within one Write. JSON stays valid.
type Writer struct {
	// Out is the underlying writer.
	Out    io.Writer
	hidden *hiddenValues
}

// hiddenValues is what one or more Writers hide.
type hiddenValues struct {
	mu     sync.Mutex
	values []string
	mask   *Mask
}

// NewWriter returns a Writer that hides values on their way to out.
func NewWriter(out io.Writer, values []string) *Writer {
	w := &Writer{Out: out, hidden: &hiddenValues{}}
	w.Hide(values)
	return w
}

// To returns a Writer to out that hides whatever w does, now or later.
func (w *Writer) To(out io.Writer) *Writer { return &Writer{Out: out, hidden: w.hidden} }

// Hide adds to the values that are hidden. It is safe to call while others write.
func (w *Writer) Hide(values []string) {
	w.hidden.mu.Lock()
	defer w.hidden.mu.Unlock()
	w.hidden.values = append(w.hidden.values, values...)
	w.hidden.mask = NewMask(w.hidden.values, "(sensitive)")
}

func (w *Writer) Write(p []byte) (int, error) {
	w.hidden.mu.Lock()
	mask := w.hidden.mask
	w.hidden.mu.Unlock()
	replace := mask.Replace
	if isJSONDocument(p) {
		replace = mask.replaceInJSON
	}
	if _, err := io.WriteString(w.Out, replace(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

func isJSONDocument(p []byte) bool { return json.Valid(p) && (p[0] == '{' || p[0] == '[') }

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// userKeys are the keys whose values a user chose. Under another key, a word
// such as "error" is slipway's own even if a secret is spelled the same.
var userKeys = []string{"name", "project", "location", "cluster", "pool", "value"}

// replaceInJSON hides the values within a document's strings, and keeps its layout.
func (m *Mask) replaceInJSON(document string) string {
	var out strings.Builder
	copied, key := 0, ""
	for _, at := range jsonString().FindAllStringIndex(document, -1) {
		start, end := at[0], at[1]
		var text string
		_ = json.Unmarshal([]byte(document[start:end]), &text) // The document is valid.
		masked := m.Replace(text)
		if strings.HasPrefix(document[end:], ":") {
			key = text
		} else if slices.Contains(userKeys, key) && m.isSecret(text) {
			masked = m.mark
		}
		if masked != text {
			encoded, _ := json.Marshal(masked) // Any string can be encoded.
			out.WriteString(document[copied:start] + string(encoded))
			copied = end
		}
	}
	return out.String() + document[copied:]
}
