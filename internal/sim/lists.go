package sim

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// pageSize is the most that Compute Engine returns at once.
const pageSize = 500

// list is a page of one of Compute Engine's collections.
type list[T any] struct {
	Items         []T    `json:"items,omitempty"`
	NextPageToken string `json:"nextPageToken,omitempty"`
}

// aggregated is a page of a collection across zones or regions.
type aggregated[T any] struct {
	Items         map[string]map[string][]T `json:"items,omitempty"`
	NextPageToken string                    `json:"nextPageToken,omitempty"`
}

func aggregate[T any](page []T, next, collection string, scope func(T) string) aggregated[T] {
	reply := aggregated[T]{Items: map[string]map[string][]T{}, NextPageToken: next}
	for _, item := range page {
		key := scope(item)
		reply.Items[key] = map[string][]T{collection: append(reply.Items[key][collection], item)}
	}
	return reply
}

// listQuery is the paging and filter of a list request.
type listQuery struct {
	from, size int
	// terms must all match, or with either set, one of them.
	terms  []filterTerm
	either bool
}

type filterTerm struct {
	field   string
	pattern *regexp.Regexp
	negated bool
}

// A filter here is comparisons, perhaps in parentheses, joined all by AND or all by OR.
var termPattern = lazyPattern(`\s*(AND|OR)?\s*\(*\s*([\w.]+)\s*(eq |ne |!=|=|:)\s*(?:"([^"]*)"|'([^']*)'|([^\s()]+))\s*\)*(.*)`)

func parseListQuery(call *call) (q listQuery, err error) {
	q.from, err = strconv.Atoi(cmp.Or(call.Query.Get("pageToken"), "0"))
	if err != nil || q.from < 0 {
		return q, invalid("Invalid value for field 'pageToken'.")
	}
	q.size, err = strconv.Atoi(cmp.Or(call.Query.Get("maxResults"), "0"))
	if err != nil || q.size < 0 {
		return q, invalid("Invalid value for field 'maxResults'.")
	}
	q.size = min(cmp.Or(q.size, pageSize), pageSize)

	filter := call.Query.Get("filter")
	for rest := filter; strings.TrimSpace(rest) != ""; {
		parts := termPattern().FindStringSubmatch(rest)
		if parts == nil {
			return q, invalid("Invalid value for field 'filter': '%s'. Invalid list filter expression.", filter)
		}
		conjunction, field, operator := parts[1], parts[2], strings.TrimSpace(parts[3])
		value := cmp.Or(parts[4], parts[5], parts[6]) // In double quotes, in single quotes, or bare.
		if operator != "eq" && operator != "ne" {
			value = strings.ReplaceAll(regexp.QuoteMeta(value), `\*`, ".*")
		}
		pattern, err := regexp.Compile("^(?:" + value + ")$")
		if err != nil {
			return q, invalid("Invalid value for field 'filter': '%s'. %v.", filter, err)
		}
		q.terms = append(q.terms, filterTerm{field, pattern, operator == "ne" || operator == "!="})
		q.either = q.either || conjunction == "OR"
		rest = parts[7]
	}
	return q, nil
}

func (q listQuery) matches(item any) bool {
	if len(q.terms) == 0 {
		return true
	}
	doc := convert[document](item)
	holding := 0
	for _, term := range q.terms {
		value, _ := doc.get(term.field)
		if term.pattern.MatchString(fmt.Sprint(cmp.Or(value, any("")))) != term.negated {
			holding++
		}
	}
	return holding == len(q.terms) || (q.either && holding > 0)
}

// pageOf returns the views of the items on the query's page, and the next page's token.
func pageOf[S, T any](q listQuery, items []S, view func(S) T) (page []T, next string) {
	for i := q.from; i < len(items); i++ {
		if len(page) == q.size {
			return page, strconv.Itoa(i)
		}
		if v := view(items[i]); q.matches(v) {
			page = append(page, v)
		}
	}
	return page, ""
}

// collection serves the list and get methods of resources that all returns.
// nameOf gives an item's name, which the get method finds in the path's {name}.
func collection[T any](path, kind string, all func(*Cloud, *call) []T, nameOf func(T) string) []route {
	listAll := func(c *Cloud, call *call) (any, error) {
		items := all(c, call)
		query, err := parseListQuery(call)
		return deferred(func() any {
			page, next := pageOf(query, items, func(item T) T { return item })
			return list[T]{page, next}
		}), err
	}
	getOne := func(c *Cloud, call *call) (any, error) {
		for _, item := range all(c, call) {
			if nameOf(item) == call.vars["name"] {
				return item, nil
			}
		}
		return nil, call.resourceNotFound()
	}
	return []route{
		{pattern: "GET " + computePath + path, name: kind + ".list", permission: "compute." + kind + ".list", handle: listAll},
		{pattern: "GET " + computePath + path + "/{name}", name: kind + ".get", permission: "compute." + kind + ".get", handle: getOne},
	}
}

// wanted reports whether a call to a collection concerns the item with this name, to save building the others.
func (c *call) wanted(name string) bool { return cmp.Or(c.vars["name"], name) == name }

// resourceNotFound is Compute Engine's 404 for the resource in the call's path.
func (c *call) resourceNotFound() error {
	_, path, _ := strings.Cut(c.Path, "/projects/")
	return notFound("The resource 'projects/%s' was not found", path)
}
