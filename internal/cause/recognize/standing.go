package recognize

// readsAsFailure reports whether the words around a match say that something
// went wrong. Documentation, listings and command lines name the same things
// as errors do.
func readsAsFailure(folded string, at span, standing Standing) bool {
	const near = 160
	around := folded[max(0, at.start-near):min(len(folded), at.end+near)]
	switch standing {
	case Marked:
		return true
	case Passing:
		// In a trace of requests, a 404 is how a client learns that it has something to create.
		return containsAny(around, failureWords...) && !containsAny(folded, `"code": 404`, `"code":404`)
	}
	return containsAny(around, failureWords...) || containsAny(around, complaintWords...)
}

// failureWords say outright that something failed.
var failureWords = []string{
	"error:", "error 4", "error 5", "error waiting", "errors:", "failed", "denied", "exceeded", "violated", "exhausted", "insufficient",
	"gce stockout", "state:stockout", "code=", "message:", `message":`, "detail:", `detail":`, "forbidden", "badrequest", "try again",
	"were brought up", "connection refused",
}

// complaintWords are usual in an error, and not rare elsewhere.
var complaintWords = []string{
	"error", "fail", "not ", `n"t `, "no ", "must ", "should ", "invalid", "unsupported", "require", "missing", "violat", "exceed",
	"timeout", "timed out", "conflict", "overlap", "already", "unhealthy", "currently", "unavailable", "incompatible", "removed",
	"disabled", "deleted", "expired", "too ", "only ", "unable", "crash", "panic", "in progress", "prohibited", "is short",
	"more than", "less than", "at least", "without", "to reserve", "problem", "has state", "is closing", "inconsistent", "immutable",
	"mismatch", "unreachable",
}
