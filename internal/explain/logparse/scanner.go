// Package logparse finds the errors that still stand at the end of a log, in one
// pass and bounded memory. It knows the shapes of Terraform's, gcloud's,
// Pulumi's and Config Connector's output, and of a bug report that quotes
// them. It knows nothing of what errors mean.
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
	// Quotations are what a writer has set off from their own words, as one does with an error.
	Quotations []Entry
	// Prose is unmarked text, which in a paste is the error itself.
	Prose []Entry
	// Asides are warnings and debug output. They are given only for a paste or a report.
	Asides []Entry
	// Paste is true for a few lines, which someone will have picked out.
	Paste bool
	// Report is true if someone's own words or Markdown are mixed in.
	Report bool
	// Succeeded is true if the log ends in a success with no error standing.
	Succeeded bool
}

const (
	// pieceSize is how much of a long line is looked at at once.
	pieceSize = 8 << 10
	// pasteLines and pasteBytes are the most that a paste has.
	pasteLines = 30
	pasteBytes = 64 << 10
	// reportBytes is how far into a text a writer's own words are looked for.
	reportBytes = 1 << 20
)

// Scanner reads a log, in UTF-8, as it is written. The zero Scanner is ready
// for use. It is not safe for concurrent use.
type Scanner struct {
	// partial is the part of a line that has no end yet.
	partial []byte
	// midLine is true once a piece of the current line has been read.
	midLine bool
	afterCR bool
	parser  parser
}

// Write reads more of the log. It never fails.
func (s *Scanner) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		rest = rest[s.readLine(rest):]
	}
	return len(p), nil
}

// readLine reads p up to the end of a line, or of a piece of a long one. It returns the bytes used.
func (s *Scanner) readLine(p []byte) int {
	endsCRLF := s.afterCR && p[0] == '\n'
	s.afterCR = false
	if endsCRLF {
		return 1
	}
	window := p[:min(len(p), pieceSize-len(s.partial))]
	end := lineEnd(window)
	if end < 0 {
		s.partial = append(s.partial, window...)
		if len(s.partial) == pieceSize {
			s.cutPiece()
		}
		return len(window)
	}
	line := window[:end]
	if len(s.partial) > 0 {
		line = append(s.partial, line...)
	}
	s.parser.read(line, s.midLine)
	s.partial, s.midLine = s.partial[:0], false
	s.afterCR = window[end] == '\r'
	return end + 1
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
	s.parser.read(s.partial[:cut], s.midLine)
	kept := copy(s.partial, s.partial[cut:])
	s.partial, s.midLine = s.partial[:kept], true
}

// Summary ends the log and returns what it comes to.
func (s *Scanner) Summary() Summary {
	if len(s.partial) > 0 {
		s.parser.read(s.partial, s.midLine)
		s.partial = nil
	}
	return s.parser.summary()
}
