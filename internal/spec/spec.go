// Package spec is the vocabulary: the clusters that someone wants, in the GKE
// API's own types, with where each value came from and what is unknown.
package spec

import (
	"time"

	"github.com/hashicorp/hcl/v2"
	"google.golang.org/api/container/v1"

	"slipway/internal/owner"
	"slipway/internal/tf/model"
)

// Stack is everything wanted by one folder or plan.
type Stack struct {
	// Owner is who the run acts as. Its Stack is written into cluster labels.
	Owner    owner.Owner
	Clusters []*Cluster
	// Projects holds the providers' default projects, where clusters of the
	// stack may be although none is declared there any more.
	Projects map[string]*Access
	// Others are the managed resources that are not clusters or pools.
	Others []*model.Instance
	// Deleted are the instances, of any type, that a plan deletes for good.
	// They are in neither Clusters nor Others.
	Deleted []*model.Instance
	// Dependencies gives, by address, what the things depend on that a DependsOn
	// names but that are in none of the lists above: data sources, the resources
	// of a plan that are not kept, and whole blocks and modules.
	Dependencies map[string][]string
	// Terraform is true when Terraform will do the building: for a plan, or a
	// folder that apply would not take.
	Terraform bool
	// Unread says what could not be read, such as a module that is not
	// installed. It may declare anything.
	Unread []string
}

// Source is the declaration behind a cluster or a pool.
type Source struct {
	// Instance is the resource; for a default or inline pool, the cluster's.
	*model.Instance
	// Args holds the arguments in today's spellings. For a default or inline
	// pool it is the part of the cluster that describes the pool, so that
	// "node_config" is at the top for every kind of pool.
	Args *model.Value
	// Ignored holds ignore_changes as dotted paths into Args, without indexes.
	Ignored []string
}

// Where returns the place of the argument at path, or of the nearest block
// around it that was written.
func (s Source) Where(path ...string) hcl.Range {
	for n := len(path); n > 0; n-- {
		if v := s.Args.Get(path[:n]...); v != nil && v.Range.Filename != "" {
			return v.Range
		}
	}
	if s.Args != nil && s.Args.Range.Filename != "" {
		return s.Args.Range
	}
	return s.Range
}

// Cluster is a wanted cluster.
type Cluster struct {
	Source
	ID ID
	// Access is how to reach its project. Clusters of one provider share it.
	Access *Access
	// DeclaredElsewhere is true for a cluster that only pools refer to. Its API is nil
	// and its Source is that of the first such pool.
	DeclaredElsewhere bool
	// API is what to create, with the provider's defaults, but without pools
	// and without slipway's labels. Unknown arguments are left out.
	API *container.Cluster
	// Final is API plus what only a later update can set. The two share memory.
	Final *container.Cluster
	// Pools are all the pools that should exist in the end.
	Pools []*Pool
	// RemovedDefaultPool is the default pool that remove_default_node_pool names, which
	// Terraform builds and then deletes. It is not among Pools.
	RemovedDefaultPool *Pool
	DeletionProtection bool
	// Abandon is deletion_policy = "ABANDON"; "PREVENT" sets PreventDestroy.
	Abandon        bool
	PreventDestroy bool
	Timeouts       Timeouts
	// Randoms holds the adopted random values to keep in the cluster's labels,
	// by the address of their resource.
	Randoms map[string]string
}

// PoolKind is how a pool was declared.
type PoolKind int

// The kinds of pool.
const (
	// Separate is a google_container_node_pool.
	Separate PoolKind = iota
	// Inline is a node_pool block of a cluster.
	Inline
	// Default comes from a cluster's own node_config and initial_node_count.
	Default
)

// DefaultPoolName is GKE's name for the pool of kind Default.
const DefaultPoolName = "default-pool"

// Pool is a wanted node pool.
type Pool struct {
	Source
	Kind PoolKind
	// API is what to create, with the provider's defaults. Its Name is "" when
	// unknown or generated. Unknown arguments are left out.
	API *container.NodePool
	// Final is API plus what only a later update can set. The two share memory.
	Final *container.NodePool
	// Generated is true when the pool has no name of its own; NamePrefix may
	// still be "".
	Generated  bool
	NamePrefix string
	// Elsewhere is set when the pool refers to its cluster but names another
	// project or location: it is the cluster that Terraform would look for.
	Elsewhere ID
	// NodeCount is node_count, per zone, if declared.
	NodeCount      *int64
	Abandon        bool
	PreventDestroy bool
	Timeouts       Timeouts
}

// Timeouts is a timeouts block. Zero means no limit.
type Timeouts struct {
	Create, Update, Delete time.Duration
}

// Access is how to reach Google, from a provider block and the environment.
type Access struct {
	// Credentials is a key file's path or content.
	Credentials string
	AccessToken string
	Impersonate string
	Delegates   []string
	Scopes      []string
	// UserProjectOverride bills quota to BillingProject, or without one to the
	// project that a request is about.
	UserProjectOverride bool
	BillingProject      string
	RequestReason       string
	// Endpoints maps the provider's name for a service ("container",
	// "resource_manager") to its custom endpoint, version included.
	Endpoints map[string]string
	// Problem says why the provider block's credentials cannot be used, such as
	// a missing key file. It matters only once a real request is to be made.
	Problem hcl.Diagnostics
}
