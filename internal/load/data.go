package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/container/v1"
	"google.golang.org/api/iam/v1"

	"slipway/internal/base/diag"
	"slipway/internal/base/text"
	"slipway/internal/gcp"
	"slipway/internal/tf/eval"
	"slipway/internal/tf/model"
)

// attributes are the values of an instance by name.
type attributes map[string]cty.Value

// dataSource describes one type of data block.
type dataSource struct {
	arguments, computed []string
	// get returns one attribute. It reads from Google only if it must.
	get func(q *query, name string) (cty.Value, error)
}

func dataSources() map[string]*dataSource {
	return map[string]*dataSource{
		"google_client_config": {
			computed: []string{"project", "region", "zone", "access_token", "default_labels"},
			get:      (*query).clientConfig,
		},
		"google_compute_zones": {
			arguments: []string{"project", "region", "status"},
			computed:  []string{"names"},
			get:       (*query).zones,
		},
		"google_container_engine_versions": {
			arguments: []string{"project", "location", "version_prefix", "region", "zone"},
			computed: []string{
				"default_cluster_version", "latest_master_version", "latest_node_version",
				"valid_master_versions", "valid_node_versions", "release_channel_default_version",
				"release_channel_latest_version", "release_channel_upgrade_target_version",
			},
			get: (*query).versions,
		},
		"google_project": {
			arguments: []string{"project_id"},
			computed: []string{
				"name", "number", "org_id", "folder_id", "billing_account", "labels", "effective_labels",
				"terraform_labels", "tags", "auto_create_network", "deletion_policy",
			},
			get: (*query).project,
		},
		"google_service_account": {
			arguments: []string{"account_id", "project"},
			computed:  []string{"email", "member", "name", "unique_id", "display_name", "disabled"},
			get:       (*query).serviceAccount,
		},
	}
}

func dataSourceNames() []string { return slices.Sorted(maps.Keys(dataSources())) }

// unknownError says why a value cannot be known, where nothing has gone wrong.
type unknownError string

func (e unknownError) Error() string { return string(e) }

const errOffline unknownError = "nothing is read from Google offline"

// query is one instance of a data source being read.
type query struct {
	*loader
	instance *model.Instance
	provider *provider
}

// data returns the attributes of a data source, or nil for a type that slipway
// does not read.
func (e *evaluation) data(instance *model.Instance) *eval.Attributes {
	source := e.sources[instance.Type]
	if source == nil {
		return nil
	}
	for _, name := range instance.Body.Keys() {
		if v := instance.Body.Get(name); v != nil && !slices.Contains(source.arguments, name) {
			e.refuse(diag.Error(v.Range, "Unsupported argument",
				fmt.Sprintf("The data source %s has no argument %q.%s", instance.Type, name, text.DidYouMean(name, source.arguments))))
		}
	}
	q := &query{loader: e.loader, instance: instance, provider: e.providers.of(instance.Provider)}
	return &eval.Attributes{
		Names: slices.Concat([]string{"id"}, source.arguments, source.computed),
		Get: func(name string) (cty.Value, string, hcl.Diagnostics) {
			value, err := source.get(q, name)
			if err == nil {
				return value, "", nil
			}
			if value == cty.NilVal {
				value = cty.DynamicVal
			}
			// The instances of a block mostly fail alike, and are then reported as one.
			block := model.BlockAddress(instance.Address)
			return value, block + " was not read: " + reason(err), e.failedRead(instance.Range, block, err)
		},
	}
}

// reason words the error of a read in one line.
func reason(err error) string {
	if problem, ok := errors.AsType[hcl.Diagnostics](err); ok && len(problem) > 0 {
		return text.Line(cmp.Or(problem[0].Detail, problem[0].Summary))
	}
	return text.Line(gcp.Message(err))
}

// failedRead returns the errors that a failed read amounts to. There are none
// for a check, which leaves the value unknown.
func (l *loader) failedRead(where hcl.Range, what string, err error) hcl.Diagnostics {
	if _, unknown := errors.AsType[unknownError](err); unknown || !l.strict() {
		return nil
	}
	if problem, ok := errors.AsType[hcl.Diagnostics](err); ok {
		return problem
	}
	if _, ok := errors.AsType[*gcp.CredentialsError](err); ok {
		return hcl.Diagnostics{diag.Error(hcl.Range{}, "Cannot reach Google", reason(err))}
	}
	return hcl.Diagnostics{diag.Error(where, "Cannot read "+what, reason(err))}
}

// argument returns an argument, or its default.
func (q *query) argument(name string, fallback setting) (string, error) {
	s := written(q.instance.Body.Get(name)).or(fallback)
	switch {
	case len(s.failed) > 0:
		return "", s.failed
	case s.why != "":
		return "", unknownError(s.why)
	}
	return s.value, nil
}

// required is argument for what the data source cannot do without.
func (q *query) required(name string, fallback setting) (string, error) {
	value, err := q.argument(name, fallback)
	if value == "" && err == nil {
		err = fmt.Errorf("it has no %s, and none follows from the provider block or the environment", name)
	}
	return value, err
}

// readKey identifies a request.
type readKey struct {
	client *gcp.Client
	what   string
}

type reply[T any] struct {
	value T
	err   error
}

// replies holds what one kind of request has returned.
type replies[T any] map[readKey]reply[T]

// reads holds the replies of a run.
type reads struct {
	tokens, billing replies[string]
	zones           replies[[]*compute.Zone]
	versions        replies[*container.ServerConfig]
	projects        replies[*cloudresourcemanager.Project]
	accounts        replies[*iam.ServiceAccount]
}

// once returns the reply to a request, which is made at most once in a run.
func (r *replies[T]) once(q *query, what string, read func(context.Context, *gcp.Client) (T, error)) (value T, err error) {
	client, err := q.client(q.provider.access)
	if err != nil {
		return value, err
	}
	key := readKey{client, what}
	if earlier, ok := (*r)[key]; ok {
		return earlier.value, earlier.err
	}
	if *r == nil {
		*r = replies[T]{}
	}
	value, err = read(q.ctx, client)
	(*r)[key] = reply[T]{value, err}
	return value, err
}
