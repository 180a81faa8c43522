// Package event is what a run reports while it works. Packages that do the
// work emit events and print nothing.
package event

import (
	"time"

	"slipway/internal/spec"
)

// Kind is what an event tells.
type Kind string

// The kinds of event. A subject's work opens with Started and closes with
// Finished, Failed or Detached; it may then start again.
const (
	Started  Kind = "started"
	Progress Kind = "progress"
	// Note is something worth knowing that needs no action.
	Note Kind = "note"
	// Evidence is a fault seen while waiting, shown at once.
	Evidence Kind = "evidence"
	Finished Kind = "finished"
	Failed   Kind = "failed"
	// Detached means that we stopped waiting and the work goes on.
	Detached Kind = "detached"
)

// The actions that events name.
const (
	Creating  = "creating"
	Updating  = "updating"
	Deleting  = "deleting"
	Draining  = "draining"
	Waiting   = "waiting"
	Verifying = "verifying"
)

// Event is one thing that happened to a cluster or pool.
type Event struct {
	Kind    Kind    `json:"event"`
	Subject spec.ID `json:"subject"`
	// Action is the work under way, such as Creating.
	Action string `json:"action,omitempty"`
	// Stage is where that work stands, such as "deploying".
	Stage string `json:"stage,omitempty"`
	// Percent is nil when GKE gives no measure.
	Percent   *int   `json:"percent,omitempty"`
	Nodes     *Tally `json:"nodes,omitempty"`
	Workloads *Tally `json:"workloads,omitempty"`
	// Pods counts, during a drain, the pods that have left the pool.
	Pods *Tally `json:"pods,omitempty"`
	// Message may hold a server's words, uncleaned.
	Message string `json:"message,omitempty"`
	// Stockout is set on Evidence that a zone has run out of VMs.
	Stockout *Stockout `json:"-"`
	// Since is when the work began, if that was before this run.
	Since time.Time `json:"-"`
}

// Stockout is Compute Engine's word that it has no VMs for a pool.
type Stockout struct {
	// Zones are those that have run out, as far as Google has said.
	Zones []string
}

// Tally counts what is up.
type Tally struct {
	Ready int `json:"ready"`
	Total int `json:"total"`
	// Waiting names what is not ready.
	Waiting []string `json:"waiting,omitempty"`
}

// Sink receives events. It is safe for concurrent use, and drops a Progress
// event that repeats the last.
type Sink func(Event)

// Start opens work on subject.
func (emit Sink) Start(subject spec.ID, action string) {
	emit(Event{Kind: Started, Subject: subject, Action: action})
}

// Stage says where the open work on subject stands.
func (emit Sink) Stage(subject spec.ID, stage string) {
	emit(Event{Kind: Progress, Subject: subject, Stage: stage})
}

// Note tells something about subject that needs no action.
func (emit Sink) Note(subject spec.ID, message string) {
	emit(Event{Kind: Note, Subject: subject, Message: message})
}

// Finish closes work on subject that went well. message may be "".
func (emit Sink) Finish(subject spec.ID, message string) {
	emit(Event{Kind: Finished, Subject: subject, Message: message})
}

// Fail closes work on subject that went wrong.
func (emit Sink) Fail(subject spec.ID, message string) {
	emit(Event{Kind: Failed, Subject: subject, Message: message})
}

// Detach closes work on subject that goes on unwatched. message may be "".
func (emit Sink) Detach(subject spec.ID, message string) {
	emit(Event{Kind: Detached, Subject: subject, Message: message})
}
