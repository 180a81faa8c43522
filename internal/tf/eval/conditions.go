package eval

import (
	"strings"
)

// holds checks the conditions of the thing at address, and reports false if
// one is known to fail. A lenient reader leaves them to Terraform.
func (s *scope) holds(conditions []condition, address string) bool {
	if s.ev.root.options.Lenient {
		return true
	}
	ok := true
	for _, c := range conditions {
		at := c.test.Range()
		test := expose(s.eval(c.test), at)
		switch passed, isBool := test.Bool(); {
		case passed, test.Failed:
		case test.Unknown():
			s.ev.result.Undecided = append(s.ev.result.Undecided, Extra{Kind: c.kind, Address: address, Range: at})
		case !isBool:
			s.ev.fail(errorAt(at, "Invalid condition", "A condition must be true or false."))
		default:
			message := expose(s.eval(c.message), at)
			words, known := message.Text()
			if message.Sensitive {
				words = "The message is not shown, because it holds a sensitive value."
			} else if !known {
				words = "The condition is false."
			}
			s.ev.fail(errorAt(at, "Failed "+c.kind, "%s: %s", address, strings.TrimSpace(words)))
			ok = false
		}
	}
	return ok
}
