package eval

import (
	"bytes"
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"

	"slipway/internal/base/lazy"
)

const saveAsUTF8 = "Save the whole file as UTF-8."

var spacedHeredoc = lazy.Regexp(`^<<-?[\w-]+[ \t]+\r?\n`)

// nameStrayText rewords a syntax error that is caused by an invisible character,
// or by text that is not HCL at all. source is the whole file.
func nameStrayText(d *hcl.Diagnostic, source []byte) {
	if d.Subject == nil || d.Subject.Start.Byte >= len(source) || isLimitError(d) {
		return
	}
	rest := source[d.Subject.Start.Byte:]
	c, _ := utf8.DecodeRune(rest)
	isInvisible := c >= utf8.RuneSelf && (unicode.IsSpace(c) || unicode.Is(unicode.Cf, c))
	switch {
	case bytes.IndexByte(rest[:min(len(rest), 8)], 0) >= 0:
		d.Summary = "Invalid character encoding"
		d.Detail = "This looks like UTF-32, or UTF-16 that has no byte order mark or was appended to another encoding. " + saveAsUTF8
	case c == '\ufeff':
		d.Summary = "Invalid character"
		d.Detail = "There is a byte order mark here, as when two files are joined. Delete it."
	case isInvisible:
		d.Summary = "Invalid character"
		d.Detail = fmt.Sprintf("There is an invisible %U in column %d, as when text is copied from a web page. Use an ordinary space.",
			c, d.Subject.Start.Column)
	case spacedHeredoc().Match(rest):
		d.Summary = "Spaces after a heredoc's marker"
		d.Detail = "The line must end right after the marker. Delete the spaces."
	case bytes.HasPrefix(rest, []byte("```")):
		d.Summary = "Markdown in the file"
		d.Detail = "Delete the lines that start with three backticks."
	case bytes.HasPrefix(rest, []byte("<<<<<<< ")):
		d.Summary = "Unresolved merge conflict"
		d.Detail = "Keep one side of the conflict, and delete the lines that mark it."
	}
}
