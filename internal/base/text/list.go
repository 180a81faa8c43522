package text

import (
	"fmt"
	"strings"
)

// List returns "a, b and c". A long list ends in "and 7 more".
func List(items []string) string {
	const most = 6
	count := len(items)
	switch {
	case count > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), count-(most-1))
	case count > 1:
		return strings.Join(items[:count-1], ", ") + " and " + items[count-1]
	}
	return strings.Join(items, "")
}
