// Package logparse finds the errors that still stand at the end of a log, in one
// pass and bounded memory. It knows the shapes of Terraform's, gcloud's,
// Pulumi's and Config Connector's output, and nothing of what errors mean.
package logparse

import "bytes"

// Entry is one message. Its Text may hold secrets and terminal escapes.
type Entry struct {
	// Text has the message's lines, without what the log put around them.
	Text string
	// About is the resource or command that the message concerns, if known.
	About string
	// Line is where the message starts, from 1.
	Line int
}

// Summary is what a log comes to. Each list is in the log's order, and has
// one entry for messages that differ only in their numbers.
type Summary struct {
	// Errors are marked as errors and not followed by a success.
	Errors []Entry
	// Prose is unmarked text, which in a paste is the error itself.
	Prose []Entry
	// Asides are warnings and debug output. They are given only for a paste.
	Asides []Entry
	// Paste is true for a few lines, which someone will have picked out.
	Paste bool
	// Succeeded is true if the log ends in a success with no error standing.
	Succeeded bool
}

const (
	// pieceSize is how much of a long line is looked at at once.
	pieceSize = 8 << 10
	// pasteLines and pasteBytes are the most that a paste has.
	pasteLines = 30
	pasteBytes = 64 << 10
)

// Scanner reads a log, in UTF-8, as it is written. The zero Scanner is ready
// for use. It is not safe for concurrent use.
type Scanner struct {
	// partial is the part of a line that has no end yet.
	partial []byte
	// midLine is true once a piece of the current line has been read.
	midLine bool
	afterCR bool
	read    int64
	parser  parser
}

// Write reads more of the log. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	s.read += int64(len(p))
	for rest := p; len(rest) > 0; {
		if s.afterCR && rest[0] == '\n' {
			rest, s.afterCR = rest[1:], false
			continue
		}
		window := rest[:min(len(rest), pieceSize-len(s.partial))]
		end := lineEnd(window)
		if s.afterCR = end >= 0 && window[end] == '\r'; end < 0 {
			s.partial, rest = append(s.partial, window...), rest[len(window):]
			if len(s.partial) == pieceSize {
				s.cutPiece()
			}
			continue
		}
		line := window[:end]
		if len(s.partial) > 0 {
			line = append(s.partial, line...)
		}
		s.parser.piece(line, s.midLine)
		s.partial, s.midLine, rest = s.partial[:0], false, rest[end+1:]
	}
	return len(p), nil
}

// lineEnd returns the index of the first CR or LF in p, or -1. Spinners end
// their lines with a bare CR.
func lineEnd(p []byte) int {
	// Looking a short way first keeps a log of bare CRs from being searched far for each.
	for from, to := 0, 256; from < len(p); from, to = to, to*4 {
		part := p[from:min(to, len(p))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		}
		if lf >= 0 {
			return from + lf
		}
	}
	return -1
}

// cutPiece reads the start of a long line, breaking it where that does least harm.
func (s *Scanner) cutPiece() {
	const half = pieceSize / 2
	cut := pieceSize
	for _, mark := range []string{`\n`, "Error: ", "ERROR: ", " "} {
		if i := bytes.Index(s.partial[half:], []byte(mark)); i >= 0 {
			cut = half + i
			break
		}
	}
	s.parser.piece(s.partial[:cut], s.midLine)
	s.partial, s.midLine = s.partial[:copy(s.partial, s.partial[cut:])], true
}

// Summary ends the log and returns what it comes to.
func (s *Scanner) Summary() Summary {
	if len(s.partial) > 0 {
		s.parser.piece(s.partial, s.midLine)
		s.partial = nil
	}
	p := &s.parser
	p.close()
	summary := Summary{Errors: p.errors.entries(), Prose: p.prose.entries(), Paste: p.filled <= pasteLines && s.read <= pasteBytes}
	summary.Succeeded = p.finished && len(summary.Errors) == 0
	if summary.Paste && !p.finished {
		summary.Asides = p.asides.entries()
	}
	return summary
}
