package random

import (
	"math/rand/v2"
)

// A chooser is a source of random choices.
type chooser interface {
	Intn(n int) int
	Perm(n int) []int
}

// stableChooser makes choices from ChaCha8's output, which is specified; the way the
// standard library turns that into choices is not.
type stableChooser struct{ *rand.ChaCha8 }

func (s stableChooser) Intn(n int) int { return int(s.Uint64() % uint64(n)) }

func (s stableChooser) Perm(n int) []int {
	order := make([]int, n)
	for i := range order {
		j := s.Intn(i + 1)
		order[i], order[j] = order[j], i
	}
	return order
}

func pick[T any](choices chooser, from []T) T { return from[choices.Intn(len(from))] }
