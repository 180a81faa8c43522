package check

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"slipway/internal/base/text"
	"slipway/internal/cause"
)

// This file reads the two ways to leave a cause out: --skip, and comments in the files.

// ParseSkip reads the values of --skip, each of which may be a comma-separated list.
func ParseSkip(values []string) ([]cause.ID, error) {
	var ids []cause.ID
	for _, name := range strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " ")) {
		if _, known := cause.Lookup(cause.ID(name)); known {
			ids = append(ids, cause.ID(name))
			continue
		}
		if nearest := text.Nearest(name, causeNames()); nearest != "" {
			return nil, fmt.Errorf("there is no cause %q (did you mean %q?)", name, nearest)
		}
		return nil, fmt.Errorf("there is no cause %q", name)
	}
	return ids, nil
}

func causeNames() (names []string) {
	for _, entry := range cause.All() {
		names = append(names, string(entry.ID))
	}
	return names
}

const ignoreMark = "slipway:ignore"

type line struct {
	file   string
	number int
}

// ignoreComments holds what the comments of the form "slipway:ignore CAUSE[,CAUSE] reason" say.
type ignoreComments struct {
	byLine map[line][]cause.ID
	// mistakes reports each name that is no cause, since it would silence nothing.
	mistakes []Finding
}

func readIgnoreComments(files map[string]*hcl.File) *ignoreComments {
	comments := &ignoreComments{byLine: map[line][]cause.ID{}}
	for name, file := range files {
		if file != nil && bytes.Contains(file.Bytes, []byte(ignoreMark)) && !strings.HasSuffix(name, ".json") {
			comments.read(name, file.Bytes)
		}
	}
	return comments
}

// read adds the comments of one file. Each speaks for the line that it ends, or else for the next line of code.
func (c *ignoreComments) read(file string, source []byte) {
	tokens, _ := hclsyntax.LexConfig(source, file, hcl.InitialPos) // Comments are found in broken files too.
	var forNextLine []cause.ID
	lastCodeLine := 0
	for _, token := range tokens {
		here := line{file, token.Range.Start.Line}
		switch {
		case token.Type == hclsyntax.TokenNewline:
		case token.Type != hclsyntax.TokenComment:
			c.add(here, forNextLine)
			lastCodeLine, forNextLine = here.number, nil
		case lastCodeLine == here.number:
			c.add(here, c.causesIn(string(token.Bytes), here))
		default:
			forNextLine = append(forNextLine, c.causesIn(string(token.Bytes), here)...)
		}
	}
}

func (c *ignoreComments) add(at line, ids []cause.ID) {
	if len(ids) > 0 {
		c.byLine[at] = append(c.byLine[at], ids...)
	}
}

// causesIn returns the causes in an ignore comment, or none for another comment.
func (c *ignoreComments) causesIn(comment string, at line) (ids []cause.ID) {
	rest, marked := strings.CutPrefix(strings.Trim(comment, "#/* \t\r\n"), ignoreMark)
	if !marked {
		return nil
	}
	// The list of causes is the first word, once the spaces after its commas are gone.
	list := ""
	if words := strings.Fields(strings.ReplaceAll(strings.TrimLeft(rest, ":="), ", ", ",")); len(words) > 0 {
		list = strings.TrimRight(words[0], ":,")
	}
	for name := range strings.SplitSeq(list, ",") {
		if _, known := cause.Lookup(cause.ID(name)); known {
			ids = append(ids, cause.ID(name))
			continue
		}
		c.mistakes = append(c.mistakes, Finding{
			Cause: cause.ConfigInvalid, Severity: Warning, File: at.file, Line: at.number,
			Message: text.Line(fmt.Sprintf("This comment ignores nothing: there is no cause %q.%s", name, text.DidYouMean(name, causeNames()))),
			Fix:     "Name the cause as the finding does:\n  # " + ignoreMark + " " + cmp.Or(text.Nearest(name, causeNames()), "CAUSE"),
		})
	}
	return ids
}

// silences reports whether a comment names the finding's cause, on its own line or on that of its resource.
func (c *ignoreComments) silences(f found) bool {
	resource := line{f.source.Range.Filename, f.source.Range.Start.Line}
	return slices.Contains(c.byLine[line{f.File, f.Line}], f.Cause) || slices.Contains(c.byLine[resource], f.Cause)
}
