package sim

import "strings"

// mask is the `fields` parameter of a request: the parts of the reply that are
// wanted, by name or "*". A nil mask wants everything.
type mask map[string]mask

// parseMask reads selections such as "items(name,status/isStable),nextPageToken"
// up to an unmatched closing parenthesis, which it returns with what follows.
func parseMask(text string) (m mask, rest string) {
	m = mask{}
	for rest = text; rest != "" && rest[0] != ')'; rest = strings.TrimPrefix(rest, ",") {
		end := strings.IndexAny(rest+",", ",()")
		path, inner := rest[:end], mask(nil)
		rest = rest[end:]
		if strings.HasPrefix(rest, "(") {
			inner, rest = parseMask(rest[1:])
			rest = strings.TrimPrefix(rest, ")")
		}
		m.add(strings.Split(strings.ReplaceAll(strings.TrimSpace(path), ".", "/"), "/"), inner)
	}
	return m, rest
}

func (m mask) add(path []string, inner mask) {
	if len(path) == 1 {
		m[path[0]] = inner
		return
	}
	if m[path[0]] == nil {
		m[path[0]] = mask{}
	}
	m[path[0]].add(path[1:], inner)
}

// apply removes from decoded JSON what is not wanted.
func (m mask) apply(value any) any {
	if m == nil {
		return value
	}
	if items, ok := value.([]any); ok {
		for _, item := range items {
			m.apply(item)
		}
	}
	doc := asDocument(value)
	for name, field := range doc {
		inner, wanted := m[name]
		if !wanted {
			inner, wanted = m["*"]
		}
		if wanted {
			inner.apply(field)
		} else {
			delete(doc, name)
		}
	}
	return value
}
