package logparse

import "bytes"

// run is how the work that a log tells of is going.
type run struct {
	// finished is true while the last thing to happen was the good end of a run.
	finished bool
	deleting bool
	// nested is true once an error has said that it quotes a Terraform log.
	nested bool
	// pulumiStart is the line where Pulumi's latest run began.
	pulumiStart int
	// outdated holds the errors that a success followed. If the job then fails,
	// that success was of something else, and they stand again.
	outdated store
}

// readMilestone takes a line that says how a run is going or how it ended.
func (p *parser) readMilestone(l line) {
	if l.kind == progress && p.boxed {
		return
	}
	p.closeMessage()
	p.asideKind, p.boxed = plain, false
	if p.run.nested && l.by == terraform {
		return
	}
	switch l.kind {
	case progress:
		p.readProgress(l)
	case jobFailed:
		p.run.finished = false
		if p.errors.count() == 0 {
			p.errors, p.run.outdated = p.run.outdated, store{}
		}
	default:
		p.readEnd(l)
	}
}

// readProgress drops the errors of a resource once its work is complete.
func (p *parser) readProgress(l line) {
	p.run.finished = false
	p.run.deleting = contains(l.text, "estroying")
	if l.by == pulumi {
		p.run.pulumiStart = p.lineNumber
	}
	if !contains(l.text, " complete after ") || !p.mayReviewErrors() {
		return
	}
	text := l.text
	if message, isJSON := jsonField(text, "@message"); isJSON {
		text = message
	}
	address, _, _ := bytes.Cut(text, []byte(": "))
	deleted := contains(text, "Destruction")
	p.errors.remove(func(r *record) bool { return r.deleting == deleted && bytes.Equal(r.about, address) })
}

// mayReviewErrors reports whether to hold the errors against one more success.
// A log with many errors and very many successes would cost their product, so
// past an allowance only a short list of errors is still reviewed.
func (p *parser) mayReviewErrors() bool {
	const allowance, shortList = 5_000_000, 16
	p.errorsReviewed += int64(p.errors.count())
	return p.errors.count() > 0 && (p.errors.count() <= shortList || p.errorsReviewed <= allowance)
}

// readEnd takes the last line of a run that worked.
func (p *parser) readEnd(l line) {
	switch {
	case l.kind != planned:
		p.dropOutdatedErrors(l)
	case l.by == pulumi && p.errors.lastLine < p.run.pulumiStart:
		// Pulumi ends a failed run with the same words, but then that run has errors.
		p.errors = store{}
	}
	p.run.finished, p.skipLine = true, true
	p.prose = store{}
	if !p.report.seen {
		p.quotations = store{}
	}
}

// dropOutdatedErrors drops the errors that a success makes good.
func (p *parser) dropOutdatedErrors(success line) {
	p.run.nested = false
	if !p.mayReviewErrors() {
		return
	}
	subject := subjectOf(success.text, success.by)
	// Cleaning up after a failed create does not make that create good.
	sameDirection := func(r *record) bool { return success.kind != destroyed || r.deleting }

	// An error of the same tool has been tried again, unless it names another resource.
	p.errors.remove(func(r *record) bool {
		if r.by != success.by || !sameDirection(r) {
			return false
		}
		return r.by == gcloud || len(r.about) == 0 || bytes.Equal(r.about, subject)
	})
	if success.by == connector {
		return
	}
	// Only Terraform's own success says anything of an error on one of its resources.
	p.errors.moveTo(&p.run.outdated, func(r *record) bool {
		onTerraformResource := r.by == terraform && len(r.about) > 0
		return sameDirection(r) && (success.by == terraform || !onTerraformResource)
	})
}
