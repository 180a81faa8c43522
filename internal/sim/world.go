package sim

import (
	"container/heap"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// world is everything that exists. Its records never change once they are in
// it: an edit replaces a record, so replies can be encoded without the lock.
type world struct {
	scenarios []Scenario

	serial    int64
	projects  map[string]*project // by id and by number
	deletions []Deletion
	// spent counts how often each limited fault of a scenario has been met.
	spent map[string]int
	// records holds the resources of other services, by a key that starts with the service's name.
	records map[string]json.RawMessage

	agenda agenda
	// unsaved are the changes that the store has yet to write; nil without a store.
	unsaved []change
}

// project is a project's settings, its resources, and the indexes over them.
type project struct {
	*Project
	saved *savedProject // nil until the settings are edited

	clusters   map[string]*cluster   // by LOCATION/NAME
	operations map[string]*operation // by name
	// running holds the unfinished operations of each cluster, by LOCATION/NAME.
	running map[string][]*operation
	groups  map[string]groupRef // by ZONE/NAME
	// usage is the quota that clusters consume, by REGION/METRIC.
	usage map[string]float64
}

// savedProject keeps a project's edited settings with and without what a
// scenario did to them, so that leaving the scenario undoes only that.
type savedProject struct {
	Plain    *Project `json:"plain"`
	Scenario string   `json:"scenario,omitempty"`
	Staged   *Project `json:"staged,omitempty"`
}

// change is one step of the world's history, and its form on disk.
type change struct {
	Serial    int64                      `json:"serial,omitempty"`
	Project   *savedProject              `json:"project,omitempty"`
	Cluster   *cluster                   `json:"cluster,omitempty"`
	Removed   *clusterID                 `json:"removed,omitempty"`
	Operation *operation                 `json:"operation,omitempty"`
	Deletions []Deletion                 `json:"deletions,omitempty"`
	Spent     map[string]int             `json:"spent,omitempty"`
	Records   map[string]json.RawMessage `json:"records,omitempty"` // null removes one
}

func newWorld(scenarios []Scenario) *world {
	return &world{
		scenarios: scenarios,
		projects:  map[string]*project{},
		spent:     map[string]int{},
		records:   map[string]json.RawMessage{},
	}
}

// project returns the project with this id or number. Every project exists.
func (w *world) project(id string) *project {
	if p := w.projects[id]; p != nil {
		return p
	}
	p := &project{
		Project:    w.applyScenarios(newProject(id)),
		clusters:   map[string]*cluster{},
		operations: map[string]*operation{},
		running:    map[string][]*operation{},
		groups:     map[string]groupRef{},
		usage:      map[string]float64{},
	}
	w.projects[id] = p
	w.projects[strconv.FormatInt(p.Number, 10)] = p
	return p
}

// allProjects returns the projects that have been used, ordered by id.
func (w *world) allProjects() []*project {
	var all []*project
	for _, id := range slices.Sorted(maps.Keys(w.projects)) {
		if p := w.projects[id]; p.ID == id {
			all = append(all, p)
		}
	}
	return all
}

// applyScenarios changes settings as the chosen scenarios say, and returns them.
func (w *world) applyScenarios(settings *Project) *Project {
	for _, s := range w.scenarios {
		if s.project != nil {
			s.project(settings)
		}
	}
	return settings
}

// projectScenarios names the scenarios that alter projects.
func (w *world) projectScenarios() string {
	var names []string
	for _, s := range w.scenarios {
		if s.project != nil {
			names = append(names, s.Name)
		}
	}
	return strings.Join(names, ",")
}

// editProject changes a project's settings. It may call edit twice, on different copies.
func (w *world) editProject(p *project, edit func(*Project)) {
	edited := func(settings *Project) *Project {
		settings = settings.editable()
		edit(settings)
		return settings
	}
	current := edited(p.Project)
	saved := &savedProject{Plain: current, Scenario: w.projectScenarios()}
	if saved.Scenario != "" {
		saved.Staged = current
	}
	// A world on disk may be opened without the scenario, so the edit is also made to the settings without it.
	if onDisk := w.unsaved != nil; onDisk && saved.Scenario != "" {
		plain := newProject(p.ID)
		if p.saved != nil {
			plain = p.saved.Plain
		}
		saved.Plain = edited(plain)
	}
	w.commit(change{Project: saved})
}

// nextSerial returns a number that this world has not used.
func (w *world) nextSerial() int64 {
	w.commit(change{Serial: w.serial + 1})
	return w.serial
}

// commit is the only way to change the world.
func (w *world) commit(c change) {
	w.apply(c)
	if w.unsaved != nil {
		w.unsaved = append(w.unsaved, c)
	}
}

func (w *world) apply(c change) {
	w.serial = max(w.serial, c.Serial)
	w.deletions = append(w.deletions, c.Deletions...)
	maps.Copy(w.spent, c.Spent)
	for key, record := range c.Records {
		if record == nil || string(record) == "null" {
			delete(w.records, key)
		} else {
			w.records[key] = record
		}
	}
	if saved := c.Project; saved != nil {
		p := w.project(saved.Plain.ID)
		p.saved, p.Project = saved, saved.Staged
		if saved.Staged == nil || saved.Scenario != w.projectScenarios() {
			p.Project = w.applyScenarios(saved.Plain.editable())
		}
		w.projects[strconv.FormatInt(p.Number, 10)] = p
	}
	if c.Cluster != nil {
		c.Cluster.rememberWhatRuns()
		w.project(c.Cluster.Project).putCluster(c.Cluster.key(), c.Cluster)
	}
	if c.Removed != nil {
		w.project(c.Removed.Project).putCluster(c.Removed.key(), nil)
	}
	if op := c.Operation; op != nil {
		w.project(op.Project).putOperation(op)
		if !op.due().IsZero() {
			heap.Push(&w.agenda, op)
		}
	}
}

// putCluster replaces a cluster, or removes it when next is nil.
func (p *project) putCluster(key string, next *cluster) {
	if old := p.clusters[key]; old != nil {
		for metric, amount := range old.usage() {
			p.usage[metric] -= amount
		}
		for ref := range old.groups() {
			delete(p.groups, ref.key())
		}
		delete(p.clusters, key)
	}
	if next == nil {
		return
	}
	p.clusters[key] = next
	for metric, amount := range next.usage() {
		p.usage[metric] += amount
	}
	for ref := range next.groups() {
		p.groups[ref.key()] = ref
	}
}

func (p *project) putOperation(op *operation) {
	p.operations[op.ID] = op
	running := slices.DeleteFunc(p.running[op.key()], func(other *operation) bool { return other.ID == op.ID })
	if !op.Done {
		running = append(running, op)
	}
	p.running[op.key()] = running
}

// agenda is a heap of operations by when they next need attention. An entry
// that has since been replaced is skipped when it comes up.
type agenda []*operation

// popAgenda removes the operation that is due first, and reports whether that record of it is still the current one.
func (w *world) popAgenda() (op *operation, isCurrent bool) {
	op = heap.Pop(&w.agenda).(*operation)
	return op, w.project(op.Project).operations[op.ID] == op
}

func (a agenda) Len() int           { return len(a) }
func (a agenda) Less(i, j int) bool { return a[i].due().Before(a[j].due()) }
func (a agenda) Swap(i, j int)      { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(op any)       { *a = append(*a, op.(*operation)) }
func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
