// Package cause is the catalogue of reasons why work on a GKE cluster fails.
// check finds them beforehand and explain afterwards, under the same ids.
//
// To add a cause, declare it in the file of its topic. Then regenerate
// docs/reference/causes.md with: go test ./internal/cause -update
package cause

// ID names a cause in output and in --skip. Released ids never change.
type ID string

// Entry is what is true of a cause in general.
type Entry struct {
	ID    ID
	Title string
	// Happens says what goes wrong, and Fix what to do when no more is known.
	Happens, Fix string
	// Knowable is true if the cause can be seen before anything is created.
	Knowable bool
}

// group is the causes of one topic, in the order of their declarations.
type group struct {
	heading string
	entries []Entry
}

// add puts an entry in the catalogue and returns its id.
func (g *group) add(entry Entry) ID {
	g.entries = append(g.entries, entry)
	return entry.ID
}

// groups is in the order of the manual.
var groups = []*group{
	quotaCauses, networkCauses, accessCauses, policyCauses, configCauses, lifecycleCauses, changeCauses, hazardCauses,
}

// All returns every cause, in the order of the manual.
func All() []Entry {
	var all []Entry
	for _, group := range groups {
		all = append(all, group.entries...)
	}
	return all
}

// Lookup returns the entry for id.
func Lookup(id ID) (Entry, bool) {
	for _, group := range groups {
		for _, entry := range group.entries {
			if entry.ID == id {
				return entry, true
			}
		}
	}
	return Entry{}, false
}
