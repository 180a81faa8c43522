package workload

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"slipway/internal/kube"
)

// metadata is the part of an object's metadata that most kinds need.
type metadata struct {
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
}

func (m metadata) name() Name { return Name{Namespace: m.Namespace, Name: m.Name} }

// condition is an entry of status.conditions.
type condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Since   time.Time `json:"lastTransitionTime"`
}

func (c condition) isTrue() bool { return c.Status == "True" }

// conditionOf returns the condition of a type, or an empty one.
func conditionOf(conditions []condition, conditionType string) condition {
	for _, c := range conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return condition{}
}

// decodeInto reads the next value as an Object, the form that the API sends,
// and stores in fact what convert keeps of it.
func decodeInto[Object, Fact any](decoder *jsontext.Decoder, fact *Fact, convert func(*Object) *Fact) error {
	var object Object
	if err := json.UnmarshalDecode(decoder, &object); err != nil {
		return err
	}
	*fact = *convert(&object)
	return nil
}

// listAll returns every object of a resource, in all namespaces.
func listAll[T any](ctx context.Context, client *kube.Client, resource kube.Resource) ([]*T, error) {
	var all []*T
	if err := kube.Each(ctx, client, kube.Query{Resource: resource}, func(item *T) { all = append(all, item) }); err != nil {
		return nil, err
	}
	return all, nil
}
